package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that turn one value into a similar one: the CRC-32C of the first, the length of the second and that of the
 * end which they share; then runs, each an offset, a length and its bytes. All else is as in the first, at the same offset.
 * So it is short if bytes changed in place anywhere, and at most one stretch grew or shrank.
 */
final class Patch {
    /** Below this, a patch saves less than it costs. */
    private static final int MIN_VALUE_BYTES = 256;

    private static final int HEAD_BYTES = 3 * Integer.BYTES;
    private static final int RUN_HEAD_BYTES = 2 * Integer.BYTES;
    private static final int STRIDE_BYTES = 16;

    private Patch() {}

    /** Null unless it is at most half as long as the target. Buffers are read from position to limit, and left as they are. */
    static byte @Nullable [] between(ByteBuffer base, ByteBuffer target) {
        if (base.remaining() < MIN_VALUE_BYTES || target.remaining() < MIN_VALUE_BYTES) {
            return null;
        }
        int shared = base.remaining() == target.remaining() ? 0 : sharedEnd(base, target);
        int end = target.remaining() - shared;
        int comparable = Math.min(end, base.remaining());
        List<int[]> runs = new ArrayList<>();
        int bytes = HEAD_BYTES;
        for (int at = 0; at < end; ) {
            int same = at < comparable ? part(base, at, comparable).mismatch(part(target, at, comparable)) : 0;
            int from = same < 0 ? comparable : at + same;
            at = from;
            while (at < end && !(at + STRIDE_BYTES <= comparable && areAlike(base, target, at))) {
                at = Math.min(end, at + STRIDE_BYTES);
            }
            runs.add(new int[] {from, at});
            bytes += RUN_HEAD_BYTES + at - from;
            if (bytes > target.remaining() / 2) {
                return null;
            }
        }
        ByteBuffer patch = ByteBuffer.allocate(bytes)
                .putInt(checksum(base))
                .putInt(target.remaining())
                .putInt(shared);
        runs.forEach(run -> patch.putInt(run[0]).putInt(run[1] - run[0]).put(part(target, run[0], run[1])));
        return patch.array();
    }

    private static boolean areAlike(ByteBuffer base, ByteBuffer target, int at) {
        int one = base.position() + at;
        int other = target.position() + at;
        return base.getLong(one) == target.getLong(other)
                && base.getLong(one + Long.BYTES) == target.getLong(other + Long.BYTES);
    }

    private static int sharedEnd(ByteBuffer base, ByteBuffer target) {
        int most = Math.min(base.remaining(), target.remaining());
        int shared = 0;
        while (shared + Long.BYTES <= most
                && base.getLong(base.limit() - shared - Long.BYTES)
                        == target.getLong(target.limit() - shared - Long.BYTES)) {
            shared += Long.BYTES;
        }
        return shared;
    }

    /** The target as a version with this timestamp, or null if the patch was made for another base. */
    static byte @Nullable [] apply(ByteBuffer patch, ByteBuffer base, long timestamp) {
        ByteBuffer in = patch.duplicate();
        if (in.getInt() != checksum(base)) {
            return null;
        }
        int length = in.getInt();
        int shared = in.getInt();
        byte[] version = new byte[length + Long.BYTES];
        base.get(base.position(), version, 0, Math.min(length - shared, base.remaining()));
        base.get(base.limit() - shared, version, length - shared, shared);
        while (in.hasRemaining()) {
            in.get(version, in.getInt(), in.getInt());
        }
        return ByteBuffer.wrap(version).putLong(length, timestamp).array();
    }

    private static ByteBuffer part(ByteBuffer value, int from, int to) {
        return value.slice(value.position() + from, to - from);
    }

    private static int checksum(ByteBuffer value) {
        CRC32C checksum = new CRC32C();
        checksum.update(value.duplicate());
        return (int) checksum.getValue();
    }
}
