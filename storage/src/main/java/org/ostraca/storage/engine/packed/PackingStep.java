package org.ostraca.storage.engine.packed;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** Works out how to pack the next few thousand loose entries of a region. It reads, and writes nothing. */
final class PackingStep {
    private static final int MAX_ROWS = 256;
    private static final int MAX_BYTES = 256 * 1024;

    /** Fewer at the end of a run wait for more. */
    private static final int MIN_ROWS = 32;

    /** A larger entry stays loose. */
    private static final int MAX_VALUE_BYTES = 32 * 1024;

    private static final int STEP_ROWS = 16 * MAX_ROWS;
    private static final int STEP_BYTES = 8 * MAX_BYTES;

    /** What becomes of the packs. */
    final EngineBatch batch = new EngineBatch();

    /** The loose entries that the batch makes needless. */
    final List<byte[]> absorbed = new ArrayList<>();

    /** Where the next step starts, or null at the end. */
    byte @Nullable [] next;

    private final Engine engine;
    private long rewrittenBytes;

    PackingStep(Engine engine, byte[] from, byte[] to) {
        this.engine = engine;
        List<Pack.Row> run = new ArrayList<>();
        long rows = 0;
        long bytes = 0;
        try (EngineCursor loose = engine.scan(Space.CURRENT, from, to, false)) {
            while (next == null && loose.next()) {
                byte[] key = loose.key();
                if (!run.isEmpty() && !isSameRun(key, run.get(0).key())) {
                    pack(run, true);
                    run.clear();
                }
                if (next != null) {
                    return;
                }
                boolean isFull = rows++ >= STEP_ROWS || bytes >= STEP_BYTES;
                // A step does not end where that would leave too few for a pack.
                if (isFull && (run.isEmpty() || run.size() >= MIN_ROWS)) {
                    next = key;
                } else if (loose.value().length <= MAX_VALUE_BYTES) {
                    run.add(new Pack.Row(key, loose.value()));
                }
                bytes += key.length + loose.value().length;
            }
        }
        pack(run, next == null);
    }

    private static boolean isSameRun(byte[] key, byte[] other) {
        int shared = key.length - Pack.TAIL_BYTES;
        return key.length == other.length && Arrays.equals(key, 0, shared, other, 0, shared);
    }

    /** The last entry of a run stays loose, since it is the one most often read alone. */
    private void pack(List<Pack.Row> all, boolean endsRun) {
        List<Pack.Row> rows =
                !all.isEmpty() && endsRun && all.get(all.size() - 1).value().length > 0
                        ? all.subList(0, all.size() - 1)
                        : all;
        int done = 0;
        while (done < rows.size()) {
            byte[] key = rows.get(done).key();
            if (rewrittenBytes > STEP_BYTES) {
                next = key;
                return;
            }
            byte[] end = PackKeys.after(Arrays.copyOf(key, key.length - Pack.TAIL_BYTES));
            try (EngineCursor packs = engine.scan(Space.CURRENT, PackKeys.of(key), PackKeys.of(end), false)) {
                List<Pack.Row> rest = rows.subList(done, rows.size());
                done += packs.next() ? mergeInto(packs.key(), packs.value(), rest) : append(rest);
            }
        }
    }

    /** Takes the rows up to the pack's last key, and returns how many those are. */
    private int mergeInto(byte[] packKey, byte[] stored, List<Pack.Row> rows) {
        byte[] lastKey = PackKeys.unmarked(packKey);
        Pack pack = new Pack(lastKey, stored);
        NavigableMap<byte[], byte[]> merged = new TreeMap<>(Arrays::compareUnsigned);
        IntStream.range(0, pack.size()).forEach(row -> merged.put(pack.key(row), pack.value(row)));
        List<Pack.Row> taken = rows.stream()
                .takeWhile(row -> Arrays.compareUnsigned(row.key(), lastKey) <= 0)
                .toList();
        for (Pack.Row row : taken) {
            merged.put(row.key(), row.value());
            absorbed.add(row.key());
        }
        batch.delete(Space.CURRENT, packKey);
        rewrittenBytes += stored.length;
        store(merged.entrySet().stream()
                .filter(entry -> entry.getValue().length > 0)
                .map(entry -> new Pack.Row(entry.getKey(), entry.getValue()))
                .toList());
        return taken.size();
    }

    /** For rows beyond all packs of their run. */
    private int append(List<Pack.Row> rows) {
        List<Pack.Row> live =
                rows.stream().filter(row -> row.value().length > 0).toList();
        boolean enough = live.size() >= MIN_ROWS;
        rows.stream().filter(row -> enough || row.value().length == 0).forEach(row -> absorbed.add(row.key()));
        if (enough) {
            store(live);
        }
        return rows.size();
    }

    /** In packs of about equal size. */
    private void store(List<Pack.Row> rows) {
        int packs = Math.max(1, (rows.size() + MAX_ROWS - 1) / MAX_ROWS);
        int each = (rows.size() + packs - 1) / packs;
        int from = 0;
        long bytes = 0;
        for (int i = 0; i < rows.size(); i++) {
            bytes += rows.get(i).value().length;
            if (i + 1 - from == each || bytes >= MAX_BYTES || i + 1 == rows.size()) {
                batch.put(Space.CURRENT, PackKeys.of(rows.get(i).key()), Pack.encode(rows.subList(from, i + 1)));
                from = i + 1;
                bytes = 0;
            }
        }
    }
}
