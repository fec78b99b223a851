package org.ostraca.storage.engine.packed;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** An engine that can pack. The one beneath must show each scan one moment, and keep empty values. */
public final class PackedEngine implements Engine {

    private static final byte[] NOTHING = {};

    final Engine inner;

    /** Held by whoever packs. */
    private final Object packing = new Object();

    private final Map<ByteBuffer, Backlog> backlogs = new HashMap<>();

    /** The end of each region, by its prefix. */
    private final NavigableMap<byte[], byte[]> regions = new ConcurrentSkipListMap<>(Arrays::compareUnsigned);

    /** Rises before and after each change of packs. */
    private final AtomicLong generation = new AtomicLong();

    /** Rises before and after each deletion of a range that has regions. */
    private final AtomicLong removals = new AtomicLong();

    /** The pack that was last read for a single key. Such reads tend to follow each other. */
    private volatile @Nullable Recent recent;

    /** While a step is worked out, the keys in regions that have been written. Null once the step is void. */
    private @Nullable Set<ByteBuffer> written;

    /** The prefix of the region that is being packed. */
    private byte @Nullable [] counted;

    /** What has been put into that region since its packing began. */
    private long arrivedBytes;

    private record Recent(long generation, Pack pack) {}

    public PackedEngine(Engine inner) {
        this.inner = inner;
        try {
            findRegions();
        } catch (RuntimeException e) {
            inner.close();
            throw e;
        }
    }

    private void findRegions() {
        regions.clear();
        byte[] list = PackKeys.ofRegion(NOTHING);
        try (EngineCursor listed = inner.scan(Space.CURRENT, list, PackKeys.after(list), false)) {
            while (listed.next()) {
                addRegion(PackKeys.prefixOf(listed.key()));
            }
        }
    }

    private void addRegion(byte[] prefix) {
        regions.put(prefix, PackKeys.after(prefix));
    }

    long generation() {
        return generation.get();
    }

    long removals() {
        return removals.get();
    }

    private boolean isInRegion(byte[] key) {
        byte[] prefix = regions.floorKey(key);
        return prefix != null && PackKeys.startsWith(key, prefix);
    }

    boolean hasRegionIn(byte[] from, byte[] to) {
        Map.Entry<byte[], byte[]> last = regions.lowerEntry(to);
        return last != null
                && Arrays.compareUnsigned(from, last.getValue()) < 0
                && Arrays.compareUnsigned(from, to) < 0;
    }

    /** The prefixes of the regions that may have keys in the range, as they are now. */
    List<byte[]> regionsIn(byte[] from, byte[] to) {
        return List.copyOf(regions.subMap(Objects.requireNonNullElse(regions.floorKey(from), from), to)
                .keySet());
    }

    private boolean isDeletion(byte[] key, byte[] looseValue) {
        return looseValue.length == 0 && isInRegion(key);
    }

    @Override
    public byte @Nullable [] get(Space space, byte[] key) {
        byte[] loose = inner.get(space, key);
        if (space != Space.CURRENT) {
            return loose;
        }
        return loose != null ? (isDeletion(key, loose) ? null : loose) : isInRegion(key) ? packed(key) : null;
    }

    private byte @Nullable [] packed(byte[] key) {
        long now = generation();
        Recent known = recent;
        Pack pack = known != null && known.generation == now && now % 2 == 0 ? known.pack : null;
        int row = pack == null ? 0 : pack.rank(key);
        if (pack == null || row == pack.size() || (row == 0 && !Arrays.equals(pack.key(0), key))) {
            try (EngineCursor packs = inner.scan(Space.CURRENT, PackKeys.of(key), PackKeys.end(), false)) {
                if (!packs.next()
                        || Arrays.compareUnsigned(Pack.firstKey(PackKeys.unmarked(packs.key()), packs.value()), key)
                                > 0) {
                    return null;
                }
                pack = new Pack(PackKeys.unmarked(packs.key()), packs.value());
            }
            recent = new Recent(now, pack);
            row = pack.rank(key);
        }
        return Arrays.equals(pack.key(row), key) ? pack.value(row) : null;
    }

    @Override
    public List<byte @Nullable []> prefetch(Space space, List<byte[]> keys) {
        List<byte @Nullable []> values = inner.prefetch(space, keys);
        return regions.isEmpty()
                ? values
                : values.stream()
                        .<byte @Nullable []>map(value -> value == null || value.length == 0 ? null : value)
                        .toList();
    }

