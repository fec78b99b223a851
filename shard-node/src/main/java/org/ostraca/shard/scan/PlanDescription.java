package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.value.FieldPath;
import org.ostraca.execution.operator.PreparedQuery.Step;
import org.ostraca.execution.operator.StageProfile;
import org.ostraca.index.IndexSpec;
import org.ostraca.planner.Query;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.query.filter.Clause;

/** Describes a scan with the stage names that MongoDB's {@code explain} uses. A stage's time includes its input's. */
public final class PlanDescription {
    private final DocumentScan scan;
    private final Query query;
    private final AccessPlan plan;

    /** Absent if no figures are wanted. */
    private final @Nullable PlanRun run;

    private PlanDescription(DocumentScan scan, AccessPlan plan, @Nullable PlanRun run) {
        this.scan = scan;
        this.query = scan.query.query();
        this.plan = plan;
        this.run = run;
    }

    public static BsonDocument winner(DocumentScan scan, boolean withFigures) {
        return new PlanDescription(scan, scan.plan(), withFigures ? scan.run() : null).whole();
    }

    /** The stages that read the store, in one line. */
    static String summary(ScanTarget target, AccessPlan plan) {
        List<AccessPlan.Branch> branches = plan.branches();
        return switch (branches.size()) {
            case 0 -> plan.kind() == AccessPlan.Kind.SAMPLE ? "RANDOM_SEEK" : scanOfDocuments(target);
            case 1 ->
                plan.kind() == AccessPlan.Kind.VECTOR
                        ? VectorRows.STAGE
                        : branches.get(0).scan().index().spec().summary();
            default ->
                branches.stream()
                        .map(branch -> branch.scan().index().spec())
                        .map(IndexSpec::summary)
                        .distinct()
                        .collect(Collectors.joining(", "));
        };
    }

    private static String scanOfDocuments(ScanTarget target) {
        return target.isKeyed() ? "LOGICAL_SHARD_SCAN" : target.hasKeyPrefix() ? "KEY_PREFIX_SCAN" : "COLLSCAN";
    }

    public static List<BsonDocument> rejected(DocumentScan scan) {
        return scan.rejected.stream()
                .map(plan -> new PlanDescription(scan, plan, null).whole())
                .toList();
    }

    /** The work of the trials that the winner's figures do not include. */
    public static List<BsonDocument> trials(DocumentScan scan) {
        return scan.trials.stream()
                .map(trial -> Doc.doc()
                        .addCount("nReturned", trial.matches())
                        .addCount("totalKeysExamined", trial.keysExamined())
                        .addCount("totalDocsExamined", trial.documentsExamined())
                        .add("executionStages", new PlanDescription(scan, trial.plan(), trial).matches())
                        .build())
                .toList();
    }

    private BsonDocument whole() {
        Doc stage = plan.kind() == AccessPlan.Kind.VECTOR
                ? vectorSearch()
                : plan.isInOrder() ? inOrder() : sortedAfterwards();
        if (query.limit() > 0) {
            stage = measured(over("LIMIT", stage).addCount("limitAmount", query.limit()), Step.LIMIT);
        }
        BsonDocument projection = query.projection();
        if (projection != null) {
            String name = plan.covered() ? "PROJECTION_COVERED" : "PROJECTION_DEFAULT";
            stage = measured(over(name, stage).add("transformBy", projection), Step.PROJECTION);
        }
        return (query.output() == Query.Output.COUNT ? over("COUNT", stage) : stage).build();
    }

    private Doc vectorSearch() {
        Doc stage = Doc.doc()
                .add("stage", VectorRows.STAGE)
                .addAll(requireNonNull(query.nearest()).describe().build())
                .add("indexName", plan.indexNames().get(0))
                .add("filter", query.filter().isEmpty() ? null : query.filter());
        return run == null
                ? stage
                : figures(stage, run.matches(), run.input.nanos)
                        .addCount("docsExamined", run.documentsExamined())
                        .addAll(requireNonNull(run.vectors).describe());
    }

    private Doc sortedAfterwards() {
        Doc stage = matches();
        if (query.sort() != null) {
            stage = measured(over("SORT", stage).add("sortPattern", query.sort()), Step.SORT);
        }
        return query.skip() > 0 ? measured(over("SKIP", stage).addCount("skipAmount", query.skip()), Step.SKIP) : stage;
    }

    /** Where entries decide all, the fetch comes after the sort and the skip. */
    private Doc inOrder() {
        boolean fetchesLast = plan.residual() == null;
        Doc stage = fetchesLast ? entries() : matches();
        long nanos = run == null ? 0 : run.input.nanos + (fetchesLast ? 0 : run.fetch.nanos);
        if (plan.order() == AccessPlan.Order.SORT_KEYS) {
            nanos = Math.max(nanos, scan.sorted.nanos);
            stage = figures(over("SORT", stage).add("sortPattern", query.sort()), scan.sorted.returned, nanos);
        }
        if (query.skip() > 0) {
            stage = figures(over("SKIP", stage).addCount("skipAmount", query.skip()), scan.skipped.returned, nanos);
        }
        return fetchesLast ? fetch(stage, scan.output.returned, nanos) : stage;
    }

