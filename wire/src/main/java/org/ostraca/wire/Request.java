package org.ostraca.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.error.ErrorCode;

/**
 * A decompressed message whose framing is sound, and what its replies take from it.
 *
 * @param flags those of OP_MSG; none for OP_QUERY
 */
record Request(Frame frame, int flags, @Nullable Compression compression) {
    /** The original operation, the original size and the compressor's id come before the compressed bytes. */
    private static final int COMPRESSED_START = Frame.HEADER_BYTES + 9;

    /** @throws OstracaException if the connection cannot be trusted any further */
    static Request open(Frame received) {
        if (received.int32(0) != received.bytes().length) {
            throw ErrorCode.PROTOCOL_ERROR.error("A message of " + received.int32(0) + " bytes is outside the limits, "
                    + Frame.HEADER_BYTES + " to " + BsonLimits.MAX_MESSAGE_BYTES);
        }
        if (received.operation() != Frame.OP_COMPRESSED) {
            return openPlain(received, null);
        }
        if (received.bytes().length <= COMPRESSED_START) {
            throw Frame.truncated();
        }
        Compression compression = Compression.byId(received.bytes()[COMPRESSED_START - 1]);
        return openPlain(decompress(received, compression), compression);
    }

    /** A way to answer a message that could not be opened. */
    static Request unopened(Frame received) {
        return new Request(received, 0, null);
    }

    private static Frame decompress(Frame frame, Compression compression) {
        int size = frame.int32(Frame.HEADER_BYTES + 4);
        if (size < 0 || size > BsonLimits.MAX_MESSAGE_BYTES - Frame.HEADER_BYTES) {
            throw ErrorCode.PROTOCOL_ERROR.error(
                    "A message cannot decompress to " + size + " bytes; the limit is " + BsonLimits.MAX_MESSAGE_BYTES);
        }
        byte[] plain = ByteBuffer.allocate(Frame.HEADER_BYTES + size)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Frame.HEADER_BYTES + size)
                .putInt(frame.requestId())
                .putInt(frame.int32(8))
                .putInt(frame.int32(Frame.HEADER_BYTES))
                .array();
        byte[] compressed = Arrays.copyOfRange(frame.bytes(), COMPRESSED_START, frame.bytes().length);
        compression.decompress(compressed, plain, Frame.HEADER_BYTES);
        return new Frame(plain);
    }

    private static Request openPlain(Frame frame, @Nullable Compression compression) {
        if (frame.operation() == Frame.OP_QUERY) {
            return new Request(frame, 0, compression);
        }
        if (frame.operation() != Frame.OP_MSG) {
            throw ErrorCode.PROTOCOL_ERROR.error(
                    "Operation " + frame.operation() + " is not supported; use a driver that sends OP_MSG");
        }
        Request request = new Request(frame, frame.int32(Frame.HEADER_BYTES), compression);
        int unknown = request.flags & Frame.REQUIRED_FLAGS & ~(Frame.CHECKSUM_PRESENT | Frame.MORE_TO_COME);
        if (unknown != 0) {
            throw ErrorCode.PROTOCOL_ERROR.error(
                    "The message requires unknown flags: 0x" + Integer.toHexString(unknown));
        }
        if (request.has(Frame.CHECKSUM_PRESENT)) {
            CRC32C checksum = new CRC32C();
            checksum.update(frame.bytes(), 0, request.sectionsEnd());
            if ((int) checksum.getValue() != frame.int32(request.sectionsEnd())) {
                throw ErrorCode.PROTOCOL_ERROR.error("The message does not match its checksum");
            }
        }
        return request;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean isLegacy() {
        return frame.operation() == Frame.OP_QUERY;
    }

    int sectionsEnd() {
        return frame.bytes().length - (has(Frame.CHECKSUM_PRESENT) ? Integer.BYTES : 0);
    }
}
