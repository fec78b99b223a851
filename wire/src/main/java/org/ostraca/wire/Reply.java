package org.ostraca.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.zip.CRC32C;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** An answer, which is sent the way its request came: as OP_REPLY or OP_MSG, checksummed or compressed. */
record Reply(Request request, int id, int responseTo, BsonDocument body, boolean moreToCome) {
    private static final int FIRST_BUFFER_BYTES = 2048;

    // The flags of OP_REPLY.
    private static final int QUERY_FAILURE = 1 << 1;
    private static final int AWAIT_CAPABLE = 1 << 3;

    static BsonDocument errorBody(Throwable failure) {
        OstracaException error = OstracaException.from(failure);
        BsonDocument body = new BsonDocument("ok", new BsonDouble(0));
        body.putAll(error.toDocument());
        // A driver that queries this way would otherwise take the error for a result.
        return error.is(ProtocolCode.LEGACY_QUERY) ? body.append("$err", new BsonString(error.getMessage())) : body;
    }

    ByteBuf encode(ByteBufAllocator allocator) {
        ByteBuf out = allocator.ioBuffer(FIRST_BUFFER_BYTES);
        try {
            writePlain(out);
            if (request.compression() != null) {
                compress(out, request.compression());
            }
            return out.retain();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            out.release();
        }
    }

    private int operation() {
        return request.isLegacy() ? Frame.OP_REPLY : Frame.OP_MSG;
    }

    private void writeHeader(ByteBuf out, int operation) {
        out.writeIntLE(0).writeIntLE(id).writeIntLE(responseTo).writeIntLE(operation);
    }

    private void writePlain(ByteBuf out) {
        writeHeader(out, operation());
        if (request.isLegacy()) {
            // No cursor, starting from 0, one document.
            out.writeIntLE(body.containsKey("$err") ? QUERY_FAILURE : AWAIT_CAPABLE);
            out.writeLongLE(0).writeIntLE(0).writeIntLE(1);
        } else {
            out.writeIntLE((request.flags() & Frame.CHECKSUM_PRESENT) | (moreToCome ? Frame.MORE_TO_COME : 0));
            out.writeByte(0);
        }
        BsonOutput.write(body, out);
        boolean checksummed = request.has(Frame.CHECKSUM_PRESENT);
        int length = out.writerIndex() + (checksummed ? Integer.BYTES : 0);
        if (length > BsonLimits.MAX_MESSAGE_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error(
                    "The reply of " + length + " bytes is above the limit of " + BsonLimits.MAX_MESSAGE_BYTES);
        }
        out.setIntLE(0, length);
        if (checksummed) {
            CRC32C checksum = new CRC32C();
            checksum.update(out.nioBuffer());
            out.writeIntLE((int) checksum.getValue());
        }
    }

    private void compress(ByteBuf out, Compression compression) throws IOException {
        byte[] plain = ByteBufUtil.getBytes(out, Frame.HEADER_BYTES, out.writerIndex() - Frame.HEADER_BYTES);
        writeHeader(out.clear(), Frame.OP_COMPRESSED);
        out.writeIntLE(operation()).writeIntLE(plain.length).writeByte(compression.id());
        out.writeBytes(compression.compress(plain));
        out.setIntLE(0, out.writerIndex());
    }
}
