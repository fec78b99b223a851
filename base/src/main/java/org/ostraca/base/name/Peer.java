package org.ostraca.base.name;

import java.util.Collection;

/**
 * A member of a group.
 *
 * @param id the node's id, which a node that lost its disk never uses again
 * @param address {@code host:port} of the node's Raft server when it was recorded; ignored by a host that opens no port
 */
public record Peer(String id, String address) {
    public boolean isAmong(Collection<Peer> peers) {
        return peers.stream().anyMatch(peer -> peer.id.equals(id));
    }
}
