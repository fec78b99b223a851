package org.ostraca.replication.ratis;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;

/**
 * The content of one log entry: a batch, or a part of a large one. Ratis gives every group a resident buffer as large
 * as its largest entry, so large batches are cut up rather than paid for by every idle group.
 *
 * <p>Stored big-endian: a format byte; term, sequence and ceiling as longs; the batch's length and this part's offset
 * in it as ints; then the part's bytes.
 */
record Fragment(long term, long sequence, long ceiling, int batchBytes, int offset, ByteBuffer data) {
    static final int MAX_DATA_BYTES = 1024 * 1024;

    private static final byte FORMAT = 1;
    private static final int HEADER_BYTES = 1 + 3 * Long.BYTES + 2 * Integer.BYTES;

    /** At least one fragment, even for an empty batch. */
    static List<Fragment> split(long term, long sequence, long ceiling, byte[] batch) {
        List<Fragment> fragments = new ArrayList<>(1);
        int offset = 0;
        do {
            int length = Math.min(MAX_DATA_BYTES, batch.length - offset);
            ByteBuffer data = ByteBuffer.wrap(batch, offset, length).slice();
            fragments.add(new Fragment(term, sequence, ceiling, batch.length, offset, data));
            offset += length;
        } while (offset < batch.length);
        return fragments;
    }

    static Fragment decode(ByteString entry) {
        ByteBuffer in = entry.substring(0, Math.min(HEADER_BYTES, entry.size())).asReadOnlyByteBuffer();
        if (in.remaining() < HEADER_BYTES || in.get() != FORMAT) {
            throw new IllegalStateException("A log entry is damaged or was written by a newer version");
        }
        ByteBuffer data = entry.substring(HEADER_BYTES).asReadOnlyByteBuffer();
        return new Fragment(in.getLong(), in.getLong(), in.getLong(), in.getInt(), in.getInt(), data);
    }

    /** The result shares the data, which its leader can then apply without a copy. */
    ByteString encode() {
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES)
                .put(FORMAT)
                .putLong(term)
                .putLong(sequence)
                .putLong(ceiling)
                .putInt(batchBytes)
                .putInt(offset)
                .flip();
        return UnsafeByteOperations.unsafeWrap(header).concat(UnsafeByteOperations.unsafeWrap(data));
    }

    boolean isLast() {
        return offset + data.remaining() == batchBytes;
    }
}
