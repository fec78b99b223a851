package org.ostraca.index;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.query.filter.ValueTest;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.value.PathTuples;

/** An index with a field that stands for many paths. A scan reads one of them, as two columns: its name and its values. */
record WildcardMethod(KeyFormat format, WildcardPaths paths) implements IndexMethod {
    private static final String PATH_COLUMN = "$_path";
    private static final Bounds DOCUMENTS = Bounds.of(Interval.ofRank(BsonType.DOCUMENT), false);

    @Override
    public IndexKeys keys(BsonDocument document) {
        PathTuples others = format.tuples(document);
        for (int i = 0; i < format.fields().size(); i++) {
            KeyField field = format.fields().get(i);
            if (field.kind() != KeyField.Kind.WILDCARD && (others.arrayPaths() >> i & 1) != 0) {
                throw IndexError.ARRAY_BESIDE_WILDCARD.error(
                        "'" + field.path() + "' is beside a wildcard in an index, so it cannot be an array");
            }
        }
        IndexKeys entries =
                paths.entries(document, format.collation(), format.fields().size() > 1);
        return IndexKeys.of(
                entries.keys().stream()
                        .map(entry -> format.encode(others.tuples().get(0), entry))
                        .toList(),
                entries.multikeyFields());
    }

    @Override
    public List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        return format.tuples(document).tuples();
    }

    @Override
    public List<IndexMatch> match(MatchBuilder match) {
        Map<FieldPath, List<Constraint>> byPath = new LinkedHashMap<>();
        for (Constraint constraint : match.constraints()) {
            if (serves(constraint, match.index())) {
                byPath.computeIfAbsent(constraint.path(), path -> new ArrayList<>())
                        .add(constraint);
            }
        }
        List<IndexMatch> matches = new ArrayList<>(List.of(withoutPath(match)));
        byPath.forEach((path, constraints) -> matches.add(onPath(match.another(), path, constraints)));
        match.constraints().stream()
                .filter(constraint -> constraint.mayNamePosition() && constraint.needsValue())
                .map(constraint -> beforePosition(constraint.path()))
                .filter(paths::covers)
                .distinct()
                .forEach(path -> matches.add(onPath(match.another(), path, List.of())));
        return matches;
    }

    /** Entries do not tell positions, so all that is known of a match is that it has something here. */
    private static FieldPath beforePosition(FieldPath path) {
        int size = 1;
        while (!FieldPath.isDigits(path.parts().get(size))) {
            size++;
        }
        return path.slice(0, size);
    }

    /** Documents are indexed by their leaves, so no key stands for a whole one, or for a missing value. */
    private boolean serves(Constraint constraint, AvailableIndex index) {
        if (!paths.covers(constraint.path()) || !constraint.needsValue() || constraint.mayNamePosition()) {
            return false;
        }
        Bounds values = constraint.bounds(
                format.collation(), WildcardPaths.mayHaveArrays(constraint.path(), index.multikeyFields()));
        return values == null ? constraint.test() instanceof ValueTest.Exists : !values.overlaps(DOCUMENTS);
    }

    /** Every document has an entry under the fields before the wildcard. */
    private IndexMatch withoutPath(MatchBuilder match) {
        boolean bounded = false;
        for (KeyField field : format.fields()) {
            if (field.kind() == KeyField.Kind.WILDCARD) {
                match.add(KeyColumn.derived(PATH_COLUMN, field.descending(), true, Bounds.ALL));
                break;
            }
            bounded |= match.addValues(field, false).isBounded();
        }
        return match.build(bounded);
    }

    private IndexMatch onPath(MatchBuilder match, FieldPath path, List<Constraint> constraints) {
        boolean onlyExists = constraints.stream().allMatch(constraint -> constraint.test() instanceof ValueTest.Exists);
        boolean multikey =
                onlyExists || WildcardPaths.mayHaveArrays(path, match.index().multikeyFields());
        List<Interval> names =
                new ArrayList<>(List.of(Interval.point(new BsonString(path.toString()), Collation.SIMPLE)));
        if (onlyExists) {
            names.add(Interval.startingWith(KeyEncoding.stringPrefix(path + "."), "any field of " + path));
            constraints.forEach(match::use);
        }
        for (KeyField field : format.fields()) {
            if (field.kind() == KeyField.Kind.WILDCARD) {
                match.add(KeyColumn.derived(PATH_COLUMN, field.descending(), onlyExists, Bounds.union(names, false)));
                match.addValues(path, field.descending(), multikey, constraints);
            } else {
                match.addValues(field, false);
            }
        }
        if (multikey) {
            // The key may be that of a field with a dot in its name, which no filter reaches.
            match.decideNothing();
        }
        match.addLocator();
        return match.build(true);
    }

    @Override
    public PathSet reads() {
        return PathSet.ALL;
    }
}
