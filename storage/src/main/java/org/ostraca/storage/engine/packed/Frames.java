package org.ostraca.storage.engine.packed;

import java.io.ByteArrayOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Numbers in few bits. Each frame of 32 has a byte with their width, whose top bit says that they are differences from the
 * number before; their least, as a variable-length number; and how far each lies above that.
 */
final class Frames {
    private static final int SIZE = 32;
    private static final int DIFFERENCES = 0x80;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /** A reader may look so far beyond the last frame. */
    static final int PADDING_BYTES = Long.BYTES;

    /** A wider number could span more bytes than one read gives, and so takes all 64 bits. */
    private static final int MAX_PACKED_WIDTH = Long.SIZE - Byte.SIZE;

    private Frames() {}

    static void write(long[] numbers, int count, ByteArrayOutputStream out) {
        long[] differences = new long[SIZE];
        byte[] bits = new byte[SIZE * Long.BYTES + PADDING_BYTES];
        for (int from = 0; from < count; from += SIZE) {
            int size = Math.min(SIZE, count - from);
            // The first difference of all would be an outlier.
            long before = numbers[Math.max(0, from - 1)];
            if (from == 0) {
                writeNumber(before, out);
            }
            for (int i = 0; i < size; i++) {
                differences[i] = numbers[from + i] - (i == 0 ? before : numbers[from + i - 1]);
            }
            long[] plain = Arrays.copyOfRange(numbers, from, from + size);
            boolean differenced = widthOf(differences, size) < widthOf(plain, size);
            long[] chosen = differenced ? differences : plain;
            long least = leastOf(chosen, size);
            int width = widthOf(chosen, size);
            out.write(width | (differenced ? DIFFERENCES : 0));
            writeNumber(differenced ? least : least - before, out);
            Arrays.fill(bits, (byte) 0);
            for (int i = 0, bit = 0; i < size; i++, bit += width) {
                LONGS.set(bits, bit >>> 3, (long) LONGS.get(bits, bit >>> 3) | (chosen[i] - least) << (bit & 7));
            }
            out.write(bits, 0, (size * width + 7) >>> 3);
        }
    }

    private static long leastOf(long[] numbers, int size) {
        long least = numbers[0];
        for (int i = 1; i < size; i++) {
            least = Math.min(least, numbers[i]);
        }
        return least;
    }

    private static int widthOf(long[] numbers, int size) {
        long least = leastOf(numbers, size);
        long all = 0;
        for (int i = 0; i < size; i++) {
            all |= numbers[i] - least;
        }
        int width = Long.SIZE - Long.numberOfLeadingZeros(all);
        return width > MAX_PACKED_WIDTH ? Long.SIZE : width;
    }

    /** The buffer wraps a whole array. */
    @SuppressWarnings("ByteBufferBackingArray")
    static long[] read(ByteBuffer in, int count) {
        long[] numbers = new long[count];
        byte[] bytes = in.array();
        long before = count == 0 ? 0 : readNumber(in);
        for (int from = 0; from < count; from += SIZE) {
            int size = Math.min(SIZE, count - from);
            int head = Byte.toUnsignedInt(in.get());
            int width = head & ~DIFFERENCES;
            boolean differenced = head != width;
            long least = readNumber(in) + (differenced ? 0 : before);
            long mask = width == Long.SIZE ? -1 : (1L << width) - 1;
            int start = in.position();
            for (int i = 0, bit = 0; i < size; i++, bit += width) {
                long number = least + ((long) LONGS.get(bytes, start + (bit >>> 3)) >>> (bit & 7) & mask);
                before = differenced ? before + number : number;
                numbers[from + i] = before;
            }
            in.position(start + ((size * width + 7) >>> 3));
        }
        return numbers;
    }

    /** Seven bits to a byte, lowest first, with the sign as the lowest bit. */
    static void writeNumber(long number, ByteArrayOutputStream out) {
        long rest = number << 1 ^ number >> (Long.SIZE - 1);
        for (; rest >>> 7 != 0; rest >>>= 7) {
            out.write((int) rest | 0x80);
        }
        out.write((int) rest);
    }

    static long readNumber(ByteBuffer in) {
        long folded = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.get();
            folded |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return folded >>> 1 ^ -(folded & 1);
            }
        }
    }
}
