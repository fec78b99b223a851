package org.ostraca.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** One whole message: a header of four little-endian ints (length, id, id replied to, operation) and its payload. */
record Frame(byte[] bytes) {
    static final int HEADER_BYTES = 16;

    static final int OP_REPLY = 1;
    static final int OP_QUERY = 2004;
    static final int OP_COMPRESSED = 2012;
    static final int OP_MSG = 2013;

    // The flags of OP_MSG.
    static final int CHECKSUM_PRESENT = 1;
    static final int MORE_TO_COME = 1 << 1;
    static final int EXHAUST_ALLOWED = 1 << 16;

    /** A receiver must understand every flag among these that is set. */
    static final int REQUIRED_FLAGS = 0xffff;

    int requestId() {
        return int32(4);
    }

    int operation() {
        return int32(12);
    }

    int int32(int at) {
        if (at > bytes.length - Integer.BYTES) {
            throw truncated();
        }
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(at);
    }

    /** The position after the zero byte that ends the text at {@code start}. */
    int afterText(int start, int limit) {
        for (int at = start; at < limit; at++) {
            if (bytes[at] == 0) {
                return at + 1;
            }
        }
        throw truncated();
    }

    String text(int start, int after) {
        return new String(bytes, start, after - start - 1, UTF_8);
    }

    static OstracaException truncated() {
        return ErrorCode.PROTOCOL_ERROR.error("The message is shorter than its parts say");
    }
}
