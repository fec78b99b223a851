package org.ostraca.replication;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.name.Peer;

/** A process's Raft server, which hosts one replica each of any number of groups. */
public interface ReplicationHost extends AutoCloseable {

    /**
     * Opens a replica that is in the directory.
     *
     * @throws UncheckedIOException if it cannot, with a {@link DamagedFileException} as the cause if that is why
     */
    Replica open(String group);

    /**
     * Returns this node's replica of a group, creating it if the directory has none.
     *
     * @param peers a new group's first members, the same on each of them; or none, to wait until the leader of an
     *     existing group adds this node. Ignored if the replica exists.
     */
    Replica host(String group, List<Peer> peers);

    @Nullable
    Replica replica(String group);

    /** Closes this node's replica of a group, if it has one, and leaves its files. Its state is not called again. */
    void release(String group);

    /** Ends every leadership. No state is called once this returns. */
    @Override
    void close();
}
