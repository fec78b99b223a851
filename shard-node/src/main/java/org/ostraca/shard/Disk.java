package org.ostraca.shard;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.SortedSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.shard.layout.DiskSpace;
import org.ostraca.storage.engine.Engine;

/** Where a node keeps its replicas, and what it knows of them without opening them. */
public interface Disk {
    /** What decides whether a replica can be rebuilt, and whether it can rebuild another. */
    enum Standing {
        LONE,
        SHARED,
        /** It was made empty for a group that exists, and has not caught up since. */
        JOINING,
        /** It was emptied, and has not caught up since. */
        REBUILDING,
        /** Its group was recovered without it. It is never opened again. */
        SUPERSEDED
    }

    /** The replicas on a disk, and what is wrong with those that must not be opened. */
    record Contents(SortedSet<String> groups, Map<String, String> damage) {}

    /** False if nothing on it outlives the process. */
    boolean isDurable();

    /**
     * Checks every replica, once, before any is opened. Throws, and changes nothing, if one without peers is damaged.
     *
     * @param networked whether a replica may have peers, if nothing else tells
     */
    Contents mount(boolean networked) throws IOException;

    /** Reads every file of a closed replica, and describes the damage if there is any. */
    @Nullable
    String findDamage(String group) throws IOException;

    void verifyCheckpoint(String group, Path checkpoint) throws IOException;

    /** What to tell the operator of damage to a replica without peers, and of what going on would lose. */
    String refusal(String damage, String loss);

    Engine openStore(String shard);

    /** Its files go with the store. */
    VectorFolder openVectors(String shard);

    DiskSpace space();

    @Nullable
    Standing standing(String group);

    /** Null for a replica that it no longer holds. */
    void setStanding(String group, @Nullable Standing standing);

    /** Its id, or empty until the node has joined one. */
    String cluster();

    default boolean isInCluster() {
        return !cluster().isEmpty();
    }

    /** Ties a new disk to its cluster. Another cluster would take its replicas for leftovers, and is refused. */
    void join(UUID clusterId);

    /** Deletes a replica that is closed. Half of one is never opened after a crash. */
    void delete(String group) throws IOException;

    /** Finishes the deletions that failed or were cut short. */
    void finishDeletions() throws IOException;

    /** Deletes the files of a replica that is closed. It stays on the list, as one that is damaged. */
    void erase(String group) throws IOException;
}
