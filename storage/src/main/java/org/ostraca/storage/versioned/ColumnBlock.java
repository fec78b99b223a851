package org.ostraca.storage.versioned;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.SortedKeys;

/** The excerpts of all keys in a range, as of one time. */
final class ColumnBlock {
    private static final int MAX_ENTRIES = 2_048;

    /** Small enough for the collector to treat it as any other object. */
    private static final int MAX_BYTES = 192 * 1024;

    /** Bounds what a scan reads ahead when excerpts are small and values large. */
    private static final int MAX_READ_BYTES = 4 * 1024 * 1024;

    /** A larger excerpt is left out, and made anew for each scan. */
    private static final int MAX_EXCERPT_BYTES = 32 * 1024;

    /** The keys of such excerpts, in order. */
    final List<byte[]> leftOut = new ArrayList<>();

    final byte[] from;
    final byte[] to;
    final long time;
    final byte[] excerpts;

    private final byte[] prefix;

    /** Without the prefix. */
    private final byte[] keys;

    /** For each entry: where its key ends, where its excerpt starts, and the length of its value. */
    private final int[] entries;

    /** Reads from the start of the range, as far as a block goes, and tells of the keys that have newer versions. */
    ColumnBlock(Snapshot snapshot, Column column, byte[] from, byte[] limit, Consumer<byte[]> newer) {
        this.from = from;
        time = snapshot.timestamp();
        prefix = column.prefix();
        ByteArrayOutputStream allKeys = new ByteArrayOutputStream();
        ByteArrayOutputStream allExcerpts = new ByteArrayOutputStream();
        IntStream.Builder numbers = IntStream.builder();
        byte[] end = limit;
        long read = 0;
        try (EngineCursor cursor = snapshot.scanForColumn(from, limit, newer)) {
            for (int count = 0; cursor.next(); count++) {
                byte[] key = cursor.key();
                if (count == MAX_ENTRIES
                        || Math.max(allKeys.size(), allExcerpts.size()) > MAX_BYTES
                        || read > MAX_READ_BYTES) {
                    end = key;
                    break;
                }
                byte[] excerpt = column.excerpt(cursor.value());
                read += cursor.value().length;
                if (excerpt.length > MAX_EXCERPT_BYTES) {
                    leftOut.add(key);
                    continue;
                }
                allKeys.write(key, prefix.length, key.length - prefix.length);
                numbers.add(allKeys.size()).add(allExcerpts.size()).add(cursor.value().length - Long.BYTES);
                allExcerpts.writeBytes(excerpt);
            }
        }
        to = end;
        keys = allKeys.toByteArray();
        excerpts = allExcerpts.toByteArray();
        entries = numbers.build().toArray();
    }

    int size() {
        return entries.length / 3;
    }

    long bytes() {
        return (long) from.length + to.length + keys.length + excerpts.length + (long) entries.length * Integer.BYTES;
    }

    boolean covers(byte[] key) {
        return Arrays.compareUnsigned(from, key) <= 0 && Arrays.compareUnsigned(key, to) < 0;
    }

    private int keyStart(int entry) {
        return entry == 0 ? 0 : entries[3 * entry - 3];
    }

    byte[] key(int entry) {
        int length = entries[3 * entry] - keyStart(entry);
        byte[] key = Arrays.copyOf(prefix, prefix.length + length);
        System.arraycopy(keys, keyStart(entry), key, prefix.length, length);
        return key;
    }

    int offset(int entry) {
        return entries[3 * entry + 1];
    }

    int valueBytes(int entry) {
        return entries[3 * entry + 2];
    }

    /** How many entries lie below the key. */
    int rank(byte[] key) {
        return SortedKeys.rank(size(), this::key, key);
    }
}
