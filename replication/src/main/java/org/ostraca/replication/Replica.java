package org.ostraca.replication;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;

/** This process's member of one group. */
public interface Replica {
    /** The node believed to lead the group. It is a hint: only a {@link Leadership} is authority. */
    @Nullable
    String leaderId();

    /**
     * Whether the group can count on this replica when another fails: it knows a leader, votes, and has applied the log
     * up to a finished change of members that includes it.
     */
    boolean hasJoined();

    /** Whether it has joined, and has applied everything that was committed before its present leader's term. */
    boolean hasCaughtUp();

    /** Its {@link Voters#pairOf pair}, unless it leads. */
    List<Peer> leaderlessPair();

    /** Whether it has left its group's elections and majorities, until it is opened again. */
    boolean hasStopped();

    /** Why it has stopped. Null while it runs, and if its leader stopped it as no longer a member. */
    @Nullable
    Throwable failure();

    /** The directory of its latest checkpoint, which a newer one deletes. */
    @Nullable
    Path checkpoint();

    /** The size of the entries that it has applied since. */
    long bytesSinceCheckpoint();

    /** Takes a checkpoint and purges the log, however little was written, as soon as no follower needs the old one. */
    void requestCheckpoint();

    /** Reads the finished segments of the log. Damage stops a replica with peers, and a lone one purges it. */
    void scrubLog() throws IOException;

    /** The group's members, as far as this replica knows. Empty while it waits to be added. */
    List<Peer> peers();

    Voters voters();

    LogEnd logEnd();

    /** Zero until it has met a leader or a candidate. */
    long term();

    /** Changes the members, once new ones have caught up. Fails unless this replica leads. */
    CompletableFuture<Void> reconfigure(List<Peer> peers);

    /** Hands the lead to another member. Fails unless this replica leads. */
    CompletableFuture<Void> transferLeadership(String peerId);
}
