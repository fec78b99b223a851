package org.ostraca.storage.engine.packed;

import java.util.Arrays;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** Packs lie under a mark and their last key. Each region is listed under another mark and its prefix. */
public final class PackKeys {
    private static final byte[] MARK = {-1, -1, -1, -1, 'p'};
    private static final byte[] REGIONS = {-1, -1, -1, -1, 'r'};

    private PackKeys() {}

    static byte[] of(byte[] key) {
        return KeyEncoding.concat(MARK, key);
    }

    static byte[] ofRegion(byte[] prefix) {
        return KeyEncoding.concat(REGIONS, prefix);
    }

    static byte[] prefixOf(byte[] regionKey) {
        return Arrays.copyOfRange(regionKey, REGIONS.length, regionKey.length);
    }

    /** The key that a pack's key stands for. Any other is returned as it is. */
    static byte[] unmarked(byte[] key) {
        return startsWith(key, MARK) ? Arrays.copyOfRange(key, MARK.length, key.length) : key;
    }

    static KeyRange of(KeyRange range) {
        return new KeyRange(Space.CURRENT, of(range.from()), of(range.to()));
    }

    /** The keys that a range of packs stands for. Any other range is returned as it is. */
    public static KeyRange behind(KeyRange range) {
        return startsWith(range.from(), MARK) && startsWith(range.to(), MARK)
                ? new KeyRange(Space.CURRENT, unmarked(range.from()), unmarked(range.to()))
                : range;
    }

    static boolean startsWith(byte[] key, byte[] prefix) {
        return key.length >= prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length);
    }

    /** The lowest key above all that start with the prefix. */
    static byte[] after(byte[] prefix) {
        int last = prefix.length - 1;
        while (prefix[last] == -1) {
            last--;
        }
        byte[] end = Arrays.copyOf(prefix, last + 1);
        end[last]++;
        return end;
    }

    /** Above all packs. */
    static byte[] end() {
        return after(MARK);
    }

    /** The end of a range, kept below the packs. */
    static byte[] clamped(byte[] to) {
        return Arrays.compareUnsigned(to, MARK) > 0 ? MARK : to;
    }
}
