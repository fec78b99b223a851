package org.ostraca.index;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.sort.SortOrder;

/** What one index can do for a conjunction. Its clauses are named by their positions. */
public final class IndexMatch {
    /** Each scan of a merge holds a cursor of the engine. */
    public static final int MAX_MERGED_SCANS = 512;

    private final AvailableIndex index;
    private final List<KeyColumn> columns;
    private final BitSet used;
    private final BitSet decided;
    private final boolean complete;

    IndexMatch(AvailableIndex index, List<KeyColumn> columns, BitSet used, BitSet decided, boolean complete) {
        this.index = index;
        this.columns = columns;
        this.used = used;
        this.decided = decided;
        this.complete = complete;
    }

    public AvailableIndex index() {
        return index;
    }

    List<KeyColumn> columns() {
        return columns;
    }

    /** Whether it finds every document that matches. */
    public boolean isComplete() {
        return complete;
    }

    public boolean uses(int clause) {
        return used.get(clause);
    }

    /** Whether any clause before this position narrows it. */
    public boolean usesAnyBefore(int end) {
        return used.previousSetBit(end - 1) >= 0;
    }

    /** Whether every document that it finds meets the clause. */
    public boolean decides(int clause) {
        return decided.get(clause);
    }

    /** Whether it is known, without a look at the data, to pass over a part of the collection. */
    public boolean startsNarrow() {
        return columns.get(0).isBounded() || (index.spec().sparse() && !used.isEmpty());
    }

    /** Whether it looks up one key of a unique index. */
    public boolean findsOne() {
        return index.spec().unique()
                && index.spec().isOrdered()
                && allHaveOneValue(index.spec().fields().size());
    }

    private boolean allHaveOneValue(int end) {
        for (int i = 0; i < end; i++) {
            if (!columns.get(i).hasOneValue()) {
                return false;
            }
        }
        return true;
    }

    public IndexScan scan() {
        return new IndexScan(this, new KeyBounds(columns), false, IndexScan.NO_COLUMN);
    }

    /**
     * Scans that each give the order, and that together find all: one, or one for each value of the first columns.
     * None if the index cannot do that.
     */
    public List<IndexScan> scansInOrder(SortOrder sort) {
        long scans = 1;
        for (int fixed = 0; fixed < columns.size() && scans <= MAX_MERGED_SCANS; fixed++) {
            int direction = direction(sort, fixed);
            if (direction != 0) {
                List<IndexScan> found = new ArrayList<>();
                explode(columns, 0, fixed, direction < 0, found);
                return found;
            }
            Bounds bounds = columns.get(fixed).bounds();
            if (!bounds.isPoints() || bounds.intervals().isEmpty()) {
                break;
            }
            scans *= bounds.intervals().size();
        }
        return List.of();
    }

    private void explode(List<KeyColumn> narrowed, int position, int fixed, boolean reverse, List<IndexScan> found) {
        if (position == fixed) {
            found.add(new IndexScan(this, new KeyBounds(narrowed), reverse, IndexScan.NO_COLUMN));
            return;
        }
        for (Interval value : columns.get(position).bounds().intervals()) {
            List<KeyColumn> next = new ArrayList<>(narrowed);
            next.set(position, columns.get(position).with(Bounds.of(value, true)));
            explode(next, position + 1, fixed, reverse, found);
        }
    }

    /** 1 or -1 for the way in which keys that agree in so many columns follow the sort, or 0 if they do not. */
    private int direction(SortOrder sort, int fixed) {
        if (!sort.collation().equals(index.spec().collation())) {
            return 0;
        }
        int next = fixed;
        int direction = 0;
        for (SortOrder.Field wanted : sort.fields()) {
            int position = KeyBounds.positionOf(wanted.path(), columns);
            if (position < 0 || columns.get(position).multikey()) {
                return 0;
            }
            // A column with one value takes no part in the order, whether the index or the sort names it.
            if (position < fixed || columns.get(position).hasOneValue()) {
                continue;
            }
            while (next < position && columns.get(next).hasOneValue()) {
                next++;
            }
            int way = columns.get(position).descending() == wanted.descending() ? 1 : -1;
            if (position != next++ || way == -direction) {
                return 0;
            }
            direction = way;
        }
        return direction == 0 ? 1 : direction;
    }

    /**
     * A scan that may jump, after a match, over the other entries with its value at the path. The first of each value
     * is the one that the sort puts first. Null if the index cannot do that.
     *
     * @param elements whether an array stands for its elements, as in {@code distinct}
     */
    public @Nullable IndexScan scanByValue(
            FieldPath path, boolean elements, @Nullable SortOrder sort, Collation collation) {
        int position = KeyBounds.positionOf(path, columns);
        IndexSpec spec = index.spec();
        boolean inLocator = columns.subList(0, Math.max(0, position)).stream().anyMatch(column -> column.width() > 0);
        if (position < 0
                || inLocator
                || (spec.unique() && position == spec.fields().size() - 1)
                || !(spec.collation().isSimple() || spec.collation().equals(collation))
                || (columns.get(position).multikey() && !(elements && reachesEveryElement(path)))) {
            return null;
        }
        int whole = sort == null ? 1 : direction(sort, 0);
        int direction = whole != 0 || sort == null ? whole : direction(sort, position + 1);
        return direction == 0 ? null : new IndexScan(this, new KeyBounds(columns), direction < 0, position);
    }

    /** A document that is jumped over has other elements, and the scan must meet those under their own keys. */
    private boolean reachesEveryElement(FieldPath path) {
        return index.spec().isOrdered()
                && path.parts().stream().noneMatch(FieldPath::isDigits)
                && columns.stream().noneMatch(column -> column.multikey() && column.isBounded());
    }

    /** Whether one scan gives the order. */
    public boolean isInOrder(SortOrder sort) {
        return direction(sort, 0) != 0;
    }

    /** Whether it lacks only documents that have nothing at the path. */
    public boolean holdsEveryValueAt(FieldPath path) {
        return index.spec().isOrdered()
                && index.spec().partialFilter() == null
                && index.spec().fields().stream().anyMatch(field -> field.path().equals(path));
    }

    /** A scan whose {@link IndexScan#seek} leads the way from any key, also from one outside its ranges. */
    public IndexScan seekingScan(boolean reverse) {
        return new IndexScan(this, new KeyBounds(columns).checkingAll(), reverse, IndexScan.NO_COLUMN);
    }
}
