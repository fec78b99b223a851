package org.ostraca.storage.versioned;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.CacheMemory;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.KeyRange;

/**
 * Keeps the blocks of columns that scans have read. A block never changes: applying notes which of its keys were written
 * since, and a scan reads those from the engine. With too many of them it is dropped. Safe on any thread.
 */
final class ColumnCache {
    /** Each costs every write under its prefix a lookup. */
    private static final int MAX_COLUMNS = 16;

    /** Reading a key from the engine takes as long as about this many entries of a block. */
    private static final int ENTRIES_PER_STALE_KEY = 32;

    /** What a block may come to hold besides its arrays, for each of its stale keys and once for itself. */
    private static final int OVERHEAD_BYTES = 160;

    private static final int IDLE_SECONDS = 3_600;

    private final CacheMemory memory;

    /** Least recently scanned first. */
    private final Map<Column, Blocks> columns = new LinkedHashMap<>(MAX_COLUMNS, 0.75f, true);

    private long seconds;

    /** A block with the keys in its range that may have been written since, in order. */
    record Found(ColumnBlock block, List<byte[]> stale) {}

    private static final class Blocks {
        final byte[] prefix;
        final NavigableMap<byte[], Kept> byStart = new TreeMap<>(Arrays::compareUnsigned);

        /** For each block that is being read, the keys written meanwhile. */
        final Set<List<byte[]>> watches = Collections.newSetFromMap(new IdentityHashMap<>());

        long scannedAt;

        Blocks(byte[] prefix) {
            this.prefix = prefix;
        }

        boolean has(byte[] key) {
            return key.length >= prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length);
        }

        @Nullable
        Kept covering(byte[] key) {
            Map.Entry<byte[], Kept> floor = byStart.floorEntry(key);
            return floor != null && floor.getValue().block.covers(key) ? floor.getValue() : null;
        }

        void clear() {
            List.copyOf(byStart.values()).forEach(Kept::clear);
            watches.clear();
        }
    }

    private final class Kept implements CacheMemory.Cache {
        final Blocks owner;
        final ColumnBlock block;
        final NavigableSet<byte[]> stale = new TreeSet<>(Arrays::compareUnsigned);

        Kept(Blocks owner, ColumnBlock block) {
            this.owner = owner;
            this.block = block;
        }

        int maxStale() {
            return 1 + block.size() / ENTRIES_PER_STALE_KEY;
        }

        void written(byte[] key) {
            if (stale.add(key) && stale.size() > maxStale()) {
                clear();
            }
        }

        @Override
        public void clear() {
            synchronized (ColumnCache.this) {
                owner.byStart.remove(block.from, this);
                memory.release(this);
            }
        }
    }

    /** The keys of the latest batch, which the engine may not show yet. */
    private List<byte[]> arriving = List.of();

    ColumnCache(CacheMemory memory) {
        this.memory = memory;
    }

    /** The block in which the key lies, from memory if one there is no newer than the snapshot. */
    Found find(Snapshot snapshot, Column column, byte[] key, byte[] to) {
        List<byte[]> written;
        Blocks blocks;
        byte[] limit;
        synchronized (this) {
            blocks = columns.computeIfAbsent(column, absent -> new Blocks(column.prefix()));
            blocks.scannedAt = seconds;
            if (columns.size() > MAX_COLUMNS) {
                dropColumn(columns.keySet().iterator().next());
            }
            Kept kept = blocks.covering(key);
            if (kept != null && !Timestamps.isBefore(snapshot.timestamp(), kept.block.time)) {
                return new Found(kept.block, List.copyOf(kept.stale));
            }
            byte[] next = kept != null ? kept.block.to : blocks.byStart.higherKey(key);
            limit = next == null ? to : Versions.lower(next, to);
            written = arriving.stream().filter(blocks::has).collect(Collectors.toCollection(ArrayList::new));
            blocks.watches.add(written);
        }
        ColumnBlock block = null;
        List<byte[]> newer = new ArrayList<>();
        try {
            block = new ColumnBlock(snapshot, column, key, limit, newer::add);
            return new Found(block, block.leftOut);
        } finally {
            keep(blocks, block, written, newer);
        }
    }

    private synchronized void keep(
            Blocks blocks, @Nullable ColumnBlock block, List<byte[]> written, List<byte[]> newer) {
        if (!blocks.watches.remove(written) || block == null) {
            return;
        }
        Map.Entry<byte[], Kept> before = blocks.byStart.lowerEntry(block.to);
        if (before != null && Arrays.compareUnsigned(before.getValue().block.to, block.from) > 0) {
            return;
        }
        Kept kept = new Kept(blocks, block);
        while (!memory.tryReserve(kept, block.bytes() + (1L + kept.maxStale()) * OVERHEAD_BYTES)) {
            // A column that does not fit keeps its first blocks: giving them up for later ones would leave no scan any.
            Map.Entry<Column, Blocks> oldest = columns.entrySet().iterator().next();
            if (oldest.getValue().equals(blocks)) {
                return;
            }
            dropColumn(oldest.getKey());
        }
        blocks.byStart.put(block.from, kept);
        Stream.of(written, newer, block.leftOut)
                .flatMap(List::stream)
                .filter(block::covers)
                .forEach(kept::written);
    }

    private void dropColumn(Column column) {
        requireNonNull(columns.remove(column)).clear();
    }

    /** To be called before the engine is given new versions of the keys. */
    synchronized void changing(List<byte[]> keys) {
        arriving = keys;
        for (Blocks blocks : columns.values()) {
            for (byte[] key : keys) {
                if (blocks.has(key)) {
                    blocks.watches.forEach(watch -> watch.add(key));
                    Kept kept = blocks.covering(key);
                    if (kept != null) {
                        kept.written(key);
                    }
                }
            }
        }
    }

    /** To be called once the engine shows the new versions. */
    synchronized void changed() {
        arriving = List.of();
    }

    /** To be called after the engine has deleted the range. */
    synchronized void forget(KeyRange range) {
        columns.values().stream()
                .filter(blocks -> blocks.has(range.from())
                        || (Arrays.compareUnsigned(range.from(), blocks.prefix) < 0
                                && Arrays.compareUnsigned(blocks.prefix, range.to()) < 0))
                .forEach(Blocks::clear);
    }

    synchronized void forgetAll() {
        List.copyOf(columns.keySet()).forEach(this::dropColumn);
    }

    /** To be called once a second. */
    synchronized void age() {
        seconds++;
        columns.entrySet().stream()
                .filter(column -> seconds - column.getValue().scannedAt > IDLE_SECONDS)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::dropColumn);
    }
}
