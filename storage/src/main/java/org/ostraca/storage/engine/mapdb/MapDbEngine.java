package org.ostraca.storage.engine.mapdb;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.StampedLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.mapdb.DBException;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/**
 * The pure-Java engine. Its monitor is held by whoever changes or copies the store; readers are kept out only while a
 * batch is written or the store is swapped, so they go on during checkpoints and rebuilds.
 */
public final class MapDbEngine implements Engine {
    private static final long WORTH_RECLAIMING_BYTES = 4 * 1024 * 1024;

    /** Reclaiming copies the whole store, so it waits until one part in this many is free. */
    private static final int FREE_SHARE_DIVISOR = 10;

    private final MapDbHome home;
    private final StampedLock readers = new StampedLock();
    private MapDbStore store;
    private boolean closed;

    /** Set while a change is under way, and for good if it fails: half a batch must never be saved. */
    private boolean torn;

    /** Space that single deletions free is soon used again, so only a deleted range is a reason to reclaim. */
    private boolean rangeDeleted = true;

    private final AtomicReference<@Nullable EngineException> failure = new AtomicReference<>();

    /** Counts restores and closes, each of which ends all cursors. */
    private final AtomicLong generation = new AtomicLong();

    private MapDbEngine(MapDbHome home) throws IOException {
        this.home = home;
        try {
            this.store = home.open();
        } catch (IOException | RuntimeException e) {
            home.close(false);
            throw new IOException(Objects.toString(e.getMessage(), "it is in use"), e);
        }
    }

    /** Use {@code EngineKind.open}. */
    public static Engine onDisk(Path directory) throws IOException {
        return new MapDbEngine(new FileHome(directory));
    }

    /** Use {@code EngineKind.open}. */
    public static Engine inMemory() throws IOException {
        return new MapDbEngine(new HeapHome());
    }

    /** Use {@code EngineKind.verifyStore}. */
    public static boolean verifyStore(Path directory) throws IOException {
        SealedFile file = new SealedFile(directory);
        if (file.isSealed()) {
            file.verify();
        }
        return file.isSealed();
    }

    /** Use {@code EngineKind.verifyCheckpoint}. */
    public static void verifyCheckpoint(Path directory) throws IOException {
        new SealedFile(directory).verify();
    }

    @Override
    public byte @Nullable [] get(Space space, byte[] key) {
        return this.<byte @Nullable []>read(open -> open.tree(space).get(key));
    }

    @Override
    public EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse) {
        return read(open -> new MapDbCursor(this, generation.get(), space, from, to, reverse));
    }

    <T extends @Nullable Object> T read(Function<MapDbStore, T> query) {
        long stamp = readers.readLock();
        try {
            checkUsable();
            return query.apply(store);
        } catch (DBException e) {
            throw failed(e);
        } finally {
            readers.unlockRead(stamp);
        }
    }

    private EngineException failed(Exception cause) {
        EngineException failed = new EngineException("The store failed", cause);
        failure.compareAndSet(null, failed);
        return failed;
    }

    @Override
    public @Nullable EngineException failure() {
        return failure.get();
    }

    void checkGeneration(long expected) {
        if (generation.get() != expected) {
            throw new EngineException("The store was closed or replaced");
        }
    }

    private void checkUsable() {
        if (closed || torn) {
            throw new EngineException(closed ? "The store was closed" : "The store is unusable after a failed write");
        }
    }

    @Override
    public synchronized void write(EngineBatch batch) {
        checkUsable();
        change(() -> batch.operations().forEach(store::apply));
        rangeDeleted |= batch.operations().stream()
                .anyMatch(operation ->
                        operation instanceof EngineBatch.DeleteRange && operation.space() == Space.CURRENT);
        if (store.needsRebuild()) {
            rebuildIfThereIsRoom();
        }
    }

    private boolean rebuildIfThereIsRoom() {
        boolean room = home.hasRoomFor(home.diskBytes() - store.freeBytes());
        if (room) {
            replace(() -> home.rebuild(store), false);
        }
        return room;
    }

    @Override
    public synchronized boolean reclaim(List<KeyRange> deleted) {
        checkUsable();
        if (!rangeDeleted && deleted.stream().noneMatch(range -> range.space() == Space.HISTORY)) {
            return false;
        }
        boolean due = store.freeBytes() >= Math.max(WORTH_RECLAIMING_BYTES, home.diskBytes() / FREE_SHARE_DIVISOR);
        boolean rebuilt = due && rebuildIfThereIsRoom();
        rangeDeleted = due && !rebuilt;
        return rebuilt;
    }

    @Override
    public synchronized long obsoleteBytes(Path checkpoint) {
        return Math.max(0, new SealedFile(checkpoint).data().toFile().length() - home.diskBytes());
    }

    private void change(Runnable action) {
        long stamp = readers.writeLock();
        try {
            torn = true;
            action.run();
            torn = false;
        } catch (DBException e) {
            throw failed(e);
        } finally {
            readers.unlockWrite(stamp);
        }
    }

    private interface Successor {
        MapDbStore make() throws IOException;
    }

    private void replace(Successor successor, boolean endsCursors) {
        boolean replaced = false;
        try {
            MapDbStore next = successor.make();
            change(() -> {
                store.close();
                store = next;
                if (endsCursors) {
                    generation.incrementAndGet();
                }
            });
            replaced = true;
        } catch (IOException | DBException e) {
            throw failed(e);
        } finally {
            if (!replaced) {
                torn = true;
            }
        }
    }

    @Override
    public void checkpoint(Path directory) {
        SealedFile checkpoint = new SealedFile(directory);
        try {
            Files.createDirectory(directory);
            synchronized (this) {
                checkUsable();
                home.export(store, checkpoint.data());
            }
            checkpoint.seal();
        } catch (IOException | DBException e) {
            throw new EngineException("Cannot write the checkpoint " + directory, e);
        }
    }

    @Override
    public synchronized void restore(Path directory) {
        checkUsable();
        SealedFile checkpoint = new SealedFile(directory);
        try {
            checkpoint.verify();
        } catch (IOException e) {
            throw new EngineException("Cannot restore the checkpoint " + directory, e);
        }
        replace(() -> home.restore(checkpoint), true);
    }

    @Override
    public long diskBytes() {
        return home.diskBytes();
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        boolean intact = !torn && failure.get() == null;
        try {
            try {
                change(() -> {
                    closed = true;
                    generation.incrementAndGet();
                    store.close();
                });
            } finally {
                home.close(intact && !torn);
            }
        } catch (IOException e) {
            throw new EngineException("Cannot save the store", e);
        }
    }
}
