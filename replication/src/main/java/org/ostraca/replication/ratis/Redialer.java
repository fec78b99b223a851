package org.ostraca.replication.ratis;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces the connections to peers that are not heard from. Left to itself, gRPC waits up to two minutes before it
 * dials a peer that was long away, and stays connected to whichever node has taken over a peer's IP address.
 */
final class Redialer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Redialer.class);

    private final RaftServer server;
    private final Set<RaftPeerId> checking = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(GroupThreads.named("raft-redial"));

    Redialer(RaftServer server) {
        this.server = server;
    }

    /** Does not block. All groups share a peer's connection, so one that works is left alone. */
    void check(RaftPeerId peer) {
        if (checking.add(peer)) {
            threads.execute(() -> {
                try {
                    redialUnlessAnswered(peer);
                } finally {
                    checking.remove(peer);
                }
            });
        }
    }

    private void redialUnlessAnswered(RaftPeerId peer) {
        try {
            server.getServerRpc().requestVote(AddresseeCheck.rollCall(peer));
        } catch (IOException | RuntimeException e) {
            LOG.debug("Dialling {} again", peer, e);
            server.getServerRpc().handleException(peer, e, true);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
