package org.ostraca.index;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.KeyDecoding;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.PathSet;

/**
 * A read of one index. Its methods take an entry's whole key, in which the index's own part starts at an offset. A
 * <i>place</i> is where to go on: the first key to read or, backwards, the key just above that.
 */
public final class IndexScan {
    static final int NO_COLUMN = -1;

    private final IndexMatch match;
    private final AvailableIndex index;
    private final KeyBounds bounds;
    private final boolean reverse;
    private final int distinctColumn;

    IndexScan(IndexMatch match, KeyBounds bounds, boolean reverse, int distinctColumn) {
        this.match = match;
        this.index = match.index();
        this.bounds = bounds;
        this.reverse = reverse;
        this.distinctColumn = distinctColumn;
    }

    /** The scan for find's {@code min}, which is inclusive, and {@code max}, which is not. */
    public static IndexScan between(AvailableIndex index, @Nullable BsonDocument min, @Nullable BsonDocument max) {
        boolean hasMin = min != null && !min.isEmpty();
        boolean hasMax = max != null && !max.isEmpty();
        if (hasMin && hasMax && !names(requireNonNull(min)).equals(names(requireNonNull(max)))) {
            throw IndexError.MIN_AND_MAX_DIFFER.error("min and max must name the same fields");
        }
        IndexSpec spec = index.spec();
        KeyRange all = Interval.ALL.toRange(new byte[0], spec.fields().get(0).descending());
        KeyRange range = new KeyRange(
                hasMin ? key(spec, requireNonNull(min)) : all.from(),
                hasMax ? key(spec, requireNonNull(max)) : all.to());
        if (hasMin && hasMax && Arrays.compareUnsigned(range.from(), range.to()) >= 0) {
            throw IndexError.MIN_NOT_BELOW_MAX.error("min must come before max in the index");
        }
        IndexMatch whole = index.match(new Conjunction(List.of())).get(0);
        return new IndexScan(whole, new KeyBounds(whole.scan().bounds.ownColumns(), range), false, NO_COLUMN);
    }

    private static byte[] key(IndexSpec index, BsonDocument values) {
        if (!index.isOrdered() || !names(values).equals(names(index.keyPattern()))) {
            throw IndexError.BOUNDS_DO_NOT_FIT_INDEX.error(
                    "min and max need an ordered index and a value for each of its fields, in its order");
        }
        byte[] key = {};
        for (KeyField field : index.fields()) {
            BsonValue value = requireNonNull(values.get(field.path().toString()));
            key = KeyEncoding.concat(key, field.directed(KeyEncoding.encode(value, index.collation())));
        }
        return key;
    }

    private static List<String> names(BsonDocument document) {
        return List.copyOf(document.keySet());
    }

    public AvailableIndex index() {
        return index;
    }

    /** Ascending and disjoint; none if nothing can match. */
    public List<KeyRange> ranges() {
        return bounds.ranges();
    }

    /** Whether to read from the end of the last range backwards. */
    public boolean reverse() {
        return reverse;
    }

    /** Whether it looks up one key of a unique index. */
    public boolean findsOne() {
        return match.findsOne();
    }

    /** Whether the ranges hold keys that {@link #seek} refuses. */
    public boolean hasGaps() {
        return bounds.hasGaps();
    }

    /** Null if the scan wants this key of its ranges. Otherwise the next place that can hold one that it wants. */
    public byte @Nullable [] seek(byte[] key, int offset) {
        return bounds.seek(key, offset, reverse);
    }

    /** Whether both come from one match, and so share no key. */
    public boolean isPartOf(IndexScan other) {
        return match.equals(other.match);
    }

    /** Whether it, with the other scans of its match, can find one document under several keys. */
    public boolean mayRepeat() {
        for (KeyColumn column : match.columns()) {
            if (column.multikey() && !column.hasOneValue()) {
                return true;
            }
        }
        return false;
    }

    /** Whether the index is known to have met arrays in a column. */
    public boolean isMultikey() {
        return bounds.columns().stream().anyMatch(KeyColumn::multikey);
    }

    /** Whether one match of each value is enough. */
    public boolean jumps() {
        return distinctColumn != NO_COLUMN;
    }

    /** Whether it jumps, and meets each value only once for each value that the filter lists. */
    public boolean jumpsDirectly() {
        return jumps()
                && bounds.columns().subList(0, distinctColumn).stream()
                        .allMatch(column -> column.bounds().isPoints());
    }

    /** For a scan that jumps, the place beyond the entries that share this one's value. */
    public byte[] pastValue(byte[] key, int offset) {
        return KeyBounds.past(Arrays.copyOf(key, bounds.start(key, offset, distinctColumn + 1)), reverse);
    }

    /** For a scan that jumps, whether the document has the key's value. A null or undefined key may stand for none. */
    public boolean hasValue(byte[] key, int offset, BsonDocument document) {
        KeyColumn column = bounds.columns().get(distinctColumn);
        byte tag = key[bounds.start(key, offset, distinctColumn)];
        int rank = (column.descending() ? ~tag : tag) & 0xFF;
        return (rank != BsonOrder.rankOf(BsonType.NULL) && rank != BsonOrder.rankOf(BsonType.UNDEFINED))
                || requireNonNull(column.path()).valuesIn(document).stream()
                        .anyMatch(value -> BsonOrder.rank(value) == rank);
    }

    /** For a scan that gives the order, makes {@link SortOrder#key} from an entry's key. */
    public UnaryOperator<byte[]> sortKeys(SortOrder sort, int offset) {
        int[] positions = sort.fields().stream()
                .mapToInt(field -> KeyBounds.positionOf(field.path(), bounds.columns()))
                .toArray();
        return key -> {
            byte[] whole = {};
            for (int i = 0; i < positions.length; i++) {
                KeyColumn column = bounds.columns().get(positions[i]);
                int start = bounds.start(key, offset, positions[i]);
                byte[] part = Arrays.copyOfRange(key, start, column.end(key, start));
                part = column.descending() == sort.fields().get(i).descending() ? part : KeyEncoding.invert(part);
                whole = i == 0 ? part : KeyEncoding.concat(whole, part);
            }
            return whole;
        };
    }

    /** For the scan of a text index, what the key's term is worth in its document. */
    public double textScore(byte[] key, int offset) {
        int column = ((TextMethod) index.spec().method()).termPosition() + 1;
        return KeyDecoding.decode(key, bounds.start(key, offset, column), false, BsonType.DOUBLE)
                .asDouble()
                .getValue();
    }

    /** Whether entries, as a rule, hold all that lies at these paths. */
    public boolean covers(PathSet wanted) {
        return !wanted.isAll() && index.spec().typeBits().covers(wanted, index);
    }

    /** The values of the first key under which it finds the document. Null if it does not, or the index is not ordered. */
    public @Nullable BsonDocument keyOf(BsonDocument document) {
        IndexSpec spec = index.spec();
        Comparator<byte[]> order = Arrays::compareUnsigned;
        return (spec.isOrdered() ? spec.keys(document).keys() : List.<byte[]>of())
                .stream()
                        .filter(bounds::contains)
                        .min(reverse ? order.reversed() : order)
                        .map(key -> spec.keyValue(document, key))
                        .orElse(null);
    }

    /** For each field, its intervals as text. */
    public BsonDocument describeBounds() {
        return bounds.describe();
    }

    /** Whether the filter lists the values of the first field. */
    public boolean startsWithPoints() {
        return bounds.columns().get(0).bounds().isPoints();
    }
}
