package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.ToLongFunction;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Namespace;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.planner.Query;
import org.ostraca.query.Streams;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;

/** Asks the shards of a read for their plans, and reports them as a mongos does. */
public record Explainer(Reads reads, Cluster cluster, boolean execute) {

    private record Survey(
            @Nullable Route route, ReadPlan plan, Map<String, ReadRequest.Explanation> shards, Deadline clock) {}

    public CompletableFuture<Doc> read(Namespace namespace, Operation operation, ReadPlan.Planner planner) {
        return survey(namespace, operation, planner).thenCompose(survey -> {
            Query query = survey.plan.query();
            String merge = query != null && query.output() == Query.Output.KEYED ? "SHARD_MERGE_SORT" : "SHARD_MERGE";
            String stage = survey.shards.size() > 1 ? merge : "SINGLE_SHARD";
            if (!execute || survey.plan.merge() == null) {
                return completedFuture(
                        report(namespace, survey, stage, total(survey, ReadRequest.Explanation::returned)));
            }
            // Skips and limits apply after the merge, so only running it tells how many documents come back.
            return reads.readAll(namespace, operation, planner, Streams::drain)
                    .thenApply(returned -> report(namespace, survey, stage, returned));
        });
    }

    public CompletableFuture<Doc> write(Namespace namespace, Operation operation, Statement.Modification modification) {
        Query query = modification.query().window(0, modification.multi() ? 0 : 1);
        Operation own = operation
                .withCollation(modification.evaluation().collation())
                .withVariables(modification.evaluation().variables());
        modification.parseUpdate(own.context(null));
        return survey(namespace, own, ReadPlans.of(query))
                .thenApply(survey -> report(namespace, survey, "SHARD_WRITE", 0));
    }

    public CompletableFuture<Doc> aggregation(Namespace namespace, Operation operation, ReadPlan.Planner planner) {
        return survey(namespace, operation, planner).thenApply(survey -> {
            if (survey.plan.merge() == null) {
                return report(namespace, survey, "SINGLE_SHARD", total(survey, ReadRequest.Explanation::returned));
            }
            Doc shards = Doc.doc();
            survey.shards.forEach((shard, explanation) -> shards.add(
                    shard,
                    Doc.doc()
                            .add("queryPlanner", planOf(namespace, survey, shard, explanation))
                            .add(
                                    "executionStats",
                                    execute ? statsOf(shard, explanation).build() : null)));
            Query query = survey.plan.query();
            Doc split = Doc.doc()
                    .addArray("shardsPart", query == null ? List.of() : stagesOf(query))
                    .addArray("mergerPart", survey.plan.mergeStages());
            return Doc.doc()
                    .add("mergeType", "mongos")
                    .add("splitPipeline", split)
                    .add("shards", shards);
        });
    }

    private static List<BsonDocument> stagesOf(Query query) {
        List<BsonDocument> stages = new ArrayList<>();
        if (!query.filter().isEmpty()) {
            stages.add(new BsonDocument("$match", query.filter()));
        }
        if (query.sort() != null) {
            stages.add(new BsonDocument("$sort", query.sort()));
        }
        if (query.limit() != 0) {
            stages.add(new BsonDocument("$limit", Doc.count(query.limit())));
        }
        stages.addAll(query.stages());
        return stages;
    }

    private CompletableFuture<Survey> survey(Namespace namespace, Operation operation, ReadPlan.Planner planner) {
        Deadline clock = new Deadline(0);
        return new Refusals(cluster, namespace, operation).routed(found -> {
            Route route = found.orElse(null);
            if (route != null && route.collection().isView()) {
                ViewRead view = new ViewRead(reads, route, operation, planner);
                return survey(view.source(), view.operation(), view.sourcePlanner());
            }
            CompletableFuture<ReadPlan> planned = route == null
                    ? completedFuture(planner.plan(null, operation.context(null)))
                    : RoutedPlan.of(cluster, route, operation, planner).thenApply(RoutedPlan::plan);
            return planned.thenCompose(plan ->
                    askShards(route, plan, operation).thenApply(shards -> new Survey(route, plan, shards, clock)));
        });
    }

    private CompletableFuture<Map<String, ReadRequest.Explanation>> askShards(
            @Nullable Route route, ReadPlan plan, Operation operation) {
        Map<String, ReadRequest.Explanation> shards = new ConcurrentSkipListMap<>();
        List<CompletableFuture<Void>> asked = new ArrayList<>();
        plan.shards()
                .forEach((shard, scope) -> asked.add(cluster.ask(
                                shard,
                                new ReadRequest.Explain(
                                        Target.of(requireNonNull(route).collection(), scope),
                                        requireNonNull(plan.query()),
                                        operation.evaluation(),
                                        execute))
                        .thenAccept(explanation -> shards.put(shard, explanation))));
        return Futures.all(asked).thenApply(all -> shards);
    }

    private Doc report(Namespace namespace, Survey survey, String merge, long returned) {
        String stage = survey.shards.isEmpty() ? "EOF" : merge;
        List<BsonDocument> plans = new ArrayList<>();
        List<BsonDocument> stats = new ArrayList<>();
        survey.shards.forEach((shard, explanation) -> {
            plans.add(planOf(namespace, survey, shard, explanation).build());
            stats.add(statsOf(shard, explanation).build());
        });
        Doc report = Doc.doc()
                .add(
                        "queryPlanner",
                        Doc.doc()
                                .add(
                                        "winningPlan",
                                        Doc.doc().add("stage", stage).addArray("shards", plans)));
        if (!execute) {
            return report;
        }
        return report.add(
                "executionStats",
                Doc.doc()
                        .addCount("nReturned", returned)
                        .addCount("executionTimeMillis", survey.clock.elapsedMillis())
                        .addCount("totalKeysExamined", total(survey, ReadRequest.Explanation::keysExamined))
                        .addCount("totalDocsExamined", total(survey, ReadRequest.Explanation::documentsExamined))
                        .add("executionStages", Doc.doc().add("stage", stage).addArray("shards", stats)));
    }

    private static Doc planOf(Namespace namespace, Survey survey, String shard, ReadRequest.Explanation explanation) {
        return Doc.doc()
                .add("shardName", shard)
                .add(
                        "connectionString",
                        requireNonNull(survey.route).topology().group(shard).host())
                .add("namespace", namespace.toString())
                .add("parsedQuery", requireNonNull(survey.plan.query()).filter())
                .add("winningPlan", explanation.plan())
                .addArray("rejectedPlans", List.of());
    }

    private static Doc statsOf(String shard, ReadRequest.Explanation explanation) {
        return Doc.doc()
                .add("shardName", shard)
                .add("executionSuccess", true)
                .addCount("nReturned", explanation.returned())
                .addCount("executionTimeMillis", explanation.millis())
                .addCount("totalKeysExamined", explanation.keysExamined())
                .addCount("totalDocsExamined", explanation.documentsExamined())
                .add("executionStages", explanation.plan());
    }

    private static long total(Survey survey, ToLongFunction<ReadRequest.Explanation> measure) {
        return survey.shards.values().stream().mapToLong(measure).sum();
    }
}
