package org.ostraca.simulation.client;

import io.netty.util.DefaultAttributeMap;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.network.Connection;
import org.ostraca.simulation.network.Machine;
import org.ostraca.simulation.network.Network;
import org.ostraca.simulation.workload.Driver;
import org.ostraca.simulation.workload.Session;
import org.ostraca.wire.ClientCommand;
import org.ostraca.wire.ClientConnection;
import org.ostraca.wire.CommandHandler;

/** The clients' machine, with its connections to all routers. */
public final class SimulatedDriver implements Driver {
    private static final long PATIENCE_MILLIS = 90_000;

    final SimulatedEnv process;
    final List<Connection> routers;

    private final long hasteMillis;
    private final double pace;
    private final Set<Integer> alsoExplained = new HashSet<>();

    /** The latest cluster time of a patient session, with which a new session starts. */
    long setUpAt;

    /**
     * @param hasteMillis how long a workload's step waits for a reply
     * @param pace multiplies the clients' pauses
     */
    public SimulatedDriver(Network network, Machine machine, List<Machine> routers, long hasteMillis, double pace) {
        process = machine.process();
        this.routers = routers.stream()
                .map(router -> new Connection(network, machine, process, router))
                .toList();
        this.hasteMillis = hasteMillis;
        this.pace = pace;
    }

    /** Makes a router answer this kind of driver. */
    public static void serve(Machine router, CommandHandler handler) {
        ClientConnection connection = new ClientConnection(
                1,
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 1),
                new DefaultAttributeMap(),
                new CompletableFuture<>(),
                null);
        router.listen(command -> handler.handle(
                        new ClientCommand(connection, command.getString("$db").getValue(), command.unpack(), false))
                .thenApply(RawDocument::of));
    }

    /** The run's faults or limits can cause this error too. */
    public void expect(ErrorCode code) {
        alsoExplained.add(code.code());
    }

    @Override
    public boolean explains(OstracaException error) {
        return Driver.super.explains(error) || alsoExplained.contains(error.code());
    }

    @Override
    public Env env() {
        return process;
    }

    @Override
    public Session hasty(boolean causal) {
        return new SimulatedSession(new Commands(this, hasteMillis, causal, false));
    }

    @Override
    public Session patient() {
        return new SimulatedSession(new Commands(this, PATIENCE_MILLIS, false, true));
    }

    @Override
    public void pause(int usualMillis) {
        process.sleep(1 + process.random().nextInt(1 + (int) (2 * usualMillis * pace)));
    }
}
