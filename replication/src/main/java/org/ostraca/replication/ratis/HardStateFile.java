package org.ostraca.replication.ratis;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.server.storage.RaftStorageMetadataFile;
import org.apache.ratis.statemachine.StateMachine;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link HardState} by overwriting it in place, which needs no free space.
 *
 * <p>The term and the vote are synced at once. They are kept here because Ratis's own file has no checksum, and is
 * replaced by an empty one when the disk is full.
 *
 * <p>The index is written after each sync of the log and before anything is acknowledged, so that a log that has lost
 * its end can be told from one that ended there. A second sync would double the time of a write, so it reaches the disk
 * with the next {@link #sync}. It is exact after a crash, and after a power loss it may be that much too low.
 */
final class HardStateFile implements RaftStorageMetadataFile, StateMachine.DataApi, AutoCloseable {
    private final RandomAccessFile file;
    private final Consumer<Throwable> onFailure;

    /** The last index that each truncation keeps, while it waits behind other writes to the log. */
    private final List<Long> truncations = new ArrayList<>();

    private volatile HardState state;
    private volatile boolean dirty;

    HardStateFile(Path path, Consumer<Throwable> onFailure) throws IOException {
        this.state = HardState.read(path);
        this.file = new RandomAccessFile(path.toFile(), "rw");
        this.onFailure = onFailure;
    }

    long term() {
        return state.term();
    }

    /** Takes the place of Ratis's file. It has no setting for that. */
    @SuppressWarnings("unchecked") // Ratis uses what it finds there only through the interface.
    void replaceFileOf(RaftStorage storage) {
        ((AtomicReference<RaftStorageMetadataFile>) RatisInternals.field(storage, "metaFile", "ref")).set(this);
    }

    @Override
    public synchronized RaftStorageMetadata getMetadata() {
        return RaftStorageMetadata.valueOf(state.term(), RaftPeerId.valueOf(state.votedFor()));
    }

    @Override
    public synchronized void persist(RaftStorageMetadata vote) throws IOException {
        if (!vote.equals(getMetadata())) {
            writeAndSync(new HardState(
                    state.syncedIndex(), vote.getTerm(), vote.getVotedFor().toString()));
        }
    }

    /** Ratis calls this before it syncs the log, and waits for the result between that and acknowledging. */
    @Override
    public CompletableFuture<Void> flush(long index) {
        return whenAwaited(() -> raise(index));
    }

    /** Ratis calls this before it cuts off the entries from this one on, and waits for the result afterwards. */
    @Override
    public synchronized CompletableFuture<Void> truncate(long index) {
        Long kept = index - 1;
        truncations.add(kept);
        try {
            writeAndSync(state.syncedTo(Math.min(state.syncedIndex(), kept)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return whenAwaited(() -> truncated(kept));
    }

    private synchronized void truncated(Long kept) {
        truncations.remove(kept);
    }

    /** A received checkpoint is in place, and Ratis has forgotten the writes to the log that were waiting. */
    synchronized void installed(long index) throws IOException {
        truncations.clear();
        raise(index);
    }

    private synchronized void raise(long index) throws IOException {
        long synced = index;
        for (long kept : truncations) {
            synced = Math.min(synced, kept);
        }
        if (synced > state.syncedIndex()) {
            write(state.syncedTo(synced));
            dirty = true;
        }
    }

    private void writeAndSync(HardState next) throws IOException {
        try {
            write(next);
            file.getFD().sync();
        } catch (IOException e) {
            onFailure.accept(e);
            throw e;
        }
    }

    private void write(HardState next) throws IOException {
        file.seek(0);
        file.write(next.toBytes());
        state = next;
    }

    /** To be called about once a second, by a thread that is never interrupted. Writes to the log go on meanwhile. */
    void sync() throws IOException {
        if (dirty) {
            dirty = false;
            file.getChannel().force(false);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        try (file) {
            sync();
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    /** A future whose work is done by the thread that waits for it. Ratis has no other call at these two moments. */
    private static CompletableFuture<Void> whenAwaited(Step step) {
        return new CompletableFuture<>() {
            @Override
            public @Nullable Void get() throws ExecutionException {
                try {
                    step.run();
                    return null;
                } catch (IOException e) {
                    throw new ExecutionException(e);
                }
            }
        };
    }
}