    @Override
    public EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse) {
        return space == Space.CURRENT ? merged(from, to, reverse) : inner.scan(space, from, to, reverse);
    }

    /** A cursor takes its loose entries, its regions and its packs in turn, so no region may go in between. */
    private EngineCursor merged(byte[] from, byte[] to, boolean reverse) {
        MergedCursor cursor = new MergedCursor(this, from, to, reverse);
        if (cursor.hasItsRegions()) {
            return cursor;
        }
        cursor.close();
        synchronized (this) {
            return new MergedCursor(this, from, to, reverse);
        }
    }

    @Override
    public synchronized void write(EngineBatch batch) {
        if (regions.isEmpty()) {
            inner.write(batch);
            return;
        }
        EngineBatch adapted = new EngineBatch();
        List<EngineBatch.DeleteRange> ranges = new ArrayList<>(0);
        for (EngineBatch.Operation operation : batch.operations()) {
            adapted.add(operation.space() == Space.CURRENT ? adapt(operation, ranges) : operation);
        }
        if (ranges.isEmpty()) {
            inner.write(adapted);
            return;
        }
        ranges.forEach(range -> adapted.deleteRange(Space.CURRENT, PackKeys.of(range.key()), PackKeys.of(range.to()))
                .deleteRange(Space.CURRENT, PackKeys.ofRegion(range.key()), PackKeys.ofRegion(range.to())));
        changePacks(() -> {
            removals.incrementAndGet();
            try {
                inner.write(adapted);
                ranges.forEach(range -> regions.subMap(range.key(), range.to()).clear());
            } finally {
                removals.incrementAndGet();
            }
        });
    }

    /** A deleted range takes whole runs, and if it has a region's prefix then all of the region. */
    private EngineBatch.Operation adapt(EngineBatch.Operation operation, List<EngineBatch.DeleteRange> ranges) {
        if (operation instanceof EngineBatch.DeleteRange range) {
            if (hasRegionIn(range.key(), range.to())) {
                ranges.add(range);
            }
            return operation;
        }
        if (operation instanceof EngineBatch.Put put && counted != null && PackKeys.startsWith(put.key(), counted)) {
            arrivedBytes += put.key().length + put.valueBytes();
        }
        boolean deletes = operation instanceof EngineBatch.Delete;
        if ((written == null && !deletes) || !isInRegion(operation.key())) {
            return operation;
        }
        if (written != null) {
            written.add(ByteBuffer.wrap(operation.key()));
        }
        return deletes ? new EngineBatch.Put(Space.CURRENT, operation.key(), List.of()) : operation;
    }

    /** Voids the step that is being worked out. */
    private synchronized void changePacks(Runnable change) {
        written = null;
        generation.incrementAndGet();
        try {
            change.run();
        } finally {
            generation.incrementAndGet();
        }
    }

    @Override
    public boolean pack(byte[] prefix, boolean atOnce) {
        KeyRange loose = new KeyRange(Space.CURRENT, prefix, PackKeys.after(prefix));
        synchronized (packing) {
            long size = inner.sizeOf(loose).orElseThrow();
            Backlog backlog = backlogs.getOrDefault(ByteBuffer.wrap(prefix), Backlog.NONE);
            if (!atOnce && !backlog.isDue(size)) {
                backlogs.put(ByteBuffer.wrap(prefix), backlog.afterLook(size));
                return false;
            }
            countArrivals(prefix);
            packAll(loose);
            // Until then, scans would walk over all that was deleted.
            inner.reclaim(List.of(loose));
            long remaining = inner.sizeOf(loose).orElseThrow();
            backlogs.put(ByteBuffer.wrap(prefix), Backlog.afterPacking(remaining, countArrivals(null)));
            return true;
        }
    }

    /** Starts to count what is put into a region, or stops, and returns the count until now. */
    private synchronized long countArrivals(byte @Nullable [] prefix) {
        long bytes = arrivedBytes;
        counted = prefix;
        arrivedBytes = 0;
        return bytes;
    }

    private void packAll(KeyRange region) {
        byte[] from = region.from();
        while (from != null) {
            Set<ByteBuffer> meanwhile = begin(region.from());
            PackingStep step = new PackingStep(inner, from, region.to());
            from = commit(step, meanwhile) ? step.next : null;
        }
    }

    private synchronized Set<ByteBuffer> begin(byte[] prefix) {
        if (!regions.containsKey(prefix)) {
            changePacks(() -> {
                inner.write(new EngineBatch().put(Space.CURRENT, PackKeys.ofRegion(prefix), NOTHING));
                addRegion(prefix);
            });
        }
        written = new HashSet<>();
        return written;
    }

    /** What has been written since the step read it stays loose, and hides what the step has packed. */
    private synchronized boolean commit(PackingStep step, Set<ByteBuffer> meanwhile) {
        if (written == null) {
            return false;
        }
        written = null;
        step.absorbed.stream()
                .filter(key -> !meanwhile.contains(ByteBuffer.wrap(key)))
                .forEach(key -> step.batch.delete(Space.CURRENT, key));
        if (!step.batch.isEmpty()) {
            changePacks(() -> inner.write(step.batch));
        }
        return true;
    }

    @Override
    public void restore(Path directory) {
        changePacks(() -> {
            inner.restore(directory);
            findRegions();
        });
    }

    @Override
    public boolean reclaim(List<KeyRange> deleted) {
        return inner.reclaim(deleted.stream().flatMap(PackedEngine::withPacks).toList());
    }

    @Override
    public OptionalLong sizeOf(KeyRange range) {
        return OptionalLong.of(withPacks(range)
                .mapToLong(part -> inner.sizeOf(part).orElseThrow())
                .sum());
    }

    private static Stream<KeyRange> withPacks(KeyRange range) {
        return range.space() == Space.CURRENT ? Stream.of(range, PackKeys.of(range)) : Stream.of(range);
    }

    @Override
    public void checkpoint(Path directory) {
        inner.checkpoint(directory);
    }

    @Override
    public void tidy() {
        inner.tidy();
    }

    @Override
    public long obsoleteBytes(Path checkpoint) {
        return inner.obsoleteBytes(checkpoint);
    }

    @Override
    public @Nullable EngineException failure() {
        return inner.failure();
    }

    @Override
    public void scrub() {
        inner.scrub();
    }

    @Override
    public long diskBytes() {
        return inner.diskBytes();
    }

    @Override
    public void close() {
        inner.close();
    }
}
