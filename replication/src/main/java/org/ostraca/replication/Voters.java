package org.ostraca.replication;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.ostraca.base.name.Peer;

/**
 * A group's members, as the latest entry that names them has it.
 *
 * @param before not empty during a change, when a majority of these is needed too
 */
public record Voters(List<Peer> peers, List<Peer> before) {
    public List<Peer> all() {
        return Stream.concat(peers.stream(), before.stream().filter(peer -> !peer.isAmong(peers)))
                .toList();
    }

    public boolean haveMajority(Predicate<Peer> present) {
        return isMajority(peers, present) && (before.isEmpty() || isMajority(before, present));
    }

    private static boolean isMajority(List<Peer> voters, Predicate<Peer> present) {
        return voters.stream().filter(present).count() > voters.size() / 2;
    }

    /** Whether the node is a member, and no change is under way. */
    public boolean areSettledWith(String nodeId) {
        return before.isEmpty() && has(peers, nodeId);
    }

    /** The node and one other member, if nothing commits without both. Otherwise none. */
    public List<Peer> pairOf(String nodeId) {
        List<Peer> pair = before.size() == 2 ? before : all();
        // The other one may have finished the change, and gone on alone.
        boolean leftOut = peers.size() == 1 && !has(peers, nodeId);
        return pair.size() == 2 && has(pair, nodeId) && !leftOut ? pair : List.of();
    }

    private static boolean has(List<Peer> peers, String nodeId) {
        return peers.stream().anyMatch(peer -> peer.id().equals(nodeId));
    }
}
