package org.ostraca.link;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;

/**
 * One outgoing connection and its unanswered calls, all kept on one event loop. Calls have no time limit of their
 * own. Instead a peer that owes answers is pinged, and given up when it stays silent.
 */
final class LinkConnection extends SimpleChannelInboundHandler<Frame> {
    private static final int CONNECT_MILLIS = 2_000;
    static final int SILENT_SECONDS = 5;

    private final String address;
    private final EventLoop loop;
    private final CompletableFuture<Channel> connected = new CompletableFuture<>();
    private final Map<Long, CompletableFuture<BsonDocument>> unanswered = new HashMap<>();
    private long lastCall;
    private int unansweredPings;
    private volatile boolean broken;

    private LinkConnection(String address, EventLoop loop) {
        super(Frame.class);
        this.address = address;
        this.loop = loop;
    }

    static LinkConnection open(
            String address, EventLoop loop, HybridClock clock, @Nullable SSLContext tls, WorkerPool resolver) {
        LinkConnection connection = new LinkConnection(address, loop);
        resolver.submit(() -> HostAndPort.parse(address).resolve())
                .thenAccept(resolved ->
                        connection.connect(resolved, clock, tls == null ? null : LinkTls.handler(tls, true)))
                .whenComplete((started, failure) -> connection.refuseIf(failure));
        return connection;
    }

    private void connect(InetSocketAddress resolved, HybridClock clock, @Nullable SslHandler tls) {
        ChannelFuture connecting = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new IdleStateHandler(1, 0, 0));
                        if (tls != null) {
                            channel.pipeline().addLast(tls);
                        }
                        Frame.addCodec(channel.pipeline(), clock);
                        channel.pipeline().addLast(LinkConnection.this);
                    }
                })
                .connect(resolved);
        connecting.addListener(outcome -> {
            refuseIf(outcome.cause());
            (tls == null ? connecting : tls.handshakeFuture()).addListener(secured -> {
                refuseIf(secured.cause());
                if (secured.isSuccess()) {
                    BsonDocument addressee = new BsonDocument("address", new BsonString(address));
                    connecting.channel().writeAndFlush(new Frame(Frame.Kind.ADDRESSEE, 0, addressee));
                }
                connected.complete(connecting.channel());
            });
        });
    }

    private void refuseIf(@Nullable Throwable failure) {
        if (failure != null) {
            broken = true;
            connected.completeExceptionally(unsent(String.valueOf(failure.getMessage())));
        }
    }

    boolean isBroken() {
        return broken;
    }

    CompletableFuture<BsonDocument> call(BsonDocument request) {
        return connected.thenCompose(channel -> {
            CompletableFuture<BsonDocument> reply = new CompletableFuture<>();
            if (loop.inEventLoop()) {
                send(channel, request, reply);
            } else {
                loop.execute(() -> send(channel, request, reply));
            }
            return reply;
        });
    }

    private void send(Channel channel, BsonDocument request, CompletableFuture<BsonDocument> reply) {
        if (broken) {
            reply.completeExceptionally(unsent("the connection closed"));
            return;
        }
        unanswered.put(++lastCall, reply);
        channel.writeAndFlush(new Frame(Frame.Kind.REQUEST, lastCall, request), channel.voidPromise());
    }

    private OstracaException unsent(String reason) {
        return ErrorCode.HOST_NOT_FOUND.error("Cannot reach the node at " + address + ": " + reason);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, Frame frame) {
        unansweredPings = 0;
        if (frame.kind() == Frame.Kind.ADDRESSEE) {
            // The next connection looks the host's name up again.
            breakOff(unsent("the node " + frame.body().getString("address").getValue() + " answers there"));
            context.close();
            return;
        }
        CompletableFuture<BsonDocument> reply = unanswered.remove(frame.call());
        if (reply == null) {
            return;
        }
        if (frame.kind() == Frame.Kind.REPLY) {
            reply.complete(frame.body());
        } else {
            reply.completeExceptionally(OstracaException.fromDocument(frame.body()));
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (!(event instanceof IdleStateEvent) || unanswered.isEmpty()) {
            return;
        }
        if (++unansweredPings >= SILENT_SECONDS) {
            context.close();
        } else {
            context.writeAndFlush(new Frame(Frame.Kind.PING, 0, RawDocument.EMPTY));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        breakOff(ErrorCode.HOST_UNREACHABLE.error("Lost the connection to the node at " + address));
    }

    private void breakOff(OstracaException cause) {
        broken = true;
        List<CompletableFuture<BsonDocument>> lost = List.copyOf(unanswered.values());
        unanswered.clear();
        lost.forEach(reply -> reply.completeExceptionally(cause));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    void close() {
        connected.thenAccept(Channel::close);
    }
}
