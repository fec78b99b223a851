package org.ostraca.simulation.network;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.ostraca.simulation.kernel.Chance;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.kernel.SimulatedEnv;

/** Carries messages between machines, in any order. What meets a cut is lost, or arrives once that has healed. */
public final class Network {
    private static final long MAX_DELAY_NANOS = 6_000_000_000L;
    private static final long RESEND_NANOS = 200_000_000;

    private final Chance chance;
    private final int latencyNanos;
    private final Map<String, Machine> machines = new LinkedHashMap<>();
    private final Map<String, Machine> assigned = new HashMap<>();
    private final List<BiPredicate<Machine, Machine>> cuts = new ArrayList<>();
    private final List<Connection> connections = new ArrayList<>();

    public Network(Chance chance, int latencyNanos) {
        this.chance = chance;
        this.latencyNanos = latencyNanos;
    }

    public Machine add(Machine machine) {
        machines.put(machine.name(), machine);
        return machine;
    }

    public Machine machine(String name) {
        return requireNonNull(machines.get(name));
    }

    /** A machine's first address is its name. */
    Machine at(String address) {
        return requireNonNull(assigned.getOrDefault(address, machines.get(address)));
    }

    public void assign(String address, Machine machine) {
        assigned.put(address, machine);
    }

    /** Stops the messages from the first of two machines to the second, where the test says so. Returns what heals that. */
    public Runnable cut(BiPredicate<Machine, Machine> between) {
        cuts.add(between);
        return () -> cuts.remove(between);
    }

    void add(Connection connection) {
        connections.add(connection);
    }

    /** Breaks the connections that are cut at once, as a firewall can. */
    public void resetCutConnections() {
        List.copyOf(connections).forEach(Connection::resetIfCut);
    }

    boolean isCut(Machine from, Machine to) {
        for (BiPredicate<Machine, Machine> cut : cuts) {
            if (!from.equals(to) && cut.test(from, to)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a question would get an answer now. */
    public boolean answers(Machine asking, Machine asked) {
        return asked.process().isAlive()
                && !asked.process().isPaused()
                && !isCut(asking, asked)
                && !isCut(asked, asking);
    }

    long latency() {
        return chance.strikes(Fault.DELAY_MESSAGE)
                ? longDelay()
                : latencyNanos / 2 + chance.random().nextInt(latencyNanos);
    }

    long longDelay() {
        return chance.scale(latencyNanos, MAX_DELAY_NANOS);
    }

    /** Sends a message that may be lost, or arrive twice. */
    public void post(Machine from, Machine to, Runnable arrival) {
        if (isCut(from, to) || chance.strikes(Fault.LOSE_MESSAGE)) {
            return;
        }
        to.process().after(latency(), arrival);
        if (chance.strikes(Fault.DUPLICATE_MESSAGE)) {
            to.process().after(longDelay(), arrival);
        }
    }

    /** Sends a message that outlasts cuts, for as long as the process that it is for lives. */
    void stream(Machine from, Machine to, SimulatedEnv receiver, long nanos, Runnable arrival) {
        receiver.after(nanos, () -> {
            if (isCut(from, to)) {
                stream(from, to, receiver, RESEND_NANOS + latency(), arrival);
            } else {
                arrival.run();
            }
        });
    }
}
