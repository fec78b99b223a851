package org.ostraca.cluster.membership.hazelcast;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.Deadline;
import org.ostraca.link.LinkTls;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries all of Hazelcast's connections. It owns the membership port, and joins a connection to Hazelcast only once the
 * other end has shown the cluster key. Hazelcast's own sockets are on loopback, with this process at both ends.
 */
final class Tunnels implements AutoCloseable {
    static final InetSocketAddress ANY_LOOPBACK_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private static final Logger LOG = LoggerFactory.getLogger(Tunnels.class);
    private static final long WARNING_INTERVAL_MILLIS = 10_000;

    private final EventLoopGroup loop =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("membership"), NioIoHandler.newFactory());
    private final Set<SocketAddress> innerEnds = ConcurrentHashMap.newKeySet();
    private final @Nullable SSLContext tls;
    private volatile @Nullable Channel listener;
    private @Nullable Deadline sinceWarning;

    /** Without {@code tls}, everybody is let in. */
    Tunnels(@Nullable SSLContext tls) {
        this.tls = tls;
    }

    /** Takes other members' connections at {@code outer}, for the Hazelcast that listens at {@code inner}. */
    void listen(InetSocketAddress outer, SocketAddress inner) throws IOException {
        ChannelFuture binding = new ServerBootstrap()
                .group(loop)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel peer) {
                        authenticate(peer, false).addListener(shown -> {
                            if (shown.isSuccess()) {
                                admit(peer, inner);
                            }
                        });
                    }
                })
                .bind(outer);
        await(binding);
        listener = binding.channel();
    }

    /** Whether a connection that Hazelcast has accepted from this address is one of these tunnels. */
    boolean comesFrom(SocketAddress address) {
        return innerEnds.contains(address);
    }

    private void admit(Channel peer, SocketAddress inner) {
        Channel near = new NioSocketChannel();
        loop.register(near);
        near.bind(ANY_LOOPBACK_PORT).addListener(bound -> {
            SocketAddress end = near.localAddress();
            if (bound.isSuccess()) {
                innerEnds.add(end);
                near.closeFuture().addListener(closed -> innerEnds.remove(end));
                near.connect(inner).addListener(connected -> Relay.join(peer, near));
            } else {
                near.close();
                peer.close();
            }
        });
    }

    /** Connects a socket of Hazelcast's to another member. It blocks. */
    void connect(com.hazelcast.internal.networking.Channel socket, InetSocketAddress member, int timeoutMillis)
            throws IOException {
        ChannelFuture connecting = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, timeoutMillis)
                .option(ChannelOption.AUTO_READ, false)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(member);
        await(connecting);
        Channel peer = connecting.channel();
        try (ServerSocketChannel once = ServerSocketChannel.open().bind(ANY_LOOPBACK_PORT)) {
            Future<Future<?>> begun = loop.submit(() -> authenticate(peer, true));
            await(begun);
            await(begun.getNow());
            socket.connect((InetSocketAddress) once.getLocalAddress(), timeoutMillis);
            SocketChannel accepted = once.accept();
            while (!accepted.getRemoteAddress().equals(socket.localSocketAddress())) {
                accepted.close();
                accepted = once.accept();
            }
            Channel near = new NioSocketChannel(accepted);
            // The listener can run after Hazelcast has begun to write, and what is read before it would be lost.
            near.config().setAutoRead(false);
            await(loop.register(near).addListener(registered -> Relay.join(peer, near)));
        } catch (IOException | RuntimeException e) {
            peer.close();
            throw e;
        }
    }

    /** Past the handshake, the peer is not read until it has been joined to a socket that is open. */
    private Future<?> authenticate(Channel peer, boolean calling) {
        peer.config().setAutoRead(false).setOption(ChannelOption.SO_KEEPALIVE, true);
        if (tls == null) {
            peer.pipeline().addLast(new Relay());
            return peer.newSucceededFuture();
        }
        SocketAddress address = peer.remoteAddress();
        SslHandler handler = LinkTls.handler(tls, calling);
        peer.pipeline().addLast(handler, new Relay());
        peer.read();
        return handler.handshakeFuture().addListener(shown -> {
            if (!shown.isSuccess()) {
                warn(address);
            }
        });
    }

    private void warn(SocketAddress stranger) {
        if (!loop.isShuttingDown()
                && (sinceWarning == null || sinceWarning.elapsedMillis() > WARNING_INTERVAL_MILLIS)) {
            sinceWarning = new Deadline(SystemEnv.INSTANCE, 0);
            LOG.warn("Ignoring the process at {}: it has not shown the same --cluster-key-file as this one", stranger);
        }
    }

    private static void await(Future<?> future) throws IOException {
        if (!future.awaitUninterruptibly().isSuccess()) {
            throw future.cause() instanceof IOException cause ? cause : new IOException(future.cause());
        }
    }

    @Override
    public void close() {
        Channel open = listener;
        if (open != null && open.isOpen()) {
            open.close().awaitUninterruptibly();
        }
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
