package org.ostraca.index;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.index.KeyField.Kind;
import org.ostraca.query.filter.ValueTest;
import org.ostraca.query.geo.Grid;
import org.ostraca.query.sort.SortOrder;

/** What one index can do for one conjunction of clauses. */
final class Candidate {
    /** Lists of values on several fields multiply. Past this many ranges, later fields are left to the filter. */
    private static final int MAX_RANGES = 4096;

    private static final Bounds DOCUMENTS = Bounds.of(Interval.ofRank(BsonType.DOCUMENT), false);

    /** Better candidates are greater. Without statistics, more equalities are taken to mean fewer keys. */
    static final Comparator<Candidate> BY_PROMISE = Comparator.comparing(Candidate::findsFewByKey)
            .thenComparingInt(candidate -> candidate.equalityFields)
            .thenComparing(candidate -> candidate.hasRange)
            .thenComparing(candidate -> candidate.sorted)
            .thenComparingInt(candidate -> -candidate.fields.size());

    private final AvailableIndex index;
    private final List<KeyField> fields;
    private final List<Constraint> constraints;

    /** The bounds of the leading fields: values for all but the last, which may be ranges. */
    private final List<Bounds> bounds = new ArrayList<>(2);

    private final List<Constraint> usedOnArrays = new ArrayList<>(0);
    private final BitSet decidedConjuncts = new BitSet();
    private int equalityFields;
    private boolean hasRange;
    private boolean sorted;
    private boolean reverse;

    Candidate(AvailableIndex index, List<Constraint> constraints, @Nullable SortOrder sort) {
        this.index = index;
        this.fields = index.spec().fields();
        this.constraints = constraints;
        boundLeadingFields();
        sorted = sort != null
                && index.spec().wildcard() == null
                && index.spec().textFields() == null
                && followsOrder(sort);
    }

    private void boundLeadingFields() {
        long ranges = 1;
        for (int i = 0; i < fields.size() && equalityFields == i; i++) {
            List<Constraint> used = new ArrayList<>(2);
            Bounds next = index.isMultikey(i) ? boundArrayField(i, used) : boundField(fields.get(i), used);
            if (next == null || (i > 0 && ranges * next.intervals().size() > Math.max(ranges, MAX_RANGES))) {
                return;
            }
            ranges *= next.intervals().size();
            bounds.add(next);
            if (next.isPoints()) {
                equalityFields++;
            } else {
                hasRange = used.stream().anyMatch(constraint -> !constraint.negated());
            }
            for (Constraint constraint : used) {
                if (next.exact() && constraint.conjunct() >= 0) {
                    decidedConjuncts.set(constraint.conjunct());
                }
            }
        }
    }

    private @Nullable Bounds boundField(KeyField field, List<Constraint> used) {
        Bounds result = null;
        for (Constraint constraint : constraints) {
            Bounds next = constraint.path().equals(field.path()) ? constraint.bounds(collation(), false) : null;
            if (next != null) {
                result = result == null ? next : result.intersect(next);
                used.add(constraint);
            }
        }
        return result;
    }

    /** Different elements may meet different constraints, so only those tied to one element are combined. */
    private @Nullable Bounds boundArrayField(int position, List<Constraint> used) {
        Constraint chosen = null;
        Bounds result = null;
        for (Constraint constraint : constraints) {
            Bounds next = fitsUsedArrays(constraint) ? arrayBounds(fields.get(position), constraint) : null;
            if (next == null) {
                continue;
            }
            if (chosen != null && result != null && chosen.sharesKeyWith(constraint)) {
                result = result.intersect(next);
            } else if (result == null || (next.isPoints() && !result.isPoints())) {
                chosen = constraint;
                result = next;
            }
        }
        if (chosen != null) {
            used.add(chosen);
            usedOnArrays.add(chosen);
        }
        return result;
    }

    private boolean fitsUsedArrays(Constraint constraint) {
        return usedOnArrays.stream()
                .allMatch(used ->
                        !used.path().part(0).equals(constraint.path().part(0)) || used.sharesElementWith(constraint));
    }

