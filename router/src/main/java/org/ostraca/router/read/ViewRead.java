package org.ostraca.router.read;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Namespace;
import org.ostraca.execution.PreparedQuery;
import org.ostraca.index.Plan;
import org.ostraca.planner.Query;
import org.ostraca.query.QueryContext;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;

/** A read of a view: an aggregation of the view's source, with as much of the read appended as stages can say. */
final class ViewRead {
    private static final Plan ALREADY_SORTED = new Plan(List.of(), true);

    private final Reads reads;
    private final CollectionDefinition view;
    private final Operation operation;
    private final ReadPlan plan;
    private final @Nullable PreparedQuery query;

    ViewRead(Reads reads, Route route, Operation given, ReadPlan.Planner planner) {
        this.reads = reads;
        view = route.collection();
        QueryContext context = given.context(route);
        if (!context.collation().equals(route.collation())) {
            throw ErrorCode.OPTION_NOT_SUPPORTED_ON_VIEW.error(
                    "The view " + view.namespace() + " can only be read with its own collation");
        }
        operation = given.within(context);
        operation.snapshot().cover(view.namespace().database(), view.viewPipeline());
        plan = planner.plan(null, context);
        query = plan.query() == null ? null : new PreparedQuery(plan.query(), context);
    }

    Namespace source() {
        return view.viewSource();
    }

    Operation operation() {
        return operation;
    }

    ReadPlan.Planner sourcePlanner() {
        List<BsonDocument> stages = new ArrayList<>(view.viewPipeline());
        BsonValue hint = null;
        if (query != null) {
            Query wanted = query.query();
            Query.Access access = wanted.access();
            if (access != null && (access.min() != null || access.max() != null)) {
                throw ErrorCode.INVALID_PIPELINE_OPERATOR.error("A view has no index to bound with min and max");
            }
            hint = query.naturalDirection() != 0
                    ? new BsonDocument("$natural", new BsonInt32(query.naturalDirection()))
                    : access == null ? null : access.hint();
            if (!wanted.filter().isEmpty()) {
                stages.add(new BsonDocument("$match", wanted.filter()));
            }
            if (wanted.sort() != null && query.naturalDirection() == 0) {
                stages.add(new BsonDocument("$sort", wanted.sort()));
            }
            if (wanted.withoutSkip().limit() != 0) {
                stages.add(new BsonDocument(
                        "$limit", new BsonInt64(wanted.withoutSkip().limit())));
            }
        }
        return ReadPlans.aggregate(stages, hint, new RouterEnvironment(reads, source(), operation, false));
    }

    CompletableFuture<Results> open() {
        ReadPlan.Merge merge = plan.merge() == null ? MergedStream::unordered : plan.merge();
        PreparedQuery rest = query;
        if (rest == null) {
            return reads.onRouter(
                    operation, () -> new StreamResults(reads.pool(), () -> merge.of(List.of()), 0, List.of()));
        }
        return reads.open(source(), operation, sourcePlanner(), Reads.FirstBatch.STREAM)
                .thenApply(input -> new StreamResults(
                        reads.pool(),
                        () -> merge.of(List.of(rest.finish(input.stream(), ALREADY_SORTED))),
                        plan.limit(),
                        List.of(input)));
    }
}
