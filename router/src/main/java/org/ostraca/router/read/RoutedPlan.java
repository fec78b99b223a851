package org.ostraca.router.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.index.IndexSpec;
import org.ostraca.planner.Query;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;

/**
 * A plan for as few shards as can be found. An equality on a unique index that spans shards asks its guard first.
 *
 * @param expected the key that the one shard must still hold
 */
record RoutedPlan(ReadPlan plan, ReadRequest.@Nullable UniqueKey expected) {
    static CompletableFuture<RoutedPlan> of(Cluster cluster, Route route, Operation operation, ReadSpec spec) {
        ReadPlan plan = ReadPlan.of(spec, route, operation);
        Query query = plan.query();
        // A guard is read at its shard's latest time, which says nothing of an earlier snapshot.
        boolean worthAsking = plan.shards().size() > 2
                && operation.at() == 0
                && operation.snapshot().taken() == null
                && operation.preference().mode() == ReadPreference.Mode.PRIMARY
                && !route.guards().indexes().isEmpty();
        ReadRequest.UniqueKey key = worthAsking
                ? keyOf(route, Filter.forFind(query.filter(), plan.parsed().context()))
                : null;
        if (key == null) {
            return completedFuture(new RoutedPlan(plan, null));
        }
        Token guard = Token.of(key.key());
        return cluster.ask(
                        route.owner(guard),
                        new ReadRequest.FindOwner(Target.of(route.collection(), Scope.of(guard)), key))
                .thenApply(owner -> {
                    // With no owner nothing matches, and any one logical shard gives that answer and the query's
                    // errors.
                    Token token = owner.token();
                    return new RoutedPlan(
                            ReadPlan.routed(
                                    query, route.narrowTo(token != null ? token : guard), plan.joins(), plan.parsed()),
                            token != null ? key : null);
                });
    }

    private static ReadRequest.@Nullable UniqueKey keyOf(Route route, Filter filter) {
        for (Guards.Index index : route.guards().indexes()) {
            IndexSpec spec = index.spec();
            BsonDocument sample = index.ready()
                            && spec.isOrdered()
                            && spec.admitsAll(filter)
                            && spec.collation().equals(filter.collation())
                    ? sampleOf(spec, filter)
                    : null;
            if (sample != null) {
                return new ReadRequest.UniqueKey(
                        index.id(), spec.keysIfAdmitted(sample).keys().get(0));
            }
        }
        return null;
    }

    /** A document with the one key that every match has in the index, or null if the filter does not fix one. */
    private static @Nullable BsonDocument sampleOf(IndexSpec index, Filter filter) {
        BsonDocument sample = new BsonDocument();
        for (String field : index.keyPattern().keySet()) {
            FieldPath path = FieldPath.parse(field);
            List<BsonValue> values = filter.equalities(field);
            // Two fields under one name may match in different elements of an array, and so in different keys.
            boolean plain = !sample.containsKey(path.part(0))
                    && IntStream.range(0, path.size()).allMatch(i -> FieldPath.arrayIndex(path.part(i)) < 0);
            if (!plain
                    || values == null
                    || values.size() != 1
                    || values.get(0).isArray()
                    || Values.isNullish(values.get(0))) {
                return null;
            }
            sample = path.with(sample, values.get(0));
        }
        return sample;
    }
}
