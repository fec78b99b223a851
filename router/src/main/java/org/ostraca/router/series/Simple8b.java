package org.ostraca.router.series;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the Simple-8b words of a compressed column. A word's low 4 bits select how many numbers it has, and of what
 * width. Selectors 7 and 8 have 4 more, for numbers whose trailing zeros are counted. All ones is a gap.
 */
final class Simple8b {
    private static final int[] WIDTHS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 60, 0};
    private static final int[] WIDTHS_OF_SEVEN = {7, 6, 7, 8, 9, 11, 14, 18, 28, 56, 0, 0, 0, 0, 0, 0};
    private static final int[] WIDTHS_OF_EIGHT = {8, 8, 9, 11, 14, 18, 28, 56, 9, 11, 14, 18, 28, 56, 0, 0};
    private static final int REPEAT = 15;
    private static final int REPEATS_PER_UNIT = 120;

    private ByteBuffer words = ByteBuffer.allocate(0);
    private long word;
    private int left;

    /** Zero while the last number is repeated. */
    private int width;

    private int countBits;
    private int zerosPerCount;
    private @Nullable BigInteger last = BigInteger.ZERO;

    /** Goes on in these words. */
    void feed(ByteBuffer more) {
        words = more;
    }

    /** A literal has come between two runs of words. */
    void restart() {
        last = BigInteger.ZERO;
    }

    boolean hasNext() {
        return left > 0 || words.hasRemaining();
    }

    /** The next difference, or null for a gap. */
    @Nullable
    BigInteger next() {
        if (left == 0) {
            load(words.getLong());
        }
        left--;
        if (width > 0) {
            long mask = (1L << width) - 1;
            long slot = word & mask;
            word >>>= width;
            int zeros = (int) (slot & ((1 << countBits) - 1)) * zerosPerCount;
            last = slot == mask
                    ? null
                    : unzigzag(BigInteger.valueOf(slot >>> countBits).shiftLeft(zeros));
        }
        return last;
    }

    private static BigInteger unzigzag(BigInteger number) {
        return number.testBit(0) ? number.shiftRight(1).not() : number.shiftRight(1);
    }

    private void load(long next) {
        int selector = (int) next & 0xF;
        int extension = (int) (next >>> 4) & 0xF;
        if (selector == REPEAT) {
            width = 0;
            left = (extension + 1) * REPEATS_PER_UNIT;
            return;
        }
        boolean extended = selector == 7 || selector == 8;
        width = !extended ? WIDTHS[selector] : selector == 7 ? WIDTHS_OF_SEVEN[extension] : WIDTHS_OF_EIGHT[extension];
        if (width == 0) {
            throw Buckets.damaged("a word has no valid selector");
        }
        int header = extended ? 8 : 4;
        countBits = !extended || extension == 0 ? 0 : extension < 8 || selector == 7 ? 4 : 5;
        zerosPerCount = selector == 7 ? 1 : 4;
        word = next >>> header;
        left = (Long.SIZE - header) / width;
    }
}
