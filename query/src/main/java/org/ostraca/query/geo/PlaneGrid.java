package org.ostraca.query.geo;

import com.google.common.geometry.S2Cap;
import com.google.common.geometry.S2LatLng;
import com.google.common.geometry.S2LatLngRect;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;

/** A square of cells in Z-order: a cell's number interleaves the bits of its column and its row. */
record PlaneGrid(double min, double max) implements Grid {
    private static final int BITS = 26;
    private static final double DATE_LINE = 180;

    /** Widens a search on the sphere by more than any rounding. */
    private static final double MARGIN_RADIANS = 1e-7;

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
        Region shape = region instanceof Near near && near.hasLegacyCenter() ? near.ring() : region;
        if (shape instanceof SphereRegion sphere) {
            return sphere.bounds().stream().flatMap(cap -> runs(cap).stream()).toList();
        }
        return shape instanceof PlaneRegion box ? runs(box.low(), box.high()) : null;
    }

    /** On the sphere, coordinates are longitude and latitude. A cap that spans the date line lies at both ends. */
    private List<Run> runs(S2Cap cap) {
        S2LatLngRect box = cap.getRectBound().expanded(S2LatLng.fromRadians(MARGIN_RADIANS, MARGIN_RADIANS));
        Position low = new Position(box.lngLo().degrees(), box.latLo().degrees());
        Position high = new Position(box.lngHi().degrees(), box.latHi().degrees());
        if (!box.lng().isInverted()) {
            return runs(low, high);
        }
        List<Run> runs = runs(low, new Position(DATE_LINE, high.y()));
        runs.addAll(runs(new Position(-DATE_LINE, low.y()), high));
        return runs;
    }

    private List<Run> runs(Position low, Position high) {
        long left = line(low.x());
        long right = line(high.x());
        long bottom = line(low.y());
        long top = line(high.y());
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
