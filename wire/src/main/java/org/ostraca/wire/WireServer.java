package org.ostraca.wire;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.IdentityCipherSuiteFilter;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslContext;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;

/** Listens for MongoDB clients. */
public final class WireServer implements AutoCloseable {
    /** How long a connection that will be refused has to send the message that the refusal answers. */
    private static final long REFUSED_SECONDS = 5;

    /** With this many of those waiting, the next is closed without a word. */
    private static final int MAX_REFUSED = 256;

    private final AtomicInteger accepted = new AtomicInteger();
    private final AtomicInteger refused = new AtomicInteger();
    private final Seats seats;
    private final ClientPort port;
    private final @Nullable SslContext tls;
    private final Traffic traffic;
    private final ScheduledFuture<?> evictions;
    private final ChannelGroup connections;
    private final Channel listener;

    private WireServer(EventLoopGroup loops, ClientPort port, MemoryTree memory, CommandHandler handler)
            throws BindException {
        this.port = port;
        seats = new Seats(port.maxConnections(), handler.requiresLogin());
        traffic = new Traffic(memory);
        PortTls given = port.tls();
        tls = given == null
                ? null
                : new JdkSslContext(
                        given.context(),
                        false,
                        null,
                        IdentityCipherSuiteFilter.INSTANCE,
                        null,
                        given.asksForCertificates() ? ClientAuth.OPTIONAL : ClientAuth.NONE,
                        null,
                        false);
        InetSocketAddress address = port.address();
        connections = new DefaultChannelGroup(loops.next(), true);
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel, handler);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            BindException failure = new BindException("Cannot listen on " + address.getHostString() + ":"
                    + address.getPort() + ": " + Objects.toString(bound.cause().getMessage(), "unknown host"));
            failure.initCause(bound.cause());
            throw failure;
        }
        listener = bound.channel();
        evictions = loops.scheduleWithFixedDelay(() -> traffic.evictStill(port.patience()), 1, 1, TimeUnit.SECONDS);
    }

    /** Starts listening, on a free port if the address has port 0. The loops use NIO, and remain the caller's. */
    public static WireServer bind(EventLoopGroup loops, ClientPort port, MemoryTree memory, CommandHandler handler)
            throws BindException {
        return new WireServer(loops, port, memory, handler);
    }

    private void accept(SocketChannel channel, CommandHandler handler) {
        connections.add(channel);
        // Past any TLS handler, which would first wait for the client to read its farewell.
        Seats.Seat seat = seats.take(channel.remoteAddress().getAddress(), () -> channel.eventLoop()
                .execute(() -> Optional.ofNullable(channel.pipeline().firstContext())
                        .ifPresent(ChannelHandlerContext::close)));
        ClientConnection connection = new ClientConnection(
                accepted.incrementAndGet(), channel.remoteAddress(), channel, new CompletableFuture<>(), seat);
        channel.closeFuture().addListener(closed -> connection.closed().complete(null));
        Doorway doorway = new Doorway(handler);
        if (seat != null) {
            channel.closeFuture().addListener(closed -> seat.leave());
        } else {
            doorway.refusal = handler.busy(ErrorCode.OPERATION_FAILED.error("The router has its limit of "
                    + port.maxConnections() + " connections: close some, or raise --max-connections"));
            long patience = refused.incrementAndGet() > MAX_REFUSED ? 0 : REFUSED_SECONDS;
            ScheduledFuture<?> closing =
                    channel.eventLoop().schedule(() -> channel.close(), patience, TimeUnit.SECONDS);
            channel.closeFuture().addListener(closed -> {
                refused.decrementAndGet();
                closing.cancel(false);
            });
        }
        if (tls != null) {
            channel.pipeline().addLast(new OptionalSslHandler(tls) {
                @Override
                protected @Nullable ChannelHandler newNonSslHandler(ChannelHandlerContext context) {
                    doorway.refusal = ErrorCode.PROTOCOL_ERROR.error(
                            "This router takes only TLS: add tls=true to the connection string");
                    return null;
                }
            });
        }
        channel.pipeline().addLast(new Conversation(channel, connection, doorway, traffic));
    }

    /** Stands before the handler, for a connection that may be told why it is not served. */
    private static final class Doorway implements CommandHandler {
        private final CommandHandler handler;
        private @Nullable OstracaException refusal;

        Doorway(CommandHandler handler) {
            this.handler = handler;
        }

        @Override
        public CompletableFuture<BsonDocument> handle(ClientCommand command) {
            return handler.handle(command);
        }

        @Override
        public @Nullable OstracaException refusal(ClientConnection connection, int messageBytes) {
            return refusal != null ? refusal : handler.refusal(connection, messageBytes);
        }
    }

    public int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    public @Nullable PortTls tls() {
        return port.tls();
    }

    public int openConnections() {
        return seats.taken();
    }

    public int maxConnections() {
        return port.maxConnections();
    }

    public long totalConnections() {
        return accepted.get();
    }

    /** The bytes of all messages received, compressed as they came. */
    public long bytesIn() {
        return traffic.bytesIn().sum();
    }

    public long bytesOut() {
        return traffic.bytesOut().sum();
    }

    /** Closes the port and every connection. Call it off the event loops, before they shut down. */
    @Override
    public void close() {
        evictions.cancel(false);
        listener.close().awaitUninterruptibly();
        connections.close().awaitUninterruptibly();
    }
}
