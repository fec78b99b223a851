package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.protocol.ReadTime;

/** A query's read of one shard, which may have to be made again at a later time. */
final class ShardRead implements Snapshots.Part {
    private final Function<ReadTime, CompletableFuture<ShardCursor>> open;
    private volatile @Nullable CompletableFuture<ShardCursor> latest;

    ShardRead(Function<ReadTime, CompletableFuture<ShardCursor>> open) {
        this.open = open;
    }

    @Override
    public CompletableFuture<ReadTime.Seen> readAt(ReadTime time) {
        close();
        CompletableFuture<ShardCursor> opening = open.apply(time);
        latest = opening;
        return opening.thenApply(ShardCursor::seen);
    }

    /** Of the latest read, which must be done. */
    ShardCursor cursor() {
        return requireNonNull(latest).join();
    }

    void close() {
        CompletableFuture<ShardCursor> earlier = latest;
        if (earlier != null) {
            earlier.thenAccept(ShardCursor::close);
        }
    }
}
