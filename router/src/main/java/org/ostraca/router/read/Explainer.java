package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.execution.operator.Streams;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Split;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageDocuments;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;
import org.ostraca.router.routing.Trace;
import org.ostraca.router.shape.Steering;

/** Runs a read with a trace, or only opens it, and reports it as a mongos does. */
public record Explainer(Reads reads, boolean execute, Steering steering) {

    private static final Reads.FirstBatch PLAN_ONLY = new Reads.FirstBatch(0, true);
    private static final Reads.FirstBatch AS_A_CLIENT = new Reads.FirstBatch(101, false);

    private record Run(Trace trace, long returned, long millis) {}

    public CompletableFuture<Doc> read(Namespace namespace, Operation operation, ReadSpec spec) {
        return run(namespace, operation, spec).thenApply(run -> {
            Split split = run.trace.planned().split();
            String merge = split != null && split.keyed() ? "SHARD_MERGE_SORT" : "SHARD_MERGE";
            return report(run, run.trace.shards().size() > 1 ? merge : "SINGLE_SHARD", run.returned);
        });
    }

    /** Finds the documents, and changes none. */
    public CompletableFuture<Doc> write(Namespace namespace, Operation operation, Statement.Modification modification) {
        Query query = modification.query().window(0, modification.multi() ? 0 : 1);
        Operation own = operation
                .withCollation(modification.evaluation().collation())
                .withVariables(modification.evaluation().variables());
        modification.parseUpdate(own.context(null));
        return run(namespace, own, ReadSpec.of(query)).thenApply(run -> report(run, "SHARD_WRITE", 0));
    }

    /** A last stage that writes is shown, and not run. */
    public CompletableFuture<Doc> aggregation(Namespace namespace, Operation operation, ReadSpec spec) {
        AtomicReference<List<Stage>> sink = new AtomicReference<>(List.of());
        ReadSpec reading = spec.changed(query -> {
            sink.set(
                    query.stages().stream().filter(Stage.Sink.class::isInstance).toList());
            return query.then(query.stages().stream()
                    .filter(stage -> !(stage instanceof Stage.Sink))
                    .toList());
        });
        return run(namespace, operation, reading).thenApply(run -> {
            List<BsonDocument> merger =
                    new ArrayList<>(run.trace.planned().router().describe(execute));
            merger.addAll(StageDocuments.of(requireNonNull(sink.get())));
            Split split = run.trace.planned().split();
            if (merger.isEmpty() && run.trace.shards().size() <= 1) {
                return report(run, "SINGLE_SHARD", run.returned);
            }
            Doc shards = Doc.doc();
            run.trace.shards().forEach((shard, work) -> shards.add(shard, shardPart(run, shard, work)));
            return Doc.doc()
                    .add("mergeType", "mongos")
                    .add(
                            "splitPipeline",
                            Doc.doc()
                                    .addArray("shardsPart", split == null ? List.of() : stagesOf(split.shards()))
                                    .addArray("mergerPart", merger))
                    .add("shards", shards)
                    .add("executionStats", execute ? totals(run, run.returned).build() : null);
        });
    }

    private CompletableFuture<Run> run(Namespace namespace, Operation operation, ReadSpec spec) {
        Deadline clock = new Deadline(reads.cluster().env(), 0);
        Trace trace = new Trace();
        return reads.open(namespace, operation.tracedBy(trace), spec, execute ? AS_A_CLIENT : PLAN_ONLY)
                .thenCompose(results -> reads.pool()
                        .submit(() -> execute ? drain(results) : 0)
                        .whenComplete((returned, failure) -> results.close()))
                .thenApply(returned -> new Run(trace, returned, clock.elapsedMillis()));
    }

    private static long drain(Results results) {
        try (DocumentStream stream = results.stream()) {
            return Streams.drain(stream);
        }
    }

    private static List<BsonDocument> stagesOf(Query query) {
        List<Stage> stages = new ArrayList<>();
        if (!query.filter().isEmpty()) {
            stages.add(new Stage.Match(query.filter()));
        }
        if (query.sort() != null) {
            stages.add(new Stage.Sort(query.sort(), 0));
        }
        stages.add(new Stage.Limit(query.skip(), query.limit()));
        stages.addAll(query.stages());
        return StageDocuments.of(stages);
    }

    private Doc shardPart(Run run, String shard, Trace.ShardWork work) {
        Doc cursor = Doc.doc()
                .add("queryPlanner", planOf(run, shard, work))
                .add("executionStats", execute ? statsOf(shard, work).build() : null);
        List<BsonDocument> stages = new ArrayList<>(stagesAfterScan(work));
        if (stages.isEmpty()) {
            return cursor;
        }
        stages.add(0, new BsonDocument("$cursor", cursor.build()));
        return Doc.doc().addArray("stages", stages);
    }

    private List<BsonDocument> stagesAfterScan(Trace.ShardWork work) {
        return execute ? work.last().executedStages() : work.last().stages();
    }

    private Doc report(Run run, String merge, long returned) {
        String stage = run.trace.shards().isEmpty() ? "EOF" : merge;
        List<BsonDocument> plans = new ArrayList<>();
        List<BsonDocument> stats = new ArrayList<>();
        run.trace.shards().forEach((shard, work) -> {
            List<BsonDocument> stages = stagesAfterScan(work);
            plans.add(planOf(run, shard, work)
                    .add("stages", stages.isEmpty() ? null : new BsonArray(stages))
                    .build());
            stats.add(statsOf(shard, work).build());
        });
        List<BsonDocument> merger = run.trace.planned().router().describe(execute);
        return Doc.doc()
                .add(
                        "queryPlanner",
                        Doc.doc()
                                .add(
                                        "winningPlan",
                                        Doc.doc()
                                                .add("stage", stage)
                                                .addArray("shards", plans)
                                                .add("mergerPart", merger.isEmpty() ? null : new BsonArray(merger))))
                .add(
                        "executionStats",
                        execute
                                ? totals(run, returned)
                                        .add(
                                                "executionStages",
                                                Doc.doc().add("stage", stage).addArray("shards", stats))
                                        .build()
                                : null);
    }

    private static Doc totals(Run run, long returned) {
        return Doc.doc()
                .addCount("nReturned", returned)
                .addCount("executionTimeMillis", run.millis)
                .addCount("totalKeysExamined", run.trace.keysExamined())
                .addCount("totalDocsExamined", run.trace.documentsExamined());
    }

    private Doc planOf(Run run, String shard, Trace.ShardWork work) {
        Trace.Planned planned = run.trace.planned();
        Route route = requireNonNull(planned.route());
        return Doc.doc()
                .add("shardName", shard)
                .add("connectionString", route.topology().group(shard).host())
                .add("namespace", route.collection().namespace().toString())
                .add("parsedQuery", requireNonNull(planned.split()).shards().filter())
                .add("querySettings", steering.settings())
                .add("indexFilterSet", steering.filters(route.collection()))
                .add("winningPlan", work.last().plan())
                .addArray("rejectedPlans", work.last().rejectedPlans());
    }

    private static Doc statsOf(String shard, Trace.ShardWork work) {
        return Doc.doc()
                .add("shardName", shard)
                .add("executionSuccess", true)
                .addCount("nReturned", work.last().returned())
                .addCount("executionTimeMillis", work.last().millis())
                .addCount("totalKeysExamined", work.keys())
                .addCount("totalDocsExamined", work.documents())
                .add("executionStages", work.last().executionStages())
                .addArray("allPlansExecution", work.last().trials());
    }
}
