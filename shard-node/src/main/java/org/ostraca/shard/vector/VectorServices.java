package org.ostraca.shard.vector;

import org.ostraca.base.env.Env;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.storage.versioned.VersionedStore;

/**
 * What the vector indexes of one replica share.
 *
 * @param pool for short tasks
 * @param merges for those that build graphs
 */
public record VectorServices(
        VersionedStore store, VectorFolder folder, MemoryTree memory, WorkerPool pool, WorkerPool merges) {
    Env env() {
        return pool.env();
    }
}
