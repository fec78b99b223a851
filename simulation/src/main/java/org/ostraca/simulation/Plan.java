package org.ostraca.simulation;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.ostraca.simulation.kernel.Chance;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.workload.Move;
import org.ostraca.simulation.workload.WorkloadKind;

/**
 * What a seed chooses before its run begins. Each run leaves out many faults and workloads, so that the others go deeper.
 *
 * @param pinned false if the number of replicas grows with the nodes
 * @param faults each with its rate, if it is brief
 * @param nemeses how many faults can be under way at once, beside the brief ones
 * @param faultPauseMillis the usual pause of each nemesis
 * @param stepSeed zero for the usual sizes of steps
 * @param pace multiplies the clients' pauses
 */
record Plan(
        int nodes,
        int routers,
        int shards,
        int replicas,
        boolean pinned,
        int zones,
        List<WorkloadKind> workloads,
        List<Move> moves,
        int movePauseMillis,
        Map<Fault, Double> faults,
        int nemeses,
        int faultPauseMillis,
        int seconds,
        double pace,
        int hasteMillis,
        int latencyMicros,
        int syncMicros,
        int entriesPerCheckpoint,
        int nodeGraceSeconds,
        long stepSeed,
        boolean littleMemory,
        boolean shortChangeLog) {
    static Plan choose(Chance chance) {
        Plan broad = broad(chance);
        return chance.oneIn(6) ? broad.aimedAtLeases() : broad;
    }

    /** A stale read takes two routers, a leader that is replaced again and again, and clients that share a document. */
    private Plan aimedAtLeases() {
        Map<Fault, Double> few = new EnumMap<>(faults);
        few.keySet().removeIf(fault -> !fault.isBrief() && fault != Fault.PAUSE);
        few.put(Fault.USURP, 0.0);
        return new Plan(
                Math.max(3, nodes),
                Math.max(2, routers),
                1,
                Math.max(3, replicas),
                pinned,
                zones,
                List.of(WorkloadKind.REGISTERS),
                List.of(),
                movePauseMillis,
                few,
                1,
                500,
                Math.min(30, seconds),
                pace,
                hasteMillis,
                latencyMicros,
                syncMicros,
                entriesPerCheckpoint,
                nodeGraceSeconds,
                stepSeed,
                littleMemory,
                shortChangeLog);
    }

    private static Plan broad(Chance chance) {
        Random random = chance.random();
        int replicas = chance.pick(List.of(1, 1, 2, 2, 3, 3, 3, 3, 3, 3, 3, 5));
        // Old versions go only under a leader that lasts for over a minute.
        boolean lasting = chance.oneIn(12);
        Map<Fault, Double> faults = new EnumMap<>(Fault.class);
        for (Fault fault : Fault.values()) {
            if (chance.oneIn(lasting ? 5 : 2)) {
                faults.put(
                        fault,
                        fault.isBrief()
                                ? chance.scale(1, 30)
                                        / (fault == Fault.STALL_THREAD || fault == Fault.LOSE_PROPOSAL
                                                ? 5_000.0
                                                : 1_000.0)
                                : 0);
            }
        }
        List<WorkloadKind> workloads = new ArrayList<>(List.of(WorkloadKind.values()));
        Collections.shuffle(workloads, random);
        List<WorkloadKind> chosen = List.copyOf(workloads.subList(0, 1 + random.nextInt(4)));
        return new Plan(
                Math.max(replicas, 2) + random.nextInt(3),
                1 + random.nextInt(3),
                1 + random.nextInt(3),
                replicas,
                !chance.oneIn(4),
                1 + random.nextInt(3),
                chosen,
                Stream.of(Move.values()).filter(move -> chance.oneIn(3)).toList(),
                (int) chance.scale(lasting ? 5_000 : 400, 8_000),
                faults,
                1 + random.nextInt(3),
                (int) chance.scale(lasting ? 10_000 : 500, lasting ? 30_000 : 8_000),
                lasting ? 100 : 10 + random.nextInt(20),
                lasting ? 0.5 : chance.scale(2, 20) / 100.0,
                (int) chance.scale(300, 5_000),
                (int) chance.scale(50, 5_000),
                (int) chance.scale(50, 10_000),
                (int) chance.scale(50, 10_000),
                (int) chance.scale(1, 30),
                chance.oneIn(2) ? random.nextLong() : 0,
                chance.oneIn(4),
                chance.oneIn(3) && !chosen.contains(WorkloadKind.MIRROR));
    }

    /** The same for each usual size throughout the run. Half of them stay as they are. */
    int stepSize(int usual) {
        if (stepSeed == 0) {
            return usual;
        }
        long mixed = new SplittableRandom(stepSeed + usual).nextLong();
        int halvings = (int) ((mixed >>> 1) % (Integer.SIZE - Integer.numberOfLeadingZeros(usual)));
        return (mixed & 1) == 0 ? usual : usual >> halvings;
    }
}
