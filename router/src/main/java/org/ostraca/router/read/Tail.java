package org.ostraca.router.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.planner.Query;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;

/** A tailable cursor. It holds a position in a capped collection, and asks the shard for what lies beyond. */
public final class Tail implements Results {
    /** Keeps a cursor that waits on a busy shard from asking at every write to other collections. */
    private static final long PAUSE_MILLIS = 2;

    private final Cluster cluster;
    private final Namespace namespace;
    private final Operation operation;
    private final Query query;
    private final boolean awaitsData;
    private volatile @Nullable UUID collection;
    private volatile long position;
    private volatile long seen;
    private volatile long waitMillis;
    private volatile boolean dead;

    public Tail(Cluster cluster, Namespace namespace, Operation operation, Query query, boolean awaitsData) {
        BsonDocument sort = query.sort();
        if (sort != null && !BsonOrder.equal(sort, new BsonDocument("$natural", new BsonInt32(1)), Collation.SIMPLE)) {
            throw ErrorCode.BAD_VALUE.error(
                    "A tailable cursor reads in insertion order: its only sort is {$natural: 1}");
        }
        this.cluster = cluster;
        this.namespace = namespace;
        this.operation = operation;
        this.query = query;
        this.awaitsData = awaitsData;
    }

    @Override
    public boolean waitUpTo(long millis) {
        waitMillis = awaitsData ? millis : 0;
        return awaitsData;
    }

    @Override
    public CompletableFuture<List<RawDocument>> next(int count) {
        Deadline clock = new Deadline(cluster.env(), 0);
        List<RawDocument> batch = new ArrayList<>();
        return Futures.repeat(() -> {
                    operation.deadline().check();
                    long wait = Math.max(0, waitMillis - clock.elapsedMillis());
                    return new Refusals(cluster, namespace, operation)
                            .routed(route -> ask(route.orElse(null), count, wait))
                            .thenCompose(tailed -> {
                                take(tailed, batch);
                                boolean skipping =
                                        !tailed.atEnd() && !tailed.documents().isEmpty() && !isPastLimit();
                                return batch.isEmpty() && (skipping || wait > 0)
                                        ? cluster.env().delay(PAUSE_MILLIS).thenApply(later -> true)
                                        : completedFuture(false);
                            });
                })
                .thenApply(done -> batch);
    }

    private CompletableFuture<ReadRequest.Tailed> ask(@Nullable Route route, int count, long wait) {
        if (collection != null && (route == null || !route.collection().uuid().equals(collection))) {
            throw ErrorCode.QUERY_PLAN_KILLED.error(namespace + " was dropped or renamed");
        }
        if (route == null) {
            return completedFuture(new ReadRequest.Tailed(List.of(), 0, true));
        }
        if (!route.collection().kind().keepsInsertionOrder()) {
            throw (route.collection().kind().hasIdIndex() ? ErrorCode.BAD_VALUE : ErrorCode.INVALID_PIPELINE_OPERATOR)
                    .error("Only a capped collection can be tailed, and " + namespace + " is none");
        }
        Map.Entry<String, Scope> owner = route.owners().entrySet().iterator().next();
        return cluster.ask(
                        owner.getKey(),
                        new ReadRequest.Tail(
                                Target.of(route.collection(), owner.getValue()),
                                query,
                                operation.evaluation(),
                                position,
                                count,
                                wait))
                .whenComplete((tailed, failure) ->
                        collection = failure == null ? route.collection().uuid() : collection);
    }

    private synchronized void take(ReadRequest.Tailed tailed, List<RawDocument> batch) {
        position = tailed.position();
        // As on MongoDB, there is no position to hold in an empty collection.
        dead = position == 0 && tailed.atEnd();
        for (RawDocument document : tailed.documents()) {
            if (seen >= query.skip() && !isPastLimit()) {
                batch.add(document);
            }
            seen++;
        }
    }

    private boolean isPastLimit() {
        return query.limit() != 0 && seen - query.skip() >= query.limit();
    }

    @Override
    public boolean exhausted() {
        return dead;
    }

    @Override
    public void close() {}
}
