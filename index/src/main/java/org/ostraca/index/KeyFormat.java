package org.ostraca.index;

import java.util.Arrays;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.PathTuples;

/** How an index writes a key: the encodings of its values, one field after another. */
record KeyFormat(List<KeyField> fields, List<FieldPath> paths, Collation collation, boolean allowsLargeKeys) {
    private static final int MAX_SMALL_KEY_BYTES = 2712;

    KeyFormat(List<KeyField> fields, Collation collation, boolean allowsLargeKeys) {
        this(fields, fields.stream().map(KeyField::path).toList(), collation, allowsLargeKeys);
    }

    PathTuples tuples(BsonDocument document) {
        return PathTuples.of(document, paths, ErrorCode.CANNOT_INDEX_PARALLEL_ARRAYS);
    }

    /** Even without an array, a shape has several cells and a text several terms: every field counts as multikey. */
    IndexKeys multikey(List<@Nullable BsonValue[]> tuples) {
        return IndexKeys.of(tuples.stream().map(tuple -> encode(tuple, null)).toList(), (1L << fields.size()) - 1);
    }

    byte[] encode(@Nullable BsonValue[] tuple, byte @Nullable [] wildcardEntry) {
        byte[] key = {};
        for (int i = 0; i < tuple.length; i++) {
            KeyField field = fields.get(i);
            byte[] part = field.directed(
                    wildcardEntry != null && field.kind() == KeyField.Kind.WILDCARD
                            ? wildcardEntry
                            : KeyEncoding.encode(Values.orNull(tuple[i]), collation));
            key = i == 0 ? part : KeyEncoding.concat(key, part);
        }
        if (!allowsLargeKeys && key.length > MAX_SMALL_KEY_BYTES) {
            throw ErrorCode.CANNOT_BUILD_INDEX_KEYS.error("An index key of " + key.length + " bytes is above "
                    + MAX_SMALL_KEY_BYTES + ": create the index with enableLargeIndexKeys");
        }
        return key;
    }

    /** The one of the tuples that has this key, by field. */
    BsonDocument keyValue(List<@Nullable BsonValue[]> tuples, byte[] key) {
        for (@Nullable BsonValue[] tuple : tuples) {
            if (Arrays.equals(encode(tuple, null), key)) {
                BsonDocument values = new BsonDocument();
                for (int i = 0; i < tuple.length; i++) {
                    values.put(paths.get(i).toString(), Values.orNull(tuple[i]));
                }
                return values;
            }
        }
        throw new IllegalArgumentException("The document does not have this key");
    }
}
