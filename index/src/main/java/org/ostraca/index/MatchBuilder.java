package org.ostraca.index;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;

/** Lays a conjunction onto the columns of one index, from the first to the last. */
final class MatchBuilder {
    private static final FieldPath ID = FieldPath.of("_id");

    private final AvailableIndex index;
    private final Conjunction filter;
    private final List<KeyColumn> columns = new ArrayList<>(4);
    private final List<Constraint> usedOnArrays = new ArrayList<>(0);
    private final BitSet used = new BitSet();
    private final BitSet decided = new BitSet();

    MatchBuilder(AvailableIndex index, Conjunction filter) {
        this.index = index;
        this.filter = filter;
    }

    /** An empty builder for another match of the same index and filter. */
    MatchBuilder another() {
        return new MatchBuilder(index, filter);
    }

    AvailableIndex index() {
        return index;
    }

    List<Constraint> constraints() {
        return filter.constraints();
    }

    Collation collation() {
        return index.spec().collation();
    }

    /** Adds a column of a field's values, bounded by what the filter says of them. */
    KeyColumn addValues(KeyField field, boolean multikey) {
        return addValues(field.path(), field.descending(), multikey, constraints());
    }

    KeyColumn addValues(FieldPath path, boolean descending, boolean multikey, List<Constraint> eligible) {
        Bounds bounds = multikey ? boundArray(path, eligible) : bound(path, eligible);
        return add(new KeyColumn(path.toString(), path, descending, multikey, bounds, 0));
    }

    KeyColumn add(KeyColumn column) {
        columns.add(column);
        return column;
    }

    /** Notes that the constraint narrows the scan. */
    void use(Constraint constraint) {
        used.set(constraint.conjunct());
    }

    /** Leaves all that the columns so far would have decided to the filter. */
    void decideNothing() {
        decided.clear();
    }

    private void use(Constraint constraint, Bounds bounds, boolean multikey) {
        use(constraint);
        if (bounds.exact() && constraint.isDecidedByKey(multikey)) {
            decided.set(constraint.conjunct());
        }
    }

    private Bounds bound(FieldPath path, List<Constraint> eligible) {
        Bounds result = null;
        for (Constraint constraint : eligible) {
            Bounds next = constraint.path().equals(path) ? constraint.bounds(collation(), false) : null;
            if (next != null) {
                result = result == null ? next : result.intersect(next);
                use(constraint, next, false);
            }
        }
        return result == null ? Bounds.ALL : result;
    }

    /** Different elements may meet different constraints, so only those tied to one element are combined. */
    private Bounds boundArray(FieldPath path, List<Constraint> eligible) {
        Constraint chosen = null;
        Bounds result = Bounds.ALL;
        for (Constraint constraint : eligible) {
            Bounds next = constraint.path().equals(path) && fitsUsedArrays(constraint)
                    ? constraint.bounds(collation(), true)
                    : null;
            if (next == null) {
                continue;
            }
            if (chosen != null && chosen.sharesKeyWith(constraint)) {
                result = result.intersect(next);
            } else if (chosen == null || (next.isPoints() && !result.isPoints())) {
                chosen = constraint;
                result = next;
            }
        }
        if (chosen != null) {
            use(chosen, result, true);
            usedOnArrays.add(chosen);
        }
        return result;
    }

    private boolean fitsUsedArrays(Constraint constraint) {
        return usedOnArrays.stream()
                .allMatch(other ->
                        !other.path().part(0).equals(constraint.path().part(0)) || other.sharesElementWith(constraint));
    }

    /** Within one logical shard, the entries of one key are in {@code _id} order, as if that were one more field. */
    void addLocator() {
        byte[] token = index.token();
        if (token == null || index.clustered()) {
            return;
        }
        boolean afterPoints =
                columns.stream().allMatch(column -> column.bounds().isPoints());
        boolean hasId = columns.stream().anyMatch(column -> ID.equals(column.path()));
        Bounds tokens = afterPoints ? Bounds.of(Interval.point(token, () -> "token"), true) : Bounds.ALL;
        add(new KeyColumn("token", null, false, false, tokens, token.length));
        if (!hasId && collation().equals(index.idCollation())) {
            addValues(ID, false, false, afterPoints ? constraints() : List.of());
        }
    }

    /** The index must hold every document that matches and that its partial filter admits, unless {@code complete} is false. */
    IndexMatch build(boolean complete) {
        Filter partial = index.spec().partialFilter();
        List<Clause> clauses = filter.clauses();
        for (int i = 0; partial != null && i < clauses.size(); i++) {
            if (clauses.get(i) instanceof Clause.Field field
                    && PartialFilters.implies(partial.root(), field, collation())) {
                used.set(i);
                decided.set(i);
            }
        }
        boolean admitted =
                partial == null || PartialFilters.implies(new Clause.And(clauses), partial.root(), collation());
        return new IndexMatch(index, columns, used, decided, complete && admitted);
    }
}
