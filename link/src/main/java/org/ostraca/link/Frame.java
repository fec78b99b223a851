package org.ostraca.link;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.ByteToMessageCodec;
import io.netty.handler.codec.CorruptedFrameException;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.util.List;
import org.bson.BsonDocument;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.time.HybridClock;

/** One message on a link's connection. */
record Frame(Kind kind, long call, BsonDocument body) {
    private static final byte VERSION = 1;
    private static final int HEADER_BYTES = 18;
    private static final int MAX_BYTES = 128 * 1024 * 1024;

    /** Sent by ordinal: add at the end. */
    enum Kind {
        REQUEST,
        REPLY,
        FAILURE,
        PING,

        /** Opens a connection, with the address that was dialled. It is sent back only by a process that has another. */
        ADDRESSEE
    }

    static void addCodec(ChannelPipeline pipeline, HybridClock clock) {
        // Frames that are written in one turn of the event loop leave in one system call.
        pipeline.addLast(new FlushConsolidationHandler(256, true), new Codec(clock));
    }

    private static final class Codec extends ByteToMessageCodec<Frame> {
        private static final List<Kind> KINDS = List.of(Kind.values());

        private final HybridClock clock;

        Codec(HybridClock clock) {
            super(Frame.class);
            this.clock = clock;
        }

        @Override
        protected void encode(ChannelHandlerContext context, Frame frame, ByteBuf out) {
            int start = out.writerIndex();
            out.writeInt(0).writeByte(VERSION).writeByte(KINDS.indexOf(frame.kind));
            out.writeLong(frame.call).writeLong(clock.latest());
            BsonOutput.write(frame.body, out);
            out.setInt(start, out.writerIndex() - start - Integer.BYTES);
        }

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
            if (in.readableBytes() <= Integer.BYTES) {
                return;
            }
            int length = in.getInt(in.readerIndex());
            if (length <= HEADER_BYTES
                    || length > MAX_BYTES
                    || in.getByte(in.readerIndex() + Integer.BYTES) != VERSION) {
                in.skipBytes(in.readableBytes());
                throw new CorruptedFrameException(
                        "This is the port between Ostraca's own processes, and the other side is not one of them");
            }
            if (in.readableBytes() < Integer.BYTES + length) {
                return;
            }
            Kind kind = KINDS.get(in.skipBytes(Integer.BYTES + 1).readByte());
            long call = in.readLong();
            clock.observe(in.readLong());
            out.add(new Frame(
                    kind, call, new RawDocument(ByteBufUtil.getBytes(in.readSlice(length - HEADER_BYTES)), 0)));
        }
    }
}
