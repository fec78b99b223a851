package org.ostraca.shard.scan;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Picks documents at random by seeks. A draw halves the range of keys at random until one key is left. A key in a dense
 * region takes more halvings and is drawn less often, so it weighs more when the sample is chosen from the draws.
 */
final class SampleRows implements RowSource {
    private static final int DRAWS_PER_DOCUMENT = 2;
    private static final int SPARE_DRAWS = 4;

    /** A key that is this many times likelier than its due stands apart from the bulk, and uses up no draw. */
    private static final int OUTLIER_ODDS = 16;

    private static final int MAX_OUTLIERS = 64;

    private final ScanTarget target;
    private final List<Segment> segments;
    private final long size;
    private final ScanCounts counts;
    private final List<Draw> draws = new ArrayList<>();
    private @Nullable Range all;
    private @Nullable Iterator<Draw> chosen;
    private int outliers;

    /** The sample is the draws of the lowest rank. */
    private record Draw(byte[] key, double rank) {}

    /** The keys from one that exists to another. Its halves are found when a draw first needs them. */
    private static final class Range {
        final byte[] first;
        final byte[] last;

        @Nullable
        Range lower;

        @Nullable
        Range upper;

        boolean spent;

        Range(byte[] first, byte[] last) {
            this.first = first;
            this.last = last;
        }
    }

    SampleRows(ScanTarget target, long size, ScanCounts counts) {
        this.target = target;
        this.size = size;
        this.counts = counts;
        segments = target.documentSegments();
    }

    @Override
    public boolean isDone() {
        return chosen != null && !chosen.hasNext();
    }

    @Override
    public @Nullable Row poll() {
        if (chosen != null) {
            return new Row(chosen.next().key, new byte[0], null, 0);
        }
        if (all == null) {
            byte[] first = seek(null, false);
            all = first == null ? null : new Range(first, Objects.requireNonNullElse(seek(null, true), first));
        }
        if (all != null && !all.spent && draws.size() - outliers < size * DRAWS_PER_DOCUMENT + SPARE_DRAWS) {
            draw(all);
        } else {
            chosen = draws.stream()
                    .sorted(Comparator.comparingDouble(Draw::rank))
                    .limit(size)
                    .iterator();
        }
        return null;
    }

    private void draw(Range root) {
        Random random = target.env.random();
        Deque<Range> path = new ArrayDeque<>();
        Range range = root;
        double weight = 1;
        while (!Arrays.equals(range.first, range.last)) {
            path.push(range);
            boolean forced = isSpent(range.lower) || isSpent(range.upper);
            weight *= forced ? 1 : 2;
            range = half(range, forced ? isSpent(range.lower) : random.nextBoolean());
        }
        range.spent = true;
        path.forEach(outer -> outer.spent = isSpent(outer.lower) && isSpent(outer.upper));
        draws.add(new Draw(range.first, random.nextExponential() / weight));
        outliers += outliers < MAX_OUTLIERS && weight * OUTLIER_ODDS < target.documents() ? 1 : 0;
    }

    private static boolean isSpent(@Nullable Range range) {
        return range != null && range.spent;
    }

    /** A seek finds nothing only if the collection has gone meanwhile, which the caller checks. */
    private Range half(Range range, boolean upper) {
        int at = Arrays.mismatch(range.first, range.last);
        byte[] middle = Arrays.copyOf(range.last, at + 1);
        middle[at] = (byte) (((range.first[at] & 0xFF) + (range.last[at] & 0xFF) + 1) / 2);
        if (upper) {
            if (range.upper == null) {
                range.upper = new Range(Objects.requireNonNullElse(seek(middle, false), range.last), range.last);
            }
            return range.upper;
        }
        if (range.lower == null) {
            range.lower = new Range(range.first, Objects.requireNonNullElse(seek(middle, true), range.first));
        }
        return range.lower;
    }

    private byte @Nullable [] seek(byte @Nullable [] place, boolean reverse) {
        SegmentCursor cursor = new SegmentCursor(target.view, segments, reverse);
        if (place != null) {
            cursor.seek(place);
        }
        try {
            while (!cursor.isDone()) {
                if (cursor.step()) {
                    counts.keys++;
                    return cursor.key();
                }
            }
            return null;
        } finally {
            counts.seeks += cursor.seeks();
            cursor.pause();
        }
    }

    @Override
    public void pause() {}
}
