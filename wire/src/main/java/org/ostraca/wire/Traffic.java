package org.ostraca.wire;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.ostraca.base.memory.MemoryTree;

/** What a port's connections share: their counters, and the memory for large requests and for unsent replies. */
record Traffic(LongAdder bytesIn, LongAdder bytesOut, Allowance requests, Allowance replies) {
    /** A large reply is written in pieces, whose departures show that the client is still reading. */
    private static final int PIECE_BYTES = 128 * 1024;

    Traffic(MemoryTree memory) {
        this(
                new LongAdder(),
                new LongAdder(),
                new Allowance(memory.clientRequests()),
                new Allowance(memory.clientReplies()));
    }

    /** Counts a reply at once, on any thread, and returns what sends it from the channel's loop. */
    Runnable take(Channel channel, ByteBuf reply) {
        bytesOut.add(reply.readableBytes());
        if (reply.readableBytes() <= Allowance.FREE_BYTES) {
            return () -> channel.writeAndFlush(reply, channel.voidPromise());
        }
        Allowance.Share share = replies.charge(channel, reply.capacity());
        return () -> sendInPieces(channel, reply, share);
    }

    private static void sendInPieces(Channel channel, ByteBuf reply, Allowance.Share share) {
        while (reply.readableBytes() > PIECE_BYTES) {
            channel.write(reply.readRetainedSlice(PIECE_BYTES)).addListener(sent -> share.moved());
        }
        channel.writeAndFlush(reply)
                .addListener(sent -> share.release())
                .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
    }

    void evictStill(Duration patience) {
        requests.evictStill(patience);
        replies.evictStill(patience);
    }
}
