package org.ostraca.index;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.GeoTest;
import org.ostraca.query.geo.Grid;
import org.ostraca.query.geo.Near;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.value.PathTuples;

/** An index with a 2d or 2dsphere field. Its keys are every combination of its fields' cells and values. */
record GeoMethod(KeyFormat format) implements IndexMethod {
    private static final int MAX_KEYS_PER_DOCUMENT = 100_000;

    @Override
    public IndexKeys keys(BsonDocument document) {
        return format.multikey(tuples(document));
    }

    /** It holds every match if one of its geospatial fields serves a constraint. */
    @Override
    public List<IndexMatch> match(MatchBuilder match) {
        boolean located = false;
        for (KeyField field : format.fields()) {
            Grid grid = field.grid();
            if (grid == null) {
                match.addValues(field, true);
            } else {
                located |= match.add(KeyColumn.derived(field.path().toString(), false, true, cells(match, field, grid)))
                        .isBounded();
            }
        }
        return List.of(match.build(located));
    }

    /** A {@code $near} goes first, since it cannot do without the index. */
    private static Bounds cells(MatchBuilder match, KeyField field, Grid grid) {
        List<Constraint> constraints = new ArrayList<>(match.constraints());
        constraints.sort(
                Comparator.comparing(each -> !(each.test() instanceof GeoTest test && test.region() instanceof Near)));
        for (Constraint constraint : constraints) {
            Bounds bounds = constraint.path().equals(field.path()) ? bounds(grid, constraint) : null;
            if (bounds != null) {
                match.use(constraint);
                return bounds;
            }
        }
        return Bounds.ALL;
    }

    /** None if the document has no place in any of the geospatial fields. */
    @Override
    public List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        List<KeyField> fields = format.fields();
        List<@Nullable BsonValue[]> tuples = new ArrayList<>();
        tuples.add(new BsonValue[fields.size()]);
        boolean located = false;
        for (int i = 0; i < fields.size(); i++) {
            List<BsonValue> values = values(document, fields.get(i));
            if (!values.isEmpty()) {
                located |= fields.get(i).grid() != null;
                tuples = combine(tuples, i, values);
            }
        }
        return located ? tuples : List.of();
    }

    private static List<BsonValue> values(BsonDocument document, KeyField field) {
        Grid grid = field.grid();
        if (grid != null) {
            return Clause.Field.reach(field.path(), document).stream()
                    .flatMap(value -> grid.cells(value).stream())
                    .<BsonValue>map(BsonInt64::new)
                    .toList();
        }
        return PathTuples.of(document, List.of(field.path()), ErrorCode.CANNOT_INDEX_PARALLEL_ARRAYS).tuples().stream()
                .map(tuple -> Values.orNull(tuple[0]))
                .toList();
    }

    private static List<@Nullable BsonValue[]> combine(
            List<@Nullable BsonValue[]> tuples, int position, List<BsonValue> values) {
        if ((long) tuples.size() * values.size() > MAX_KEYS_PER_DOCUMENT) {
            throw ErrorCode.CANNOT_BUILD_INDEX_KEYS.error(
                    "A document has at most " + MAX_KEYS_PER_DOCUMENT + " keys in a geospatial index");
        }
        List<@Nullable BsonValue[]> combined = new ArrayList<>();
        for (@Nullable BsonValue[] tuple : tuples) {
            for (BsonValue value : values) {
                @Nullable BsonValue[] next = tuple.clone();
                next[position] = value;
                combined.add(next);
            }
        }
        return combined;
    }

    /** Null unless the constraint is a geospatial operator that the grid can serve. */
    private static @Nullable Bounds bounds(Grid grid, Constraint constraint) {
        List<Grid.Run> runs =
                !constraint.negated() && constraint.test() instanceof GeoTest test ? grid.runs(test.region()) : null;
        if (runs == null) {
            return null;
        }
        List<Interval> intervals = runs.stream()
                .map(run -> new Interval(
                        Interval.Edge.before(new BsonInt64(run.first()), Collation.SIMPLE),
                        Interval.Edge.after(new BsonInt64(run.last()), Collation.SIMPLE),
                        false))
                .toList();
        return Bounds.union(intervals, false);
    }

    @Override
    public PathSet reads() {
        return PathSet.of(format.paths());
    }
}
