package org.ostraca.cluster.membership.hazelcast;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes what one channel reads on to another of the same event loop, no faster than that one takes it. */
final class Relay extends ChannelInboundHandlerAdapter {
    /** What came in the same read as the end of the TLS handshake. */
    private final List<Object> early = new ArrayList<>();

    private @Nullable Channel target;

    /** The peer has a relay already. Either channel's end is the other's. */
    static void join(Channel peer, Channel near) {
        if (!peer.isActive() || !near.isActive()) {
            peer.close();
            near.close();
            return;
        }
        Relay outward = new Relay();
        near.pipeline().addLast(outward);
        outward.start(near, peer);
        peer.pipeline().get(Relay.class).start(peer, near);
    }

    private void start(Channel from, Channel to) {
        target = to;
        early.forEach(to::writeAndFlush);
        early.clear();
        from.closeFuture().addListener(closed -> to.writeAndFlush(Unpooled.EMPTY_BUFFER)
                .addListener(ChannelFutureListener.CLOSE));
        from.config().setAutoRead(true);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        if (target == null) {
            early.add(bytes);
        } else {
            target.writeAndFlush(bytes);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (target != null) {
            target.config().setAutoRead(context.channel().isWritable());
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        early.forEach(ReferenceCountUtil::release);
        early.clear();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}
