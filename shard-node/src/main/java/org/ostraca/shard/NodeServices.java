package org.ostraca.shard;

import org.ostraca.base.env.Env;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.shard.changestream.Retention;

/**
 * What the replicas on one node share.
 *
 * @param graphs for the long work of building vector graphs
 * @param zoned whether the node has a zone, and so may be far from the others
 */
record NodeServices(
        HybridClock clock,
        WorkerPool pool,
        WorkerPool graphs,
        MemoryTree memory,
        ClusterClient cluster,
        String linkAddress,
        Disk disk,
        Retention retention,
        boolean zoned) {
    Env env() {
        return clock.env();
    }
}
