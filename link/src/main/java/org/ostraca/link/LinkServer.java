package org.ostraca.link;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryContext;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts links from other processes and hands their requests to a handler. */
public final class LinkServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LinkServer.class);

    /** A request below this size may be what ends a transaction, and with it the wait of the large ones. */
    private static final int SMALL_BYTES = 16 * 1024;

    private final MemoryTree memory;
    private final ChannelGroup channels;

    /**
     * Binds the address, or throws the {@link java.net.BindException} that says why not.
     *
     * @param advertised the address that others dial. A host's name can come to lead to another node, as when
     *     containers restart, so a connection that was meant for any other address is refused
     */
    public LinkServer(
            EventLoopGroup loops,
            InetSocketAddress address,
            String advertised,
            HybridClock clock,
            @Nullable SSLContext tls,
            MessageTypes types,
            MemoryTree memory,
            RequestHandler handler) {
        this.memory = memory;
        channels = new DefaultChannelGroup(loops.next(), true);
        channels.add(new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channels.add(channel);
                        if (tls != null) {
                            channel.pipeline().addLast(LinkTls.handler(tls, false));
                        }
                        Frame.addCodec(channel.pipeline(), clock);
                        channel.pipeline().addLast(new AddresseeCheck(advertised), new Responder(types, handler));
                    }
                })
                .bind(address)
                .syncUninterruptibly()
                .channel());
    }

    @Override
    public void close() {
        channels.close().awaitUninterruptibly();
    }

    /** Leaves the pipeline once the caller has named this node, and otherwise drops all that it sends. */
    private static final class AddresseeCheck extends SimpleChannelInboundHandler<Frame> {
        private final BsonString own;

        AddresseeCheck(String advertised) {
            super(Frame.class);
            own = new BsonString(advertised);
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, Frame frame) {
            if (frame.kind() == Frame.Kind.ADDRESSEE && own.equals(frame.body().get("address"))) {
                context.pipeline().remove(this);
            } else {
                context.writeAndFlush(new Frame(Frame.Kind.ADDRESSEE, 0, new BsonDocument("address", own)));
            }
        }
    }

    private final class Responder extends SimpleChannelInboundHandler<Frame> {
        private final MessageTypes types;
        private final RequestHandler handler;

        Responder(MessageTypes types, RequestHandler handler) {
            super(Frame.class);
            this.types = types;
            this.handler = handler;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, Frame frame) {
            if (frame.kind() == Frame.Kind.PING) {
                context.writeAndFlush(frame);
                return;
            }
            long call = frame.call();
            Futures.attempt(() -> admit(RawDocument.of(frame.body()))).whenComplete((reply, failure) -> {
                if (failure == null) {
                    send(context, new Frame(Frame.Kind.REPLY, call, reply), reply.byteLength());
                } else {
                    send(
                            context,
                            new Frame(
                                    Frame.Kind.FAILURE,
                                    call,
                                    OstracaException.from(failure).toDocument()),
                            0);
                }
            });
        }

        /** A reply that cannot be written closes the link, or its caller would wait forever. */
        private void send(ChannelHandlerContext context, Frame reply, int bytes) {
            if (bytes <= SMALL_BYTES) {
                context.writeAndFlush(reply, context.voidPromise());
                return;
            }
            memory.linkReplies().add(bytes);
            context.writeAndFlush(reply)
                    .addListener(sent -> memory.linkReplies().add(-bytes))
                    .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }

        /** It refuses rather than stop reading, since the link also carries what others are waiting for. */
        private CompletableFuture<RawDocument> admit(RawDocument body) {
            int bytes = body.byteLength();
            if (bytes <= SMALL_BYTES) {
                return types.answer(body, handler);
            }
            MemoryContext requests = memory.linkRequests();
            if (requests.isSpent()) {
                throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("The node has no memory for more requests");
            }
            requests.add(bytes);
            return Futures.attempt(() -> types.answer(body, handler))
                    .whenComplete((reply, failure) -> requests.add(-bytes));
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            LOG.info("Closing the link from {}: {}", context.channel().remoteAddress(), cause.toString());
            context.close();
        }
    }
}
