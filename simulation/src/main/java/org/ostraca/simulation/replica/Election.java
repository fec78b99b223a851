package org.ostraca.simulation.replica;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.Generations;

/** An election in one step, among the voters that the candidate reaches at that moment. */
final class Election {
    private Election() {}

    /** Unless it is forced, those who still hear a leader do not take part. */
    static void hold(SimulatedReplica candidate, boolean forced) {
        Members members = candidate.log.members();
        if (candidate.hasStopped() || candidate.leader != null || !members.has(candidate.self)) {
            return;
        }
        List<SimulatedReplica> others = new ArrayList<>(candidate.groups.running(candidate.group));
        others.removeIf(other -> other.equals(candidate)
                || !members.has(other.self)
                || !Generations.mayTalk(other.log.term, candidate.log.term)
                || !candidate.groups.network.answers(candidate.machine, other.machine));
        if (others.stream().anyMatch(other -> other.leader != null && other.leader.dismisses(candidate))) {
            candidate.process.trace().reached(LogPath.MEMBER_DISMISSED);
            candidate.stop(null);
            return;
        }
        // It asks no more than it needs, so an old leader may not hear of it.
        Collections.shuffle(others, candidate.process.random());
        Map<Peer, SimulatedReplica> voters = new LinkedHashMap<>(Map.of(candidate.self, candidate));
        for (SimulatedReplica other : others) {
            if (!members.haveMajority(voters::containsKey)
                    && (forced || !other.hearsLeader())
                    && other.log.members().has(candidate.self)
                    && !candidate.log.isBehind(other.log)) {
                voters.put(other.self, other);
            }
        }
        if (members.haveMajority(voters::containsKey)) {
            long term = 1
                    + voters.values().stream()
                            .mapToLong(voter -> voter.log.term)
                            .max()
                            .orElseThrow();
            voters.values().forEach(voter -> voter.follow(term, null));
            if (candidate.groups.running(candidate.group).stream().anyMatch(other -> other.leader != null)) {
                candidate.process.trace().reached(LogPath.TWO_LEADERS);
            }
            candidate.lead();
        }
    }
}
