package org.ostraca.wire;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.error.OstracaException;

/** Cuts one connection's bytes into messages. It gathers a large one only when there is memory for it. */
final class Inbox {
    /** The header, and in OP_COMPRESSED the original operation and size. */
    private static final int LEAD_BYTES = Frame.HEADER_BYTES + 2 * Integer.BYTES;

    /** A batch of tiny documents takes many times its size once it is parsed. */
    private static final int STATEMENT_BYTES = 128;

    private static final int SMALLEST_STATEMENT_BYTES = 16;

    private final IntFunction<@Nullable OstracaException> refusals;
    private final LongFunction<Allowance.Share> memory;
    private final Queue<ByteBuf> unread = new ArrayDeque<>();
    private final Frame lead = new Frame(new byte[LEAD_BYTES]);
    private int received;
    private boolean judged;
    private @Nullable OstracaException refusal;
    private Allowance.@Nullable Share share;
    private byte @Nullable [] bytes;

    /** One that is refused, or has an impossible length, is only a header. Whoever takes it releases it. */
    record Message(Frame frame, @Nullable OstracaException refusal, Allowance.@Nullable Share share) {
        void release() {
            if (share != null) {
                share.release();
            }
        }
    }

    /** The first function is given a message's size, and says why it is not wanted. */
    Inbox(IntFunction<@Nullable OstracaException> refusals, LongFunction<Allowance.Share> memory) {
        this.refusals = refusals;
        this.memory = memory;
    }

    void add(ByteBuf more) {
        unread.add(more);
    }

    boolean hasUnread() {
        return !unread.isEmpty();
    }

    boolean holdsMemory() {
        return share != null;
    }

    boolean awaitsMemory() {
        return share != null && !share.isGranted();
    }

    /** The next message, or null until more bytes or its memory have come. */
    @Nullable
    Message poll() {
        if (!fill(lead.bytes(), Frame.HEADER_BYTES)) {
            return null;
        }
        int length = lead.int32(0);
        if (length < Frame.HEADER_BYTES || length > BsonLimits.MAX_MESSAGE_BYTES) {
            return take();
        }
        if (!fill(lead.bytes(), Math.min(length, LEAD_BYTES))) {
            return null;
        }
        if (!judged) {
            judge(length);
        }
        if (awaitsMemory()) {
            return null;
        }
        if (bytes == null && refusal == null) {
            bytes = Arrays.copyOf(lead.bytes(), length);
        }
        return fill(bytes, length) ? take() : null;
    }

    private void judge(int length) {
        boolean compressed = lead.operation() == Frame.OP_COMPRESSED && length >= LEAD_BYTES;
        int unpacked = compressed
                ? Math.max(0, Math.min(lead.int32(LEAD_BYTES - Integer.BYTES), BsonLimits.MAX_MESSAGE_BYTES))
                : 0;
        int size = Math.max(length, unpacked);
        judged = true;
        refusal = refusals.apply(size);
        if (refusal == null && size > Allowance.FREE_BYTES) {
            long statements = Math.min(size / SMALLEST_STATEMENT_BYTES, BsonLimits.MAX_WRITE_BATCH_STATEMENTS);
            share = memory.apply(length + unpacked + statements * STATEMENT_BYTES);
        }
    }

    /** Takes in the message up to a position, and says whether it got there. Without a target the bytes are dropped. */
    private boolean fill(byte @Nullable [] target, int upTo) {
        while (received < upTo && !unread.isEmpty()) {
            ByteBuf next = unread.element();
            int count = Math.min(upTo - received, next.readableBytes());
            if (target == null) {
                next.skipBytes(count);
            } else {
                next.readBytes(target, received, count);
            }
            received += count;
            if (!next.isReadable()) {
                unread.remove().release();
            }
            if (share != null) {
                share.moved();
            }
        }
        return received >= upTo;
    }

    private Message take() {
        if (share != null) {
            share.arrived();
        }
        Message message = new Message(
                new Frame(bytes == null ? Arrays.copyOf(lead.bytes(), Frame.HEADER_BYTES) : bytes), refusal, share);
        received = 0;
        judged = false;
        refusal = null;
        share = null;
        bytes = null;
        return message;
    }

    /** Drops all that it holds. */
    void clear() {
        take().release();
        unread.forEach(ByteBuf::release);
        unread.clear();
    }
}
