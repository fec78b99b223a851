package org.ostraca.replication.lease;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The content of one log entry: a batch, or a part of a large one. Ratis gives every group a resident buffer as large
 * as its largest entry, so large batches are cut up rather than paid for by every idle group.
 *
 * <p>Stored big-endian: a format byte; term, sequence and ceiling as longs; the batch's length and this part's offset
 * in it as ints; then the part's bytes.
 */
public record Fragment(long term, long sequence, long ceiling, int batchBytes, int offset, ByteBuffer data) {
    public static final int MAX_DATA_BYTES = 1024 * 1024;

    private static final byte FORMAT = 1;
    public static final int HEADER_BYTES = 1 + 3 * Long.BYTES + 2 * Integer.BYTES;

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

    public static Fragment decode(ByteBuffer in, ByteBuffer data) {
        if (in.remaining() < HEADER_BYTES || in.get() != FORMAT) {
            throw new IllegalStateException("A log entry is damaged or was written by a newer version");
        }

        return new Fragment(in.getLong(), in.getLong(), in.getLong(), in.getInt(), in.getInt(), data);
    }

    /** What is stored before the data. */
    public ByteBuffer header() {
        return ByteBuffer.allocate(HEADER_BYTES)
                .put(FORMAT)
                .putLong(term)
                .putLong(sequence)
                .putLong(ceiling)
                .putInt(batchBytes)
                .putInt(offset)
                .flip();
    }

    boolean isLast() {
        return offset + data.remaining() == batchBytes;
    }
}
