package org.ostraca.storage.versioned;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.SkippingCursor.Range;

/**
 * Remembers, in memory, ranges that hold only deleted keys, so that scans jump over them. Otherwise each look at the
 * head of a queue would walk over every job that was ever taken from it.
 *
 * <p>A scan that had to walk a long stretch reads it once more while the writes are watched, and records it. A write
 * of a live key cuts that key out of its span before it can be read.
 */
final class DeadSpans {
    /** A stretch is worth recording if it took this many steps. */
    private static final int LONG_STRETCH_STEPS = 24;

    /** What a jump costs, compared with a step. */
    private static final int STEPS_PER_JUMP = 6;

    private static final int RECORDS_PER_GENERATION = 32;

    private final Engine engine;

    /**
     * The latest set, then two earlier states of it. A span that grows holds only from a later time, and a reader who
     * is a moment behind should not lose it altogether.
     */
    private volatile List<SpanSet> generations = List.of(SpanSet.EMPTY, SpanSet.EMPTY, SpanSet.EMPTY);

    /** The live keys of the latest batch, which the engine may not show yet. */
    private List<byte[]> arriving = List.of();

    /** While a stretch is being checked, the live keys that the check may have missed. */
    private @Nullable List<byte[]> watched;

    private long records;

    DeadSpans(Engine engine) {
        this.engine = engine;
    }

    /** To be called before the engine is given the keys. */
    synchronized void becomingLive(List<byte[]> keys) {
        arriving = keys;
        if (watched != null) {
            watched.addAll(keys);
        }
        List<SpanSet> sets = generations;
        generations = List.of(
                sets.get(0).without(keys),
                sets.get(1).without(keys),
                sets.get(2).without(keys));
    }

    synchronized void forgetAll() {
        generations = List.of(SpanSet.EMPTY, SpanSet.EMPTY, SpanSet.EMPTY);
        watched = null;
    }

    /** The newest versions in the range, less some deletions that hide nothing from a reader at the timestamp. */
    EngineCursor scan(byte[] from, byte[] to, boolean reverse, long timestamp) {
        List<SpanSet> sets = generations;
        SpanSet usable = sets.get(0);
        for (SpanSet set : sets) {
            if (!Timestamps.isAfter(set.since(), timestamp) && !set.spans().isEmpty()) {
                usable = set;
                break;
            }
        }
        return new Scout(new Range(from, to, reverse), usable, timestamp);
    }

    /** Records the dead stretch with which the range begins. One thread at a time does; others pass. */
    private void record(Range range) {
        List<byte[]> written;
        SpanSet known;
        synchronized (this) {
            if (watched != null) {
                return;
            }
            written = new ArrayList<>(arriving);
            watched = written;
            known = generations.get(0);
        }
        Span found = null;
        try {
            found = leadingStretch(range, known);
        } finally {
            publish(found, written);
        }
    }

    private @Nullable Span leadingStretch(Range range, SpanSet known) {
        Stretch stretch = new Stretch();
        try (EngineCursor cursor = new SkippingCursor(engine, range, known, Timestamps.LAST, stretch::add)) {
            while (cursor.next()) {
                byte[] key = cursor.key();
                if (!Versions.isDeletion(cursor.value())) {
                    return range.reverse()
                            ? stretch.between(Versions.justAfter(key), range.to())
                            : stretch.between(range.from(), key);
                }
                stretch.add(new Span(key, key, Versions.timestamp(cursor.value()), key, key));
            }
        }
        return stretch.between(range.from(), range.to());
    }

    @SuppressWarnings("ReferenceEquality") // Another list is another check, begun after a restore.
    private synchronized void publish(@Nullable Span found, List<byte[]> written) {
        if (watched != written) {
            return;
        }
        watched = null;
        if (found != null) {
            List<SpanSet> sets = generations;
            SpanSet latest = sets.get(0).with(found).without(written);
            generations = ++records % RECORDS_PER_GENERATION == 0
                    ? List.of(latest, sets.get(0), sets.get(1))
                    : List.of(latest, sets.get(1), sets.get(2));
        }
    }

    /** Sums up the deletions and spans that a check has passed. */
    private static final class Stretch {
        private @Nullable Span passed;

        void add(Span span) {
            passed = passed == null ? span : passed.join(span);
        }

        @Nullable
        Span between(byte[] from, byte[] to) {
            return passed == null ? null : new Span(from, to, passed.since(), passed.firstDead(), passed.lastDead());
        }
    }

    /** A scan that counts its steps between live keys. */
    private final class Scout implements EngineCursor {
        private Range range;
        private final EngineCursor source;
        private byte @Nullable [] lastLive;
        private int steps;

        Scout(Range range, SpanSet spans, long timestamp) {
            this.range = range;
            this.source = new SkippingCursor(engine, range, spans, timestamp, span -> steps += STEPS_PER_JUMP);
        }

        @Override
        public boolean next() {
            boolean more = source.next();
            if (more && Versions.isDeletion(source.value())) {
                steps++;
                return true;
            }
            if (steps >= LONG_STRETCH_STEPS) {
                record(afterLastLive());
            }
            steps = 0;
            lastLive = more ? source.key() : lastLive;
            return more;
        }

        @Override
        public boolean restart(byte[] from, byte[] to) {
            range = new Range(from, to, range.reverse());
            lastLive = null;
            steps = 0;
            return source.restart(from, to);
        }

        private Range afterLastLive() {
            if (lastLive == null) {
                return range;
            }
            return range.reverse()
                    ? new Range(range.from(), lastLive, true)
                    : new Range(Versions.justAfter(lastLive), range.to(), false);
        }

        @Override
        public byte[] key() {
            return source.key();
        }

        @Override
        public byte[] value() {
            return source.value();
        }

        @Override
        public void close() {
            source.close();
        }
    }
}
