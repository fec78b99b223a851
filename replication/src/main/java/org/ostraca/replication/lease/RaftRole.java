package org.ostraca.replication.lease;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.name.Peer;

/** What a leader needs of its own member of a Raft group. */
public interface RaftRole {
    boolean leads(long term);

    long commitIndex();

    long lastIndex();

    List<Peer> peers();

    /** Fails if the member refuses the entry. One that it takes may still never commit. */
    CompletableFuture<Void> append(Fragment entry);

    CompletableFuture<Void> handOver(String peerId);

    CompletableFuture<Void> stepDown();
}
