package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** An engine in memory, of which a crash leaves all, an earlier state, or nothing. */
final class SimulatedEngine implements Engine {
    private static final int TIDIES_PER_FLUSH = 16;

    private final ReplicaFiles files;
    private final Checkpoints checkpoints;
    private final SimulatedEnv process;
    private Store store;
    private boolean closed;
    private @Nullable EngineException failure;

    SimulatedEngine(ReplicaFiles files, Checkpoints checkpoints, SimulatedEnv process) {
        this.files = files;
        this.checkpoints = checkpoints;
        this.process = process;
        store = new Store(files.flushed);
        files.written = store;
    }

    private Store usable() {
        if (closed) {
            throw new EngineException("The store was closed");
        }
        if (files.damaged) {
            failure = requireNonNullElse(failure, new EngineException("A block does not match its checksum"));
            throw failure;
        }
        return store;
    }

    @Override
    public byte @Nullable [] get(Space space, byte[] key) {
        return usable().of(space).get(key);
    }

    @Override
    public EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse) {
        Store scanned = usable();
        NavigableMap<byte[], byte[]> range = Arrays.compareUnsigned(from, to) < 0
                ? scanned.of(space).subMap(from, true, to, false)
                : Collections.emptyNavigableMap();
        NavigableMap<byte[], byte[]> entries = reverse ? range.descendingMap() : range;
        return new EngineCursor() {
            private Map.@Nullable Entry<byte[], byte[]> entry;

            @Override
            public boolean next() {
                if (!usable().equals(scanned)) {
                    throw new EngineException("The store was replaced");
                }
                Map.Entry<byte[], byte[]> next =
                        entry == null ? entries.firstEntry() : entries.higherEntry(entry.getKey());
                entry = next == null ? entry : next;
                return next != null;
            }

            @Override
            public byte[] key() {
                return requireNonNull(entry).getKey();
            }

            @Override
            public byte[] value() {
                return requireNonNull(entry).getValue();
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void write(EngineBatch batch) {
        for (EngineBatch.Operation operation : batch.operations()) {
            NavigableMap<byte[], byte[]> entries = usable().of(operation.space());
            if (operation instanceof EngineBatch.Put put) {
                entries.put(put.key(), put.value());
            } else if (operation instanceof EngineBatch.DeleteRange range) {
                entries.subMap(range.key(), range.to()).clear();
            } else {
                entries.remove(operation.key());
            }
        }
    }

    @Override
    public void checkpoint(Path directory) {
        files.flushed = new Store(usable());
        checkpoints.put(directory, files.flushed);
    }

    @Override
    public void restore(Path directory) {
        usable();
        files.flushed = checkpoints.get(directory);
        store = new Store(files.flushed);
        files.written = store;
    }

    @Override
    public void tidy() {
        if (!closed && process.chance().oneIn(TIDIES_PER_FLUSH)) {
            files.flushed = new Store(store);
        }
    }

    @Override
    public boolean reclaim(List<KeyRange> deleted) {
        return false;
    }

    @Override
    public long obsoleteBytes(Path checkpoint) {
        return 0;
    }

    @Override
    public @Nullable EngineException failure() {
        return failure;
    }

    @Override
    public void scrub() {
        usable();
    }

    @Override
    public long diskBytes() {
        return 0;
    }

    @Override
    public void close() {
        if (!closed && process.isAlive()) {
            files.flushed = store;
        }
        closed = true;
    }
}
