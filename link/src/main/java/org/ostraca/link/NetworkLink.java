package org.ostraca.link;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.time.HybridClock;

/** The link over TCP: one connection to each address, opened on first use and again after it breaks. */
public final class NetworkLink implements Link, AutoCloseable {
    private final EventLoopGroup loops;
    private final HybridClock clock;
    private final LongAdder created = new LongAdder();
    private final @Nullable SSLContext tls;
    private final Map<String, LinkConnection> connections = new ConcurrentHashMap<>();

    /** Looking up a host name blocks, so it stays off the event loops. */
    private final WorkerPool resolver = new WorkerPool(SystemEnv.INSTANCE, "resolver", 4);

    /** Without TLS, both ends take each other on trust. */
    public NetworkLink(EventLoopGroup loops, HybridClock clock, @Nullable SSLContext tls) {
        this.tls = tls;
        this.loops = loops;
        this.clock = clock;
    }

    @Override
    public <R extends Record> CompletableFuture<R> call(String address, String group, Request<R> request) {
        LinkConnection connection = connections.get(address);
        if (connection == null || connection.isBroken()) {
            connection =
                    connections.compute(address, (key, old) -> old != null && !old.isBroken() ? old : open(address));
        }
        return connection
                .call(MessageTypes.encode(group, request))
                .thenApply(reply -> MessageTypes.decodeReply(request, reply));
    }

    private LinkConnection open(String address) {
        created.increment();
        return LinkConnection.open(address, loops.next(), clock, tls, resolver);
    }

    @Override
    public Connections connections() {
        return new Connections(
                connections.keySet().stream()
                        .filter(address ->
                                !requireNonNull(connections.get(address)).isBroken())
                        .sorted()
                        .toList(),
                created.sum());
    }

    @Override
    public void close() {
        resolver.close();
        connections.values().forEach(LinkConnection::close);
    }
}