    private Doc matches() {
        long returned = run == null ? 0 : run.matches();
        long nanos = run == null ? 0 : run.input.nanos;
        if (plan.branches().isEmpty()) {
            return withDocuments(documents(), returned, nanos);
        }
        Doc stage = fetch(entries(), returned, nanos);
        nanos += run == null ? 0 : run.fetch.nanos;
        if (scan.query.filter().text() != null) {
            return figures(over("TEXT_MATCH", stage), returned, nanos);
        }
        if (scan.query.filter().nearness() != null) {
            boolean onPlane = plan.branches().get(0).scan().index().spec().placeField(true) != null;
            return figures(over(onPlane ? "GEO_NEAR_2D" : "GEO_NEAR_2DSPHERE", stage), returned, nanos);
        }
        return stage;
    }

    /** A covered plan shows a fetch only if some entry could not stand in for its document. */
    private Doc fetch(Doc input, long returned, long inputNanos) {
        return plan.covered() && (run == null || run.documentsExamined() == 0)
                ? input
                : withDocuments(over("FETCH", input), returned, inputNanos);
    }

    private Doc withDocuments(Doc stage, long returned, long inputNanos) {
        stage.add("filter", plan.residual() == null || query.filter().isEmpty() ? null : query.filter());
        return run == null
                ? stage
                : figures(stage, returned, inputNanos + run.fetch.nanos)
                        .addCount("docsExamined", run.documentsExamined());
    }

    private Doc documents() {
        if (plan.kind() == AccessPlan.Kind.SAMPLE) {
            return withKeys(Doc.doc().add("stage", "RANDOM_SEEK"), run == null ? null : run.input);
        }

        return Doc.doc()
                .add("stage", scanOfDocuments(scan.target))
                .add("direction", direction(scan.query.access().naturalDirection() < 0));
    }

    private Doc entries() {
        if (plan.branches().size() == 1) {
            return indexScan(0);
        }
        boolean merges = plan.kind() == AccessPlan.Kind.MERGE;
        Doc stage = Doc.doc()
                .add("stage", merges ? "SORT_MERGE" : "OR")
                .add("sortPattern", merges ? query.sort() : null)
                .addArray(
                        "inputStages",
                        IntStream.range(0, plan.branches().size())
                                .mapToObj(i -> indexScan(i).build())
                                .toList());
        return run == null ? stage : figures(stage, run.input.returned, run.input.nanos);
    }

    private Doc indexScan(int position) {
        AccessPlan.Branch branch = plan.branches().get(position);
        IndexSpec index = branch.scan().index().spec();
        Clause keyFilter = branch.keyFilter();
        Doc stage = Doc.doc()
                .add("stage", branch.scan().jumps() ? "DISTINCT_SCAN" : "IXSCAN")
                .add("keyPattern", index.keyPattern())
                .add("indexName", index.name())
                .add("isMultiKey", branch.scan().isMultikey())
                .add("isUnique", index.unique())
                .add("isSparse", index.sparse())
                .add("isPartial", index.partialFilter() != null)
                .add("direction", direction(branch.scan().reverse()))
                .add("indexBounds", branch.scan().describeBounds())
                .add(
                        "filteredPaths",
                        keyFilter == null
                                ? null
                                : Doc.strings(keyFilter.effects().reads().paths().stream()
                                        .map(FieldPath::toString)
                                        .sorted()
                                        .toList()));
        ScanCounts counts = run == null ? null : run.scans.get(position);
        return counts == null ? stage : withKeys(figures(stage, counts.returned, counts.nanos), counts);
    }

    private static Doc withKeys(Doc stage, @Nullable ScanCounts counts) {
        return counts == null
                ? stage
                : stage.addCount("keysExamined", counts.keys).addCount("seeks", counts.seeks);
    }

    private Doc figures(Doc stage, long returned, long nanos) {
        return run == null
                ? stage
                : stage.addCount("nReturned", returned)
                        .addCount("executionTimeMillisEstimate", TimeUnit.NANOSECONDS.toMillis(nanos));
    }

    private Doc measured(Doc stage, Step step) {
        StageProfile profile = scan.query.profile(step);
        return run == null || profile == null ? stage : stage.addAll(profile.describe());
    }

    private static Doc over(String name, Doc input) {
        return Doc.doc().add("stage", name).add("inputStage", input);
    }

    private static String direction(boolean reverse) {
        return reverse ? "backward" : "forward";
    }
}
