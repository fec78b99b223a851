package org.ostraca.query.geo;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;

/** A square of cells in Z-order: a cell's number interleaves the bits of its column and its row. */
record PlaneGrid(double min, double max) implements Grid {
    private static final int BITS = 26;

    @Override
    public List<Long> cells(BsonValue value) {
        List<BsonValue> members = Position.members(value);
        if (members.isEmpty()) {
            return List.of();
        }
        return (Numbers.isNumber(members.get(0)) ? List.of(value) : members)
                .stream()
                        .filter(location -> !Position.members(location).isEmpty() || !isContainer(location))
                        .map(this::cell)
                        .toList();
    }

    private static boolean isContainer(BsonValue value) {
        return value.isArray() || value.isDocument();
    }

    private long cell(BsonValue location) {
        Geometry geometry = Position.isLegacy(location) ? Geometry.tryStored(location) : null;
        Position point = geometry == null ? null : geometry.position();
        if (point == null) {
            throw GridError.NOT_A_PAIR.error("A 2d index holds pairs of numbers, not " + Values.show(location));
        }
        if (Math.min(point.x(), point.y()) < min || Math.max(point.x(), point.y()) > max) {
            throw GridError.OUTSIDE_GRID.error("This 2d index holds coordinates from " + min + " to " + max);
        }
        return interleave(line(point.x()), line(point.y()));
    }

    @Override
    public @Nullable List<Run> runs(Region region) {
        if (region instanceof Near near && near.hasLegacyCenter()) {
            return near.ring() instanceof PlaneRegion ring ? runs(ring) : List.of(new Run(0, Long.MAX_VALUE));
        }
        if (!(region instanceof PlaneRegion box)) {
            return null;
        }
        long left = line(box.low().x());
        long right = line(box.high().x());
        long bottom = line(box.low().y());
        long top = line(box.high().y());
        // Squares of about a quarter of the box's longer side, so that there are at most 25.
        int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(Math.max(right - left, top - bottom)) - 2);
        List<Run> runs = new ArrayList<>();
        for (long x = left >> shift; x <= right >> shift; x++) {
            for (long y = bottom >> shift; y <= top >> shift; y++) {
                long first = interleave(x << shift, y << shift);
                runs.add(new Run(first, first + (1L << (2 * shift)) - 1));
            }
        }
        return runs;
    }

    /** The column or row of a coordinate, or the nearest one. */
    private long line(double coordinate) {
        long line = (long) ((coordinate - min) / (max - min) * (1L << BITS));
        return Math.max(0, Math.min((1L << BITS) - 1, line));
    }

    private static long interleave(long column, long row) {
        long cell = 0;
        for (int bit = BITS - 1; bit >= 0; bit--) {
            cell = (cell << 2) | (((column >> bit) & 1) << 1) | ((row >> bit) & 1);
        }
        return cell;
    }
}
