package org.ostraca.simulation.network;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.simulation.kernel.SimulatedEnv;

/** An address, and the process that runs there now or ran there last. */
public final class Machine {
    private final String name;
    private SimulatedEnv process;
    private @Nullable Listener listener;

    /** What answers on a machine's port. */
    public interface Listener {
        CompletableFuture<RawDocument> answer(RawDocument request);
    }

    public Machine(SimulatedEnv first) {
        name = first.name();
        process = first;
    }

    public String name() {
        return name;
    }

    public SimulatedEnv process() {
        return process;
    }

    public void boot(SimulatedEnv next) {
        process = next;
        listener = null;
    }

    public void listen(Listener port) {
        listener = port;
    }

    /** Null while connections are refused. */
    @Nullable
    Listener listener() {
        return process.isAlive() ? listener : null;
    }

    public boolean isListening() {
        return listener() != null;
    }
}
