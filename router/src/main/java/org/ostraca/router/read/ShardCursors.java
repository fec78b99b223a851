package org.ostraca.router.read;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;

/** The cursors that shards hold for this router. A shard closes those that it is not reminded of. */
public final class ShardCursors {
    private static final int MAX_MERGE_BYTES = 2 * 1024 * 1024;

    private final Cluster cluster;

    /** By their ids, which nodes draw at random. */
    private final Map<Long, ShardCursor> open = new ConcurrentHashMap<>();

    /** The first batches of merges that are on their way. */
    private final LongAdder opening = new LongAdder();

    public ShardCursors(Cluster cluster) {
        this.cluster = cluster;
    }

    Cluster cluster() {
        return cluster;
    }

    CompletableFuture<ShardCursor> open(
            String shard, ReadRequest.Read request, ReadPreference preference, Operation operation) {
        operation.cost().add(shard, 0);
        CompletableFuture<ShardCursor> opened = cluster.client()
                .read(shard, request, preference)
                .exceptionally(failure -> ShardCursor.nothing(operation.snapshot(), failure))
                .thenApply(batch -> {
                    ShardCursor cursor = new ShardCursor(this, shard, batch, operation);
                    if (batch.cursor() != 0) {
                        open.put(batch.cursor(), cursor);
                    }
                    return cursor;
                });
        if (request.maxBytes() == 0) {
            return opened;
        }
        opening.increment();
        return opened.whenComplete((cursor, failure) -> opening.decrement()).thenApply(ShardCursors::hold);
    }

    private static ShardCursor hold(ShardCursor cursor) {
        try {
            cursor.holdFirst();
            return cursor;
        } catch (RuntimeException e) {
            cursor.close();
            throw e;
        }
    }

    /** How much a merge may fetch of one cursor, if it is about to open so many more. It keeps that while its client is away. */
    int bytesEach(int more) {
        return Math.min(
                MAX_MERGE_BYTES, cluster.memory().queries().batchBytes(open.size() + opening.intValue() + more));
    }

    /** Returns whether the cursor was open. */
    boolean forget(long id) {
        return open.remove(id) != null;
    }

    /** To be called every minute. */
    public void keepAlive() {
        open.values().forEach(ShardCursor::keepAlive);
    }
}
