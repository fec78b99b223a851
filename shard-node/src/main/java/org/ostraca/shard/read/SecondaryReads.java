package org.ostraca.shard.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/**
 * Serves reads on a replica that does not lead. It reads at its applied time where that is allowed and safe. Otherwise
 * it asks the leader how far it must come, and waits until it has.
 */
public final class SecondaryReads implements VersionedStore.PlainListener {
    private static final long CATCH_UP_MILLIS = 2_000;

    private final String shard;
    private final AppliedState state;
    private final Reader reader;
    private final Signal signal;
    private final WorkerPool pool;
    private final ClusterClient cluster;
    private final Readmission readmission;

    /** The keys of the prepared transactions. Only the applying thread touches this. */
    private final Set<ByteBuffer> prepared = new HashSet<>();

    private volatile Progress progress = new Progress(-1, 0, false);

    /** It has every write that was acknowledged before this began. */
    private volatile @Nullable Deadline sinceCaughtUp;

    /** The time is settled unless a prepared transaction may yet commit below it. */
    private record Progress(long index, long time, boolean settled) {}

    public SecondaryReads(
            String shard, AppliedState state, Reader reader, Signal signal, WorkerPool pool, ClusterClient cluster) {
        this.pool = pool;
        this.shard = shard;
        this.state = state;
        this.reader = reader;
        this.signal = signal;
        this.cluster = cluster;
        readmission = new Readmission(
                pool.env()::nanoTime,
                () -> progress.index,
                () -> cluster.ask(shard, new NodeRequest.ReadApplied(true)).thenApply(NodeRequest.Applied::index),
                index -> reach(new ReadRequest.Mark(0, index, 0)));
    }

    /** To be called every second while the replica does not lead. */
    public void tick() {
        readmission.attempt();
    }

    /** A leader has applied the whole log. */
    public void leads() {
        readmission.caughtUp();
    }

    /** The store is about to be replaced. */
    public void suspend() {
        progress = new Progress(-1, 0, false);
    }

    public void load(VersionedStore store, long index) {
        prepared.clear();
        try (EngineCursor stored = store.scanPlain(new byte[] {Keys.PREPARED}, new byte[] {Keys.PREPARED + 1})) {
            while (stored.next()) {
                prepared.add(ByteBuffer.wrap(stored.key()));
            }
        }
        applied(index, store.time());
    }

    @Override
    public void changed(byte[] key, byte @Nullable [] value) {
        state.changed(key, value);
        if (key[0] == Keys.PREPARED && value == null) {
            prepared.remove(ByteBuffer.wrap(key));
        } else if (key[0] == Keys.PREPARED) {
            prepared.add(ByteBuffer.wrap(key));
        }
    }

    public void applied(long index, long time) {
        state.applied(time);
        progress = new Progress(index, time, prepared.isEmpty());
    }

    public CompletableFuture<ReadRequest.Batch> read(ReadRequest.ReadReplica request) {
        if (!readmission.admits()) {
            readmission.attempt();
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("This replica has not caught up since it was started");
        }
        ReadRequest.Read read = request.read();
        if (read.time().isLatest()
                && !request.caughtUp()
                && isFresh(request.maxStalenessSeconds())
                && knows(read.target())) {
            // The time comes after the definition, so that the snapshot has every entry of its indexes.
            Progress now = progress;
            if (now.settled) {
                return serve(read, now.time);
            }
        }
        Deadline asked = new Deadline(cluster.env(), 0);
        return cluster.ask(shard, new ReadRequest.FindMark(read.target(), read.time()))
                .thenCompose(mark -> reach(mark).thenCompose(reached -> {
                    if (read.time().isLatest()) {
                        sinceCaughtUp = asked;
                    }
                    return serve(read, mark.time());
                }));
    }

    private CompletableFuture<ReadRequest.Batch> serve(ReadRequest.Read read, long time) {
        return state.usage(read.target().collection())
                .time(false, () -> reader.read(read, new ReadPoint(time, read.time(), null)));
    }

    private boolean isFresh(long maxSeconds) {
        Deadline since = sinceCaughtUp;
        return maxSeconds == 0
                || (since != null && TimeUnit.MILLISECONDS.toSeconds(since.elapsedMillis()) < maxSeconds);
    }

    /** If not, only the leader can tell whether the router or this replica is behind. */
    private boolean knows(Target target) {
        LocalCollection collection = state.collection(target.collection());
        return collection != null
                && collection.definition().version() == target.version()
                && collection.phase().servesReads()
                && state.ownership().owns(collection, target.scope());
    }

    public CompletableFuture<Void> reach(ReadRequest.Mark mark) {
        Deadline waiting = new Deadline(cluster.env(), 0);
        return Futures.repeat(() -> {
            CompletableFuture<Void> next = signal.next(CATCH_UP_MILLIS);
            Progress now = progress;
            if (now.index >= mark.index() && !Timestamps.isBefore(now.time, mark.writtenUpTo())) {
                next.complete(null);
                return completedFuture(false);
            }
            if (waiting.elapsedMillis() >= CATCH_UP_MILLIS) {
                throw ErrorCode.NOT_WRITABLE_PRIMARY.error("This replica is too far behind its leader");
            }
            // The read must not run on the applying thread.
            pool.env().reached(RarePath.SECONDARY_WAITED);
            return next.thenApplyAsync(applied -> true, pool);
        });
    }
}
