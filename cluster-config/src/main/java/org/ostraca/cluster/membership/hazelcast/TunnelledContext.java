package org.ostraca.cluster.membership.hazelcast;

import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.instance.impl.DefaultNodeContext;
import com.hazelcast.instance.impl.Node;
import com.hazelcast.internal.networking.Channel;
import com.hazelcast.internal.networking.ChannelInitializer;
import com.hazelcast.internal.networking.Networking;
import com.hazelcast.internal.networking.nio.NioNetworking;
import com.hazelcast.internal.server.Server;
import com.hazelcast.internal.server.tcp.LocalAddressRegistry;
import com.hazelcast.internal.server.tcp.ServerSocketRegistry;
import com.hazelcast.internal.server.tcp.TcpServer;
import com.hazelcast.internal.server.tcp.TcpServerConnectionChannelErrorHandler;
import com.hazelcast.internal.server.tcp.TcpServerContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Hazelcast member that has no connections but {@link Tunnels}. The open edition refuses its settings for TLS and
 * security, and runs no socket interceptor, so this builds its server from internal classes.
 */
final class TunnelledContext extends DefaultNodeContext {
    private final Tunnels tunnels;
    private final InetSocketAddress bound;

    TunnelledContext(Tunnels tunnels, InetSocketAddress bound) {
        this.tunnels = tunnels;
        this.bound = bound;
    }

    @Override
    public Server createServer(Node node, ServerSocketRegistry sockets, LocalAddressRegistry addresses) {
        try {
            tunnels.listen(bound, sockets.iterator().next().getChannel().getLocalAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot listen on " + bound.getHostString() + ":" + bound.getPort() + ": " + e.getMessage(), e);
        }
        TcpServerContext context = new TcpServerContext(node, node.nodeEngine) {
            /** Hazelcast calls this before it reads from a socket, and closes the socket if it throws. */
            @Override
            public void interceptSocket(EndpointQualifier endpoint, Socket socket, boolean accepted)
                    throws IOException {
                if (accepted && !tunnels.comesFrom(socket.getRemoteSocketAddress())) {
                    throw new IOException("A connection that did not come through the membership port");
                }
                super.interceptSocket(endpoint, socket, accepted);
            }
        };
        Networking plain = new NioNetworking(new NioNetworking.Context()
                .loggingService(node.loggingService)
                .metricsRegistry(node.nodeEngine.getMetricsRegistry())
                .threadNamePrefix(node.hazelcastInstance.getName())
                .errorHandler(new TcpServerConnectionChannelErrorHandler(node.getLogger(TunnelledContext.class)))
                .inputThreadCount(1)
                .outputThreadCount(1)
                .concurrencyDetection(node.nodeEngine.getConcurrencyDetection()));
        return new TcpServer(
                node.getConfig(),
                context,
                sockets,
                addresses,
                node.nodeEngine.getMetricsRegistry(),
                new Redirected(plain, tunnels),
                node.getNodeExtension().createChannelInitializerFn(context));
    }

    private record Redirected(Networking plain, Tunnels tunnels) implements Networking {
        @Override
        public Channel register(ChannelInitializer initializer, SocketChannel socket, boolean calling)
                throws IOException {
            Channel channel = plain.register(initializer, socket, calling);
            return calling
                    ? (Channel) Proxy.newProxyInstance(
                            Channel.class.getClassLoader(),
                            new Class<?>[] {Channel.class},
                            new Outgoing(channel, tunnels))
                    : channel;
        }

        @Override
        public void restart() {
            plain.restart();
        }

        @Override
        public void shutdown() {
            plain.shutdown();
        }
    }

    /** A channel that connects through a tunnel. Hazelcast files its remote address as a name of the other member. */
    private static final class Outgoing implements InvocationHandler {
        private final Channel channel;
        private final Tunnels tunnels;
        private volatile @Nullable InetSocketAddress member;

        Outgoing(Channel channel, Tunnels tunnels) {
            this.channel = channel;
            this.tunnels = tunnels;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            return switch (method.getName()) {
                case "connect" -> {
                    connect((InetSocketAddress) arguments[0], (Integer) arguments[1]);
                    yield null;
                }
                case "remoteSocketAddress" -> member;
                default -> {
                    try {
                        yield method.invoke(channel, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                }
            };
        }

        private void connect(InetSocketAddress address, int timeoutMillis) throws IOException {
            member = address;
            try {
                tunnels.connect(channel, address, timeoutMillis);
            } catch (IOException | RuntimeException e) {
                channel.close();
                throw e;
            }
        }
    }
}
