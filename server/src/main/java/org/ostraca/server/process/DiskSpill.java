package org.ostraca.server.process;

import java.nio.file.Path;
import java.util.function.Supplier;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.storage.engine.mapdb.SpillFile;

/** Joins the queries' need for a spill store to the storage module's file, since neither module sees the other. */
public record DiskSpill(SpillFile file) implements SpillStore {
    /** Makes stores in this folder. */
    public static Supplier<SpillStore> in(Path folder) {
        return () -> new DiskSpill(new SpillFile(folder));
    }

    @Override
    public long put(byte[] block) {
        return file.put(block);
    }

    @Override
    public byte[] take(long number) {
        return file.take(number);
    }

    @Override
    public void close() {
        file.close();
    }
}