    private @Nullable Bounds arrayBounds(KeyField field, Constraint constraint) {
        if (field.kind() == Kind.TEXT) {
            return constraint.test() instanceof TextKeys.Terms terms ? terms.bounds() : null;
        }
        Grid grid = field.grid();
        if (grid != null) {
            return constraint.path().equals(field.path()) ? GeoKeys.bounds(grid, constraint) : null;
        }
        WildcardPaths wildcard = index.spec().wildcard();
        if (wildcard == null || field.kind() != Kind.WILDCARD) {
            return constraint.path().equals(field.path()) ? constraint.bounds(collation(), true) : null;
        }
        if (!wildcard.covers(constraint.path()) || !constraint.needsValue() || constraint.mayNamePosition()) {
            return null;
        }
        String path = constraint.path().toString();
        byte[] pathKey = WildcardPaths.pathKey(path);
        if (constraint.test() instanceof ValueTest.Exists) {
            Interval below = Interval.startingWith(KeyEncoding.stringPrefix(path + "."), "any field of " + path);
            return Bounds.union(List.of(Interval.ALL.under(pathKey), below), false);
        }
        Bounds values = constraint.bounds(collation(), true);
        if (values == null || values.overlaps(DOCUMENTS)) {
            return null;
        }
        return new Bounds(
                values.intervals().stream()
                        .map(interval -> interval.under(pathKey))
                        .toList(),
                false);
    }

    private Collation collation() {
        return index.spec().collation();
    }

    /** A field with one value takes no part in the order, whether the index or the sort names it. */
    private boolean followsOrder(SortOrder sort) {
        if (!sort.collation().equals(collation())) {
            return false;
        }
        List<FieldPath> paths = fields.stream().map(KeyField::path).toList();
        int next = 0;
        boolean directed = false;
        for (SortOrder.Field wanted : sort.fields()) {
            int position = paths.indexOf(wanted.path());
            if (position < 0 || index.isMultikey(position)) {
                return false;
            }
            if (hasOneValue(position)) {
                continue;
            }
            while (hasOneValue(next)) {
                next++;
            }
            boolean opposite = fields.get(position).descending() != wanted.descending();
            if (position != next++ || (directed && opposite != reverse)) {
                return false;
            }
            reverse = opposite;
            directed = true;
        }
        return true;
    }

    private boolean hasOneValue(int position) {
        return position < equalityFields && bounds.get(position).intervals().size() == 1;
    }

    private boolean findsFewByKey() {
        return index.spec().unique() && equalityFields == fields.size();
    }

    /** Whether this is a text index, with terms to look up and one value for each field before them. */
    boolean servesText() {
        int position = fields.stream().map(KeyField::kind).toList().indexOf(Kind.TEXT);
        return position >= 0
                && position < equalityFields
                && IntStream.range(0, position).allMatch(this::hasOneValue);
    }

    boolean isBounded() {
        return !bounds.isEmpty();
    }

    boolean hasEquality() {
        return equalityFields > 0;
    }

    boolean isSorted() {
        return sorted;
    }

    /** Whether a sparse index has every match. */
    boolean needsIndexedValue() {
        return constraints.stream()
                .anyMatch(constraint -> constraint.needsValue()
                        && fields.stream().anyMatch(field -> field.path().equals(constraint.path())));
    }

    /** Whether a geospatial field serves one of the chosen constraints, so that the index has every match. */
    boolean servesPlace(Predicate<Constraint> chosen) {
        return constraints.stream().filter(chosen).anyMatch(constraint -> fields.stream()
                .anyMatch(field -> field.grid() != null && arrayBounds(field, constraint) != null));
    }

    /** The scan, for a conjunction of so many clauses, or of -1 if the conjunction is not the whole filter. */
    IndexScan toScan(int conjuncts) {
        boolean exact = decidedConjuncts.cardinality() == conjuncts
                && index.multikeyFields() == 0
                && !index.spec().isGeospatial()
                && index.spec().wildcard() == null;
        List<KeyRange> ranges = new ArrayList<>();
        addRanges(0, new byte[0], ranges);
        return new IndexScan(index.spec(), ranges, sorted && reverse, equalityFields, exact, this::describe);
    }

    private void addRanges(int position, byte[] prefix, List<KeyRange> ranges) {
        if (position == fields.size()) {
            ranges.add(KeyRange.ofKey(prefix));
            return;
        }
        KeyField field = fields.get(position);
        for (Interval interval : intervalsInKeyOrder(position)) {
            if (position < equalityFields) {
                addRanges(
                        position + 1,
                        KeyEncoding.concat(prefix, field.directed(interval.low().prefix())),
                        ranges);
            } else {
                ranges.add(interval.toRange(prefix, field));
            }
        }
    }

    private List<Interval> intervalsInKeyOrder(int position) {
        List<Interval> intervals = (position < bounds.size() ? bounds.get(position) : Bounds.ALL).intervals();
        if (fields.get(position).descending()) {
            intervals = new ArrayList<>(intervals);
            Collections.reverse(intervals);
        }
        return intervals;
    }

    private BsonDocument describe() {
        BsonDocument description = new BsonDocument();
        for (int i = 0; i < fields.size(); i++) {
            BsonArray intervals = new BsonArray();
            intervalsInKeyOrder(i).forEach(interval -> intervals.add(new BsonString(interval.describe())));
            description.put(fields.get(i).path().toString(), intervals);
        }
        return description;
    }
}
