package org.ostraca.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.ValueTest;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.value.PathTuples;

/** An index with a key for each term of a document. */
record TextMethod(KeyFormat format, TextFields textFields) implements IndexMethod {
    /** What {@code $text} requires of the term field. */
    record Terms(Set<String> terms) implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            return true;
        }

        Bounds bounds() {
            return Bounds.union(
                    terms.stream()
                            .map(term -> Interval.point(new BsonString(term), Collation.SIMPLE))
                            .toList(),
                    false);
        }
    }

    @Override
    public IndexKeys keys(BsonDocument document) {
        return format.multikey(tuples(document));
    }

    @Override
    public List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        PathTuples others = PathTuples.of(document, format.paths(), ErrorCode.CANNOT_BUILD_INDEX_KEYS);
        if (others.arrayPaths() != 0) {
            throw ErrorCode.CANNOT_BUILD_INDEX_KEYS.error(
                    "A field beside the text fields of an index cannot be an array");
        }
        int position = termPosition();
        List<@Nullable BsonValue[]> tuples = new ArrayList<>();
        textFields.scores(document).forEach((term, score) -> {
            @Nullable BsonValue[] tuple = others.tuples().get(0).clone();
            tuple[position] = new BsonString(term);
            tuple[position + 1] = new BsonDouble(score);
            tuples.add(tuple);
        });
        return tuples;
    }

    @Override
    public PathSet reads() {
        return PathSet.of(format.paths()).plus(textFields.reads());
    }

    int termPosition() {
        return format.paths().indexOf(FieldPath.of(TextOptions.TERM));
    }

    /** A search needs terms to look up, and one value for each field before them. */
    @Override
    public List<IndexMatch> match(MatchBuilder match) {
        int position = termPosition();
        boolean prefixFixed = true;
        for (KeyField field : format.fields().subList(0, position)) {
            prefixFixed &= match.addValues(field, false).hasOneValue();
        }
        Bounds terms = Bounds.ALL;
        for (Constraint constraint : match.constraints()) {
            if (constraint.test() instanceof Terms wanted) {
                terms = wanted.bounds();
                match.use(constraint);
            }
        }
        boolean searches = match.add(KeyColumn.derived(TextOptions.TERM, false, true, terms))
                .isBounded();
        match.add(KeyColumn.derived(format.paths().get(position + 1).toString(), false, false, Bounds.ALL));
        format.fields().subList(position + 2, format.fields().size()).forEach(field -> match.addValues(field, false));
        return List.of(match.build(prefixFixed && searches));
    }
}
