package org.ostraca.index;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.value.PathTuples;

/** An index whose keys are the values of its fields. */
record OrderedMethod(KeyFormat format, boolean sparse, TypeBits typeBits) implements IndexMethod {
    OrderedMethod(KeyFormat format, boolean sparse) {
        this(format, sparse, TypeBits.of(format));
    }

    @Override
    public IndexKeys keys(BsonDocument document) {
        PathTuples found = format.tuples(document);
        if (found.arrayPaths() != 0
                && format.fields().stream().anyMatch(field -> field.kind() == KeyField.Kind.HASHED)) {
            throw IndexError.HASHED_ARRAY.error("No field of a hashed index can be an array or lie in one");
        }
        List<byte[]> keys = new ArrayList<>(found.tuples().size());
        for (@Nullable BsonValue[] tuple : found.tuples()) {
            if (!sparse || Arrays.stream(tuple).anyMatch(Objects::nonNull)) {
                keys.add(format.encode(tuple, null));
            }
        }
        return IndexKeys.of(keys, found.arrayPaths());
    }

    @Override
    public List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        return format.tuples(document).tuples();
    }

    @Override
    public List<IndexMatch> match(MatchBuilder match) {
        for (int i = 0; i < format.fields().size(); i++) {
            match.addValues(format.fields().get(i), match.index().isMultikey(i));
        }
        match.addLocator();
        boolean complete = !sparse;
        for (Constraint constraint : sparse ? match.constraints() : List.<Constraint>of()) {
            if (constraint.needsValue() && format.paths().contains(constraint.path())) {
                match.use(constraint);
                complete = true;
            }
        }
        return List.of(match.build(complete));
    }

    @Override
    public PathSet reads() {
        return PathSet.of(format.paths());
    }
}
