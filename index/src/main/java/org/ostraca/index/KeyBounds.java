package org.ostraca.index;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;

/**
 * The keys that a scan wants. The first columns give ranges to read. In those, each key is checked against the other
 * columns, and one that fails says where the next that can pass would be.
 */
final class KeyBounds {
    /** Lists of values on several columns multiply. Past this many ranges, the keys that exist lead the way. */
    private static final int MAX_RANGES = 4096;

    private static final int MAX_SHOWN_INTERVALS = 1000;
    private static final byte[] NOTHING = {};

    private final List<KeyColumn> columns;
    private final List<KeyRange> ranges;

    /** The columns from here to {@link #checkedTo} are those that the ranges do not decide. */
    private final int checkedFrom;

    private final int checkedTo;

    KeyBounds(List<KeyColumn> columns) {
        this.columns = columns;
        int listed = 0;
        int bounded = 0;
        long count = 1;
        boolean afterPoints = true;
        boolean empty = false;
        for (int i = 0; i < columns.size(); i++) {
            KeyColumn column = columns.get(i);
            int size = column.bounds().intervals().size();
            if (afterPoints && listed == i && column.isBounded() && count * size <= MAX_RANGES) {
                listed++;
                count *= size;
                afterPoints = column.bounds().isPoints();
            }
            bounded = column.isBounded() ? i + 1 : bounded;
            empty |= size == 0;
        }
        checkedFrom = listed;
        checkedTo = bounded;
        ranges = new ArrayList<>((int) count);
        if (!empty) {
            addRanges(0, NOTHING);
        }
    }

    /** One range of columns that are not bounded themselves. */
    KeyBounds(List<KeyColumn> columns, KeyRange range) {
        this.columns = columns;
        ranges = List.of(range);
        checkedFrom = 0;
        checkedTo = 0;
    }

    private KeyBounds(KeyBounds whole) {
        columns = whole.columns;
        ranges = whole.ranges;
        checkedFrom = 0;
        checkedTo = whole.checkedTo;
    }

    /** The same, for a scan that also meets keys outside the ranges. */
    KeyBounds checkingAll() {
        return new KeyBounds(this);
    }

    private void addRanges(int position, byte[] prefix) {
        if (position == columns.size()) {
            ranges.add(KeyRange.ofKey(prefix));
            return;
        }
        KeyColumn column = columns.get(position);
        List<Interval> intervals = column.bounds().intervals();
        if (position >= checkedFrom) {
            Interval span = new Interval(
                    intervals.get(0).low(), intervals.get(intervals.size() - 1).high(), false);
            ranges.add(
                    column.isBounded() || position == 0
                            ? span.toRange(prefix, column.descending())
                            : new KeyRange(prefix, KeyRange.successor(prefix)));
            return;
        }
        for (int i = 0; i < intervals.size(); i++) {
            Interval interval = column.interval(i);
            if (column.bounds().isPoints()) {
                byte[] value = interval.low().prefix();
                addRanges(
                        position + 1,
                        KeyEncoding.concat(prefix, column.descending() ? KeyEncoding.invert(value) : value));
            } else {
                ranges.add(interval.toRange(prefix, column.descending()));
            }
        }
    }

    static int positionOf(FieldPath path, List<KeyColumn> columns) {
        for (int i = 0; i < columns.size(); i++) {
            if (path.equals(columns.get(i).path())) {
                return i;
            }
        }
        return -1;
    }

    List<KeyColumn> columns() {
        return columns;
    }

    List<KeyRange> ranges() {
        return ranges;
    }

    /** Whether the ranges hold keys that are not wanted. */
    boolean hasGaps() {
        return checkedFrom < checkedTo;
    }

    /** Where a column starts in a key that starts at {@code offset}. */
    int start(byte[] key, int offset, int column) {
        int at = offset;
        for (int i = 0; i < column; i++) {
            at = columns.get(i).end(key, at);
        }
        return at;
    }

    /** See {@link IndexScan#seek}. */
    byte @Nullable [] seek(byte[] key, int offset, boolean reverse) {
        if (!hasGaps()) {
            return null;
        }
        int at = start(key, offset, checkedFrom);
        for (int i = checkedFrom; i < checkedTo; i++) {
            KeyColumn column = columns.get(i);
            if (column.isBounded()) {
                List<Interval> intervals = column.bounds().intervals();
                int above = column.bounds().search(key, at, column.descending());
                if (above == intervals.size() || !intervals.get(above).low().isBelow(key, at, column.descending())) {
                    return nextWanted(Arrays.copyOf(key, at), column, above, reverse);
                }
            }
            at = column.end(key, at);
        }
        return null;
    }

    /** For a value that lies just below the interval at {@code above}. */
    private static byte[] nextWanted(byte[] prefix, KeyColumn column, int above, boolean reverse) {
        List<Interval> intervals = column.bounds().intervals();
        boolean rising = reverse == column.descending();
        if (rising ? above == intervals.size() : above == 0) {
            return past(prefix, reverse);
        }
        Interval.Edge edge =
                rising ? intervals.get(above).low() : intervals.get(above - 1).high();
        return edge.position(prefix, column.descending());
    }

    /** The place beyond all keys that start with the prefix. */
    static byte[] past(byte[] prefix, boolean reverse) {
        return reverse ? prefix : KeyRange.successor(prefix);
    }

    /** The columns of the key itself, without those of the locator. */
    List<KeyColumn> ownColumns() {
        return columns.stream().takeWhile(column -> column.width() == 0).toList();
    }

    /** Whether it wants a key that has no locator after it. */
    boolean contains(byte[] key) {
        KeyBounds own = ownColumns().size() == columns.size() ? this : new KeyBounds(ownColumns());
        return own.ranges.stream().anyMatch(range -> range.contains(key)) && own.seek(key, 0, false) == null;
    }

    /** For each column, its intervals as text. */
    BsonDocument describe() {
        BsonDocument description = new BsonDocument();
        boolean inLocator = false;
        for (KeyColumn column : columns) {
            inLocator |= column.width() > 0;
            if (inLocator && (column.width() > 0 || !column.isBounded())) {
                continue;
            }
            int size = column.bounds().intervals().size();
            BsonArray intervals = new BsonArray();
            for (int i = 0; i < Math.min(size, MAX_SHOWN_INTERVALS); i++) {
                intervals.add(new BsonString(column.interval(i).describe()));
            }
            if (size > MAX_SHOWN_INTERVALS) {
                intervals.add(new BsonString((size - MAX_SHOWN_INTERVALS) + " more"));
            }
            description.put(column.name(), intervals);
        }
        return description;
    }
}
