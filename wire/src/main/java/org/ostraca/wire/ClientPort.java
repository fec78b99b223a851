package org.ostraca.wire;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Where clients connect, and how much they may hold there.
 *
 * @param tls null for connections in clear
 * @param patience how long a client may leave the memory of a large message lying while others wait for it
 */
public record ClientPort(
        InetSocketAddress address, @Nullable PortTls tls, int maxConnections, Duration patience) {
    public static final int DEFAULT_MAX_CONNECTIONS = 10_000;

    public ClientPort(InetSocketAddress address, @Nullable PortTls tls, int maxConnections) {
        this(address, tls, maxConnections, Duration.ofSeconds(5));
    }

    public static ClientPort plain(InetSocketAddress address) {
        return new ClientPort(address, null, DEFAULT_MAX_CONNECTIONS);
    }

    /** For a client that reaches it at this {@code host:port}. */
    public String connectionString(String hostAndPort) {
        return "mongodb://" + hostAndPort + (tls == null ? "" : "/?tls=true");
    }
}
