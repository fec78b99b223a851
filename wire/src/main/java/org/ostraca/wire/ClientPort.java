package org.ostraca.wire;

import java.net.InetSocketAddress;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Where clients connect, and how much they may hold there.
 *
 * @param tls null for connections in clear
 * @param bufferBytes the memory for large requests, and as much again for replies that are not yet sent
 * @param patience how long a client may leave such memory lying while others wait for it
 */
public record ClientPort(
        InetSocketAddress address, @Nullable SSLContext tls, int maxConnections, long bufferBytes, Duration patience) {
    public static final int DEFAULT_MAX_CONNECTIONS = 10_000;

    private static final int SHARES_OF_HEAP = 8;

    public ClientPort(InetSocketAddress address, @Nullable SSLContext tls, int maxConnections) {
        this(address, tls, maxConnections, Runtime.getRuntime().maxMemory() / SHARES_OF_HEAP, Duration.ofSeconds(5));
    }

    public static ClientPort plain(InetSocketAddress address) {
        return new ClientPort(address, null, DEFAULT_MAX_CONNECTIONS);
    }

    /** For a client that reaches it at this {@code host:port}. */
    public String connectionString(String hostAndPort) {
        return "mongodb://" + hostAndPort + (tls == null ? "" : "/?tls=true");
    }
}
