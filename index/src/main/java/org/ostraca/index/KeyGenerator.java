package org.ostraca.index;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;
import org.ostraca.index.KeyField.Kind;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.value.PathTuples;

/** Makes a document's keys: the encodings of its values, one field after another. */
final class KeyGenerator {
    private static final int MAX_SMALL_KEY_BYTES = 2712;

    private final List<KeyField> fields;
    private final List<FieldPath> paths;
    private final Collation collation;
    private final @Nullable WildcardPaths wildcard;
    private final @Nullable TextFields text;
    private final boolean geospatial;
    private final boolean sparse;
    private final boolean allowsLargeKeys;

    KeyGenerator(
            List<KeyField> fields,
            Collation collation,
            @Nullable WildcardPaths wildcard,
            @Nullable TextFields text,
            boolean sparse,
            boolean allowsLargeKeys) {
        this.fields = fields;
        this.paths = fields.stream().map(KeyField::path).toList();
        this.collation = collation;
        this.wildcard = wildcard;
        this.text = text;
        this.geospatial = fields.stream().anyMatch(field -> field.grid() != null);
        this.sparse = sparse;
        this.allowsLargeKeys = allowsLargeKeys;
    }

    boolean allowsLargeKeys() {
        return allowsLargeKeys;
    }

    boolean isGeospatial() {
        return geospatial;
    }

    IndexKeys keys(BsonDocument document) {
        if (geospatial || text != null) {
            List<byte[]> keys =
                    tuples(document).stream().map(tuple -> encode(tuple, null)).toList();
            // Even without an array, a shape has several cells and a text several terms: every field is multikey.
            return new IndexKeys(distinct(keys), (1L << fields.size()) - 1);
        }
        PathTuples found = PathTuples.of(document, paths, ErrorCode.CANNOT_INDEX_PARALLEL_ARRAYS);
        if (found.arrayPaths() != 0) {
            checkArrays(found.arrayPaths());
        }
        List<byte[]> keys = new ArrayList<>(found.tuples().size());
        if (wildcard != null) {
            for (byte[] entry : wildcard.entries(document, collation, fields.size() > 1)) {
                keys.add(encode(found.tuples().get(0), entry));
            }
        } else {
            for (@Nullable BsonValue[] tuple : found.tuples()) {
                if (!sparse || Arrays.stream(tuple).anyMatch(Objects::nonNull)) {
                    keys.add(encode(tuple, null));
                }
            }
        }
        return new IndexKeys(keys.size() > 1 ? distinct(keys) : keys, found.arrayPaths());
    }

    private void checkArrays(long arrayPaths) {
        for (int i = 0; i < fields.size(); i++) {
            KeyField field = fields.get(i);
            if (field.kind() == Kind.HASHED) {
                throw IndexError.HASHED_ARRAY.error("No field of a hashed index can be an array or lie in one");
            }
            if (wildcard != null && field.kind() != Kind.WILDCARD && (arrayPaths >> i & 1) != 0) {
                throw IndexError.ARRAY_BESIDE_WILDCARD.error(
                        "'" + field.path() + "' is beside a wildcard in an index, so it cannot be an array");
            }
        }
    }

    private static List<byte[]> distinct(List<byte[]> keys) {
        Set<byte[]> sorted = new TreeSet<>(Arrays::compareUnsigned);
        sorted.addAll(keys);
        return List.copyOf(sorted);
    }

    private byte[] encode(@Nullable BsonValue[] tuple, byte @Nullable [] wildcardEntry) {
        byte[] key = {};
        for (int i = 0; i < tuple.length; i++) {
            KeyField field = fields.get(i);
            byte[] part = field.directed(
                    wildcardEntry != null && field.kind() == Kind.WILDCARD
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

    private List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        if (text != null) {
            return TextKeys.tuples(document, paths, text);
        }
        return geospatial
                ? GeoKeys.tuples(document, fields)
                : PathTuples.of(document, paths, ErrorCode.CANNOT_INDEX_PARALLEL_ARRAYS)
                        .tuples();
    }

    BsonDocument keyValue(BsonDocument document, byte[] key) {
        for (@Nullable BsonValue[] tuple : tuples(document)) {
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
