package org.ostraca.shard;

import java.nio.file.Path;
import org.ostraca.base.async.WorkerPool;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.shard.changestream.Retention;

/** What the replicas on one node share. */
record NodeServices(
        HybridClock clock,
        WorkerPool pool,
        MemoryTree memory,
        ClusterClient cluster,
        String linkAddress,
        Path directory,
        Retention retention) {}
