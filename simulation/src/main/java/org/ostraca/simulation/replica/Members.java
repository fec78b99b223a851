package org.ostraca.simulation.replica;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.ostraca.base.name.Peer;

/**
 * A group's voters, as one entry of its log names them.
 *
 * @param before not empty during a change, when a majority of these is needed too
 */
record Members(long index, List<Peer> peers, List<Peer> before) {
    boolean isStable() {
        return before.isEmpty();
    }

    List<Peer> all() {
        return isStable()
                ? peers
                : Stream.concat(peers.stream(), before.stream()).distinct().toList();
    }

    boolean has(Peer peer) {
        return peers.contains(peer) || before.contains(peer);
    }

    boolean haveMajority(Predicate<Peer> agrees) {
        return isMajority(peers, agrees) && (isStable() || isMajority(before, agrees));
    }

    private static boolean isMajority(List<Peer> voters, Predicate<Peer> agrees) {
        int count = 0;
        for (Peer voter : voters) {
            count += agrees.test(voter) ? 1 : 0;
        }
        return count > voters.size() / 2;
    }
}
