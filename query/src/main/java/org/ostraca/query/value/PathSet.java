package org.ostraca.query.value;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.ostraca.base.value.FieldPath;

/** Some paths of a document with all that lies below them, or the whole document. */
public record PathSet(Set<FieldPath> paths, boolean isAll) {

    public static final PathSet NONE = new PathSet(Set.of(), false);
    public static final PathSet ALL = new PathSet(Set.of(), true);

    public static PathSet of(FieldPath path) {
        return new PathSet(Set.of(path), false);
    }

    public static PathSet of(Collection<FieldPath> paths) {
        return new PathSet(Set.copyOf(paths), false);
    }

    public static PathSet union(List<PathSet> sets) {
        return sets.stream().anyMatch(PathSet::isAll)
                ? ALL
                : of(sets.stream().flatMap(set -> set.paths.stream()).toList());
    }

    public PathSet plus(PathSet other) {
        return union(List.of(this, other));
    }

    /** The top-level fields that the paths start with, in the order of their names. */
    public List<String> fields() {
        return paths.stream().map(path -> path.part(0)).distinct().sorted().toList();
    }
}
