package org.ostraca.server.fault;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.harness.ProcessCluster;

/**
 * A proxy in front of each port between the processes. A process listens on one loopback address and advertises another,
 * where its proxies are. Bytes that meet a cut wait for it to heal, so they arrive late, as TCP's retransmissions do.
 */
public final class Network implements AutoCloseable {
    private final ProcessCluster cluster;
    private final ExecutorService threads = Executors.newCachedThreadPool(new DefaultThreadFactory("proxy", true));

    /** The listeners and connections, each with the processes whose death closes it. */
    private final Map<Closeable, List<Integer>> sockets = new ConcurrentHashMap<>();

    private Predicate<Flow> cut = flow -> false;
    private volatile ToLongFunction<Flow> delay = flow -> 0;
    private volatile @Nullable Trap trap;

    /** In the order of their ports. A router has only the first. */
    public enum Service {
        MEMBERSHIP,
        LINK,
        RAFT
    }

    /** One direction of a connection. It is outbound if its sender opened the connection. */
    public record Flow(int from, int to, Service service, boolean outbound) {}

    private record Trap(BiPredicate<Flow, String> wanted, CompletableFuture<Flow> sprung) {}

    public Network(ProcessCluster cluster) {
        this.cluster = cluster;
    }

    public static String boundHost(int process) {
        return "127.0.71." + (process + 1);
    }

    public static String advertisedHost(int process) {
        return "127.0.72." + (process + 1);
    }

    /** Holds back the bytes of connections that open from now on, by so many nanoseconds. */
    public void delay(ToLongFunction<Flow> nanos) {
        delay = nanos;
    }

    public synchronized void cut(Predicate<Flow> flows) {
        cut = flows;
        notifyAll();
    }

    public void heal() {
        trap = null;
        cut(flow -> false);
    }

    /** Cuts the links of the first process that sends the wanted bytes, which are given as Latin-1, before they pass. */
    CompletableFuture<Flow> trap(BiPredicate<Flow, String> wanted) {
        Trap set = new Trap(wanted, new CompletableFuture<>());
        trap = set;
        return set.sprung;
    }

    static String spareHost(int process) {
        return "127.0.73." + (process + 1);
    }

    public void plugIn(int process, String host) throws IOException {
        for (Service service :
                process < ProcessCluster.NODES ? List.of(Service.values()) : List.of(Service.MEMBERSHIP)) {
            ServerSocket listener =
                    new ServerSocket(cluster.memberPort(process) + service.ordinal(), 0, InetAddress.getByName(host));
            sockets.put(listener, List.of(process));
            whileOpen(
                    () -> {
                        while (true) {
                            Socket accepted = listener.accept();
                            whileOpen(() -> connect(accepted, process, service), accepted);
                        }
                    },
                    listener);
        }
    }

    /** Refuses connections as a dead process does, and loses the bytes that wait. */
    public void unplug(int process) {
        sockets.forEach((socket, processes) -> {
            if (processes.contains(process)) {
                close(socket);
            }
        });
    }

    private void connect(Socket accepted, int to, Service service) throws IOException, InterruptedException {
        try (Socket onward = new Socket(boundHost(to), accepted.getLocalPort())) {
            OptionalInt owner = SocketOwners.of(accepted, cluster.all());
            if (owner.isPresent()) {
                int from = owner.getAsInt();
                sockets.put(accepted, List.of(from, to));
                sockets.put(onward, List.of(from, to));
                whileOpen(() -> copy(onward, accepted, new Flow(to, from, service, false)), onward, accepted);
                copy(accepted, onward, new Flow(from, to, service, true));
            }
        }
    }

    private void copy(Socket source, Socket sink, Flow flow) throws IOException, InterruptedException {
        sink.setTcpNoDelay(true);
        long nanos = delay.applyAsLong(flow);
        try (OutputStream out = nanos == 0 ? sink.getOutputStream() : new DelayLine(sink.getOutputStream(), nanos)) {
            copy(source, out, flow);
        }
    }

    private void copy(Socket source, OutputStream sink, Flow flow) throws IOException, InterruptedException {
        byte[] buffer = new byte[16 * 1024];
        while (true) {
            int length = source.getInputStream().read(buffer);
            Trap set = trap;
            if (set != null
                    && length > 0
                    && set.wanted.test(flow, new String(buffer, 0, length, StandardCharsets.ISO_8859_1))) {
                spring(set, flow);
            }
            awaitPassage(flow);
            if (length < 0) {
                return;
            }
            sink.write(buffer, 0, length);
        }
    }

    private synchronized void spring(Trap set, Flow flow) {
        if (set.sprung.complete(flow)) {
            cut(other -> other.from == flow.from && other.service == Service.LINK);
        }
    }

    private synchronized void awaitPassage(Flow flow) throws InterruptedException {
        while (cut.test(flow)) {
            wait();
        }
    }

    private interface Task {
        void run() throws IOException, InterruptedException;
    }

    /** Closing the sockets is all that there is to do about a failure: the processes then see it too. */
    private void whileOpen(Task task, Closeable... used) {
        threads.submit(() -> {
            try {
                task.run();
                return null;
            } finally {
                Stream.of(used).forEach(this::close);
            }
        });
    }

    private void close(Closeable socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        sockets.keySet().forEach(this::close);
        threads.shutdownNow();
    }
}
