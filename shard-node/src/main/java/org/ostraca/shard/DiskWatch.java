package org.ostraca.shard;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.protocol.NodeRequest;

/** Knows whether this node, or another node of a shard, is short of disk space. */
final class DiskWatch {
    private final String node;
    private final Disk disk;
    private volatile long minFreeBytes = Setting.MIN_FREE_DISK_BYTES.standard();
    private volatile List<NodeRequest.FullDisk> reported = List.of();

    DiskWatch(String node, Disk disk) {
        this.node = node;
        this.disk = disk;
    }

    void learn(NodeRequest.Survey survey) {
        minFreeBytes = survey.minFreeBytes();
        reported = survey.fullDisks();
    }

    long freeBytes() {
        return disk.space().freeBytes();
    }

    boolean isFull() {
        return freeBytes() < minFreeBytes;
    }

    /** The name of a node that has no room for more of the shard, if there is one. */
    @Nullable
    String fullNodeOf(String shard) {
        return isFull()
                ? node
                : reported.stream()
                        .filter(full ->
                                full.groups().contains(shard) && !full.node().equals(node))
                        .map(NodeRequest.FullDisk::node)
                        .findFirst()
                        .orElse(null);
    }
}
