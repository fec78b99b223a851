package org.ostraca.simulation.network;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.simulation.kernel.Chance;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.kernel.SimulatedEnv;

/** One process's calls to one machine. As on a real link, all of them fail once the other side has been silent for a while. */
public final class Connection {
    private static final long PING_NANOS = 1_000_000_000;
    private static final int SILENT_PINGS = 5;

    private final Network network;
    private final Machine from;
    private final SimulatedEnv caller;
    private final Machine to;
    private final Set<CompletableFuture<RawDocument>> unanswered = new LinkedHashSet<>();
    private @Nullable SimulatedEnv callee;
    private boolean watching;

    public Connection(Network network, Machine from, SimulatedEnv caller, Machine to) {
        this.network = network;
        this.from = from;
        this.caller = caller;
        this.to = to;
        network.add(this);
    }

    /**
     * Fails with {@code HostNotFound} if the request was never sent, and with {@code HostUnreachable} if it may have arrived.
     *
     * @param repeatable whether it may arrive twice, as it does when its sender gave up on a first try that was only late
     */
    public CompletableFuture<RawDocument> call(RawDocument request, boolean repeatable) {
        CompletableFuture<RawDocument> reply = new CompletableFuture<>();
        boolean cut = network.isCut(from, to) || network.isCut(to, from);
        if (!caller.isAlive() || (callee == null && (cut || !to.isListening()))) {
            caller.after(
                    cut ? 2 * PING_NANOS : network.latency(),
                    () -> reply.completeExceptionally(ErrorCode.HOST_NOT_FOUND.error("Cannot reach " + to.name())));
            return reply;
        }
        SimulatedEnv receiver = requireNonNullElse(callee, to.process());
        callee = receiver;
        unanswered.add(reply);
        Chance chance = caller.chance();
        // A busy connection is no more likely to break, or the retries after one break would cause the next.
        boolean breaks = !receiver.isAlive() || (chance.oneIn(unanswered.size()) && chance.strikes(Fault.LOSE_MESSAGE));
        if (!breaks || chance.oneIn(2)) {
            send(receiver, request, network.latency(), reply);
        }
        if (breaks) {
            caller.after(network.latency(), this::breakOff);
        }
        if (repeatable && chance.strikes(Fault.DUPLICATE_MESSAGE)) {
            send(receiver, request, network.longDelay(), new CompletableFuture<>());
        }
        if (!watching) {
            watching = true;
            watch(0);
        }
        return reply;
    }

    private void send(SimulatedEnv receiver, RawDocument request, long nanos, CompletableFuture<RawDocument> reply) {
        network.stream(from, to, receiver, nanos, () -> {
            receiver.trace().message(from.name(), request);
            requireNonNull(to.listener())
                    .answer(request)
                    .thenAccept(answer -> {
                        if (receiver.isAlive()) {
                            network.stream(to, from, caller, network.latency(), () -> deliver(answer, reply));
                        }
                    })
                    .exceptionally(failure -> {
                        receiver.trace().anomaly("A request got no answer", failure);
                        return null;
                    });
        });
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Each call is its own future.
    private void deliver(RawDocument answer, CompletableFuture<RawDocument> reply) {
        if (unanswered.remove(reply)) {
            caller.trace().message(to.name(), answer);
            reply.complete(answer);
        }
    }

    private void watch(int silentPings) {
        caller.after(PING_NANOS, () -> {
            boolean dead = callee != null && !callee.isAlive();
            int silent = dead || !network.answers(from, to) ? silentPings + 1 : 0;
            // A machine that has lost power says nothing, and one that is up again resets the connection.
            if (silent >= SILENT_PINGS || (dead && to.process().isAlive())) {
                breakOff();
            }
            watching = !unanswered.isEmpty();
            if (watching) {
                watch(silent % SILENT_PINGS);
            }
        });
    }

    void resetIfCut() {
        if (network.isCut(from, to)) {
            caller.after(0, this::breakOff);
        }
    }

    private void breakOff() {
        List<CompletableFuture<RawDocument>> lost = List.copyOf(unanswered);
        unanswered.clear();
        callee = null;
        lost.forEach(reply ->
                reply.completeExceptionally(ErrorCode.HOST_UNREACHABLE.error("Lost the connection to " + to.name())));
    }
}
