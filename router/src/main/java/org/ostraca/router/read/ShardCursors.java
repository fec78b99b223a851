package org.ostraca.router.read;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.execution.Batcher;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;

/** The cursors that shards hold for this router. A shard closes those that it is not reminded of. */
public final class ShardCursors {
    private static final int MAX_MERGE_BYTES = 2 * 1024 * 1024;

    private final Cluster cluster;
    private final Set<ShardCursor> open = ConcurrentHashMap.newKeySet();

    public ShardCursors(Cluster cluster) {
        this.cluster = cluster;
    }

    Cluster cluster() {
        return cluster;
    }

    CompletableFuture<ShardCursor> open(
            String shard, ReadRequest.Read request, ReadPreference preference, Operation operation) {
        return cluster.client().read(shard, request, preference).thenApply(batch -> {
            ShardCursor cursor = new ShardCursor(this, shard, batch, operation);
            if (batch.cursor() != 0) {
                open.add(cursor);
            }
            return cursor;
        });
    }

    /** How much a merge may fetch of one cursor. It keeps that while its client is away. */
    int bytesEach() {
        return Math.min(MAX_MERGE_BYTES, Batcher.bytesAmong(open.size()));
    }

    /** Returns whether the cursor was open. */
    boolean forget(ShardCursor cursor) {
        return open.remove(cursor);
    }

    /** To be called every minute. */
    public void keepAlive() {
        open.forEach(ShardCursor::keepAlive);
    }
}
