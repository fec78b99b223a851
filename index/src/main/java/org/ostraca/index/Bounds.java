package org.ostraca.index;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.ostraca.base.value.ValueKey;

/**
 * The keys of one field that can match.
 *
 * @param intervals ascending, disjoint and not empty
 * @param exact whether, arrays aside, every value in them does match
 * @param isPoints whether each interval is one value
 */
record Bounds(List<Interval> intervals, boolean exact, boolean isPoints) {
    static final Bounds ALL = new Bounds(List.of(Interval.ALL), false);

    Bounds(List<Interval> intervals, boolean exact) {
        this(intervals, exact, allPoints(intervals));
    }

    /** The values are ascending and distinct. There may be millions, so each becomes an interval only when it is read. */
    static Bounds ofValues(List<ValueKey> values) {
        List<Interval> points = new AbstractList<>() {
            @Override
            public Interval get(int index) {
                return Interval.point(values.get(index));
            }

            @Override
            public int size() {
                return values.size();
            }
        };
        return new Bounds(points, true, true);
    }

    static Bounds of(Interval interval, boolean exact) {
        return new Bounds(interval.isEmpty() ? List.of() : List.of(interval), exact);
    }

    static Bounds union(List<Interval> intervals, boolean exact) {
        List<Interval> sorted = new ArrayList<>(intervals);
        sorted.sort(Comparator.comparing(Interval::low));
        List<Interval> merged = new ArrayList<>();
        for (Interval next : sorted) {
            Interval last = merged.isEmpty() ? null : merged.get(merged.size() - 1);
            if (last == null || last.high().compareTo(next.low()) <= 0) {
                merged.add(next);
            } else if (last.high().compareTo(next.high()) < 0) {
                merged.set(merged.size() - 1, new Interval(last.low(), next.high(), false));
            }
        }
        return new Bounds(merged, exact);
    }

    Bounds intersect(Bounds other) {
        List<Interval> shared = new ArrayList<>();
        int mine = 0;
        int theirs = 0;
        while (mine < intervals.size() && theirs < other.intervals.size()) {
            Interval a = intervals.get(mine);
            Interval b = other.intervals.get(theirs);
            boolean mineEndsFirst = a.high().compareTo(b.high()) <= 0;
            Interval overlap = new Interval(
                    a.low().compareTo(b.low()) >= 0 ? a.low() : b.low(), mineEndsFirst ? a.high() : b.high(), false);
            if (!overlap.isEmpty()) {
                shared.add(a.isPoint() ? a : b.isPoint() ? b : overlap);
            }
            if (mineEndsFirst) {
                mine++;
            } else {
                theirs++;
            }
        }
        return new Bounds(shared, exact && other.exact);
    }

    Bounds complement() {
        List<Interval> gaps = new ArrayList<>();
        Interval.Edge from = Interval.ALL.low();
        for (Interval interval : intervals) {
            gaps.add(new Interval(from, interval.low(), false));
            from = interval.high();
        }
        gaps.add(new Interval(from, Interval.ALL.high(), false));
        gaps.removeIf(Interval::isEmpty);
        return new Bounds(gaps, exact);
    }

    boolean contains(Bounds other) {
        return !complement().overlaps(other);
    }

    boolean overlaps(Bounds other) {
        return !intersect(other).intervals.isEmpty();
    }

    /** The position of the first interval that does not end below the value whose key starts at {@code at}. */
    int search(byte[] key, int at, boolean descending) {
        int low = 0;
        int high = intervals.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (intervals.get(middle).high().isBelow(key, at, descending)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private static boolean allPoints(List<Interval> intervals) {
        for (Interval interval : intervals) {
            if (!interval.isPoint()) {
                return false;
            }
        }
        return true;
    }
}
