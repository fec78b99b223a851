package org.ostraca.cluster.placement;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tokens of a ranged key from {@code from} up to, but not including, {@code to}. Lists of them are ascending and disjoint. */
public record TokenRange(byte[] from, byte[] to) {
    public static final TokenRange ALL = new TokenRange(new byte[0], new byte[] {(byte) 0xFF});
    static final TokenRange NONE = new TokenRange(ALL.from, ALL.from);

    public boolean isEmpty() {
        return Arrays.compareUnsigned(from, to) >= 0;
    }

    public boolean contains(byte[] place) {
        return Arrays.compareUnsigned(from, place) <= 0 && Arrays.compareUnsigned(place, to) < 0;
    }

    public boolean contains(TokenRange other) {
        return Arrays.compareUnsigned(from, other.from) <= 0 && Arrays.compareUnsigned(other.to, to) <= 0;
    }

    /** Whether the place divides it into two ranges. */
    public boolean isCutBy(byte[] place) {
        return contains(place) && !Arrays.equals(from, place);
    }

    public TokenRange intersect(TokenRange other) {
        return new TokenRange(
                Arrays.compareUnsigned(from, other.from) < 0 ? other.from : from,
                Arrays.compareUnsigned(to, other.to) < 0 ? to : other.to);
    }

    public boolean overlaps(TokenRange other) {
        return !intersect(other).isEmpty();
    }

    /** The one of the ranges that has the place, if any does. */
    static @Nullable TokenRange find(List<TokenRange> ranges, byte[] place) {
        int at = lastStartingUpTo(ranges, TokenRange::from, place);
        return at >= 0 && ranges.get(at).contains(place) ? ranges.get(at) : null;
    }

    /** A position in a list that is in the order of its items' starts, or -1. */
    static <T> int lastStartingUpTo(List<T> items, Function<T, byte[]> start, byte[] place) {
        int low = 0;
        int high = items.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Arrays.compareUnsigned(start.apply(items.get(middle)), place) <= 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }

    /** Adds a range that lies above the others, as a part of the last if it touches that. */
    static void append(List<TokenRange> ranges, TokenRange next) {
        boolean continues = !ranges.isEmpty() && Arrays.equals(ranges.get(ranges.size() - 1).to, next.from);
        ranges.add(continues ? new TokenRange(ranges.remove(ranges.size() - 1).from, next.to) : next);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TokenRange that && Arrays.equals(from, that.from) && Arrays.equals(to, that.to);
    }

    @Override
    public int hashCode() {
        return 31 * Arrays.hashCode(from) + Arrays.hashCode(to);
    }

    @Override
    public String toString() {
        return HexFormat.of().formatHex(from) + ".." + HexFormat.of().formatHex(to);
    }
}
