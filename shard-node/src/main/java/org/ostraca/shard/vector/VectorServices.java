package org.ostraca.shard.vector;

import java.util.function.LongSupplier;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.storage.versioned.VersionedStore;

/**
 * What the vector indexes of one replica share.
 *
 * @param freeBytes of the disk
 * @param pool for short tasks
 * @param merges for those that build graphs
 */
public record VectorServices(
        VersionedStore store,
        VectorFolder folder,
        LongSupplier freeBytes,
        MemoryTree memory,
        WorkerPool pool,
        WorkerPool merges) {
    /** What is left for the logs and the stores, which cannot do without the disk as segments can. */
    private static final long SPARED_BYTES = 64 * 1024 * 1024;

    /** Throws unless the disk has plenty of room for so much more. */
    void checkRoom(long bytes) {
        if (freeBytes.getAsLong() < SPARED_BYTES + 2 * bytes) {
            throw ErrorCode.OUT_OF_DISK_SPACE.error("The disk has no room for another segment");
        }
    }

    Env env() {
        return pool.env();
    }
}
