package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.index.KeyRange;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.query.filter.Clause;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.MeasurementKeys;

/** The measurements that a plan wants of a time series. It jumps over other series, other times, and the rest of a series that has given enough. */
final class SeriesRows implements RowSource {
    /** With more, the keys that exist lead the way. */
    private static final int MAX_SEGMENTS = 4_096;

    private final LocalCollection collection;
    private final AccessPlan.Branch branch;
    private final SegmentCursor cursor;
    private final ScanCounts counts;

    /** What the keys of the present series start with. */
    private byte[] series = {};

    private long matches;

    private final Jumps jumps;

    SeriesRows(ScanTarget from, AccessPlan.Branch branch, ScanCounts counts) {
        this.branch = branch;
        this.counts = counts;
        collection = from.collection;
        cursor = new SegmentCursor(
                from.view, segments(from, branch.scan().ranges()), branch.scan().reverse());
        jumps = new Jumps(cursor);
    }

    private static List<Segment> segments(ScanTarget from, List<KeyRange> ranges) {
        List<Segment> whole = from.documentSegments();
        if (!ranges.isEmpty()
                && (from.scope.tokens().size() != whole.size() || (long) whole.size() * ranges.size() > MAX_SEGMENTS)) {
            return whole;
        }
        return whole.stream()
                .flatMap(token -> ranges.stream()
                        .map(range -> new Segment(
                                Keys.concat(token.from(), range.from()), Keys.concat(token.from(), range.to()))))
                .toList();
    }

    @Override
    public boolean isDone() {
        return cursor.isDone();
    }

    @Override
    public @Nullable Row poll() {
        long seeks = cursor.seeks();
        Row row = cursor.step() ? accept(cursor.key(), cursor.value()) : null;
        counts.seeks += cursor.seeks() - seeks;
        counts.returned += row == null ? 0 : 1;
        return row;
    }

    private @Nullable Row accept(byte[] key, byte[] value) {
        counts.keys++;
        if (jumps.passOver(key)) {
            return null;
        }
        if (!isOfSeries(key)) {
            series = Arrays.copyOf(key, MeasurementKeys.timeAt(key));
            matches = 0;
            Clause condition = branch.keyFilter();
            if (condition != null && !condition.matches(new RawDocument(value, 0), null)) {
                leaveSeries();
                return null;
            }
        }
        byte[] next = branch.scan().seek(key, collection.idAt(key, Keys.PREFIX_BYTES));
        if (next != null) {
            jumps.to(next);
            return null;
        }
        return new Row(key, value, null, 0);
    }

    private boolean isOfSeries(byte[] key) {
        return Arrays.equals(key, 0, MeasurementKeys.timeAt(key), series, 0, series.length);
    }

    @Override
    public void matched(Row row) {
        if (branch.wantedOfEach() > 0
                && isOfSeries(row.key)
                && namesItsSeries(row)
                && ++matches == branch.wantedOfEach()
                && !cursor.isDone()) {
            leaveSeries();
        }
    }

    /** One without the meta field shares its series with those that have a null, and a {@code distinct} wants one of them. */
    private boolean namesItsSeries(Row row) {
        String meta = requireNonNull(collection.measurements()).series().metaField();
        return meta == null || new RawDocument(row.value, 0).containsKey(meta);
    }

    private void leaveSeries() {
        jumps.to(branch.scan().reverse() ? series : Keys.afterPrefix(series));
    }

    @Override
    public void pause() {
        cursor.pause();
    }
}
