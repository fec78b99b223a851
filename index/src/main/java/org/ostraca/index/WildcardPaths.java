package org.ostraca.index;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonMinKey;
import org.bson.BsonString;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.projection.Projection;

/**
 * The paths that a wildcard field stands for. Its part of a key is a path and then a value. Documents are indexed by
 * their leaves, and an array by its elements, under the array's own path.
 *
 * @param listed the subtrees that are indexed if {@code inclusive}, otherwise those that are not
 * @param includesId whether {@code _id} is indexed even though it is not listed
 */
record WildcardPaths(Set<FieldPath> listed, boolean inclusive, boolean includesId) {
    private static final FieldPath ID = FieldPath.of("_id");

    /** Null if the key pattern has no wildcard. */
    static @Nullable WildcardPaths parse(List<KeyField> fields, @Nullable BsonValue projection) {
        FieldPath wildcard = fields.stream()
                .filter(field -> field.kind() == KeyField.Kind.WILDCARD)
                .map(KeyField::path)
                .findAny()
                .orElse(null);
        if (wildcard == null) {
            if (projection != null) {
                throw ErrorCode.BAD_VALUE.error("Only an index on '$**' has a wildcardProjection");
            }
            return null;
        }
        WildcardPaths paths;
        if (projection != null) {
            if (wildcard.size() > 1 || projection.asDocument().isEmpty()) {
                throw ErrorCode.FAILED_TO_PARSE.error("A wildcardProjection names fields, and needs the key '$**'");
            }
            paths = project(projection.asDocument());
        } else if (wildcard.size() > 1) {
            paths = new WildcardPaths(Set.of(wildcard.slice(0, wildcard.size() - 1)), true, false);
        } else if (fields.size() > 1) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error(
                    "'$**' beside other fields needs a wildcardProjection without them");
        } else {
            paths = new WildcardPaths(Set.of(ID), false, false);
        }
        for (KeyField field : fields) {
            if (field.kind() != KeyField.Kind.WILDCARD && paths.covers(field.path())) {
                Coded projected = paths.inclusive
                        ? IndexError.WILDCARD_INCLUDES_FIELD
                        : IndexError.WILDCARD_DOES_NOT_EXCLUDE_FIELD;
                throw (projection == null ? IndexError.WILDCARD_COVERS_FIELD : projected)
                        .error("'" + field.path() + "' is in the index both by name and through the wildcard");
            }
        }
        return paths;
    }

    private static WildcardPaths project(BsonDocument projection) {
        Map<FieldPath, Boolean> flags = new HashMap<>();
        projection.forEach((name, value) -> flatten(name, value, flags));
        // Parsed only for its checks: colliding paths, and inclusion mixed with exclusion.
        Projection.forProject(projection, QueryContext.simple());
        boolean includesId = Boolean.TRUE.equals(flags.remove(ID));
        boolean inclusive = flags.isEmpty() ? includesId : flags.containsValue(true);
        Set<FieldPath> listed = new HashSet<>(flags.keySet());
        if (inclusive == includesId) {
            listed.add(ID);
        }
        return new WildcardPaths(listed, inclusive, includesId);
    }

    private static void flatten(String path, BsonValue value, Map<FieldPath, Boolean> flags) {
        if (value.isBoolean() || Numbers.isNumber(value)) {
            flags.put(FieldPath.of(path), Values.isTruthy(value));
        } else if (value instanceof BsonDocument nested
                && nested.keySet().stream().noneMatch(name -> name.startsWith("$"))) {
            nested.forEach((name, child) -> flatten(path + "." + name, child, flags));
        } else {
            throw IndexError.COMPUTED_WILDCARD_PROJECTION.error("A wildcardProjection takes 1 or 0 for " + path);
        }
    }

    /** Whether everything at and below the path is indexed. */
    boolean covers(FieldPath path) {
        return inclusive
                ? listed.stream().anyMatch(path::startsWith)
                : listed.stream().noneMatch(other -> path.startsWith(other) || other.startsWith(path));
    }

    /**
     * The wildcard's part of each key. With {@code atLeastOne}, a document without such paths gets a placeholder, for the
     * index's other fields.
     */
    IndexKeys entries(BsonDocument document, Collation collation, boolean atLeastOne) {
        List<byte[]> entries = new ArrayList<>();
        long arrays = visitFields("", document, (path, value) -> {
            if (covers(FieldPath.of(path))) {
                byte[] name = KeyEncoding.encode(new BsonString(path), Collation.SIMPLE);
                entries.add(KeyEncoding.concat(name, KeyEncoding.encode(value, collation)));
            }
        });
        if (atLeastOne && entries.isEmpty()) {
            entries.add(KeyEncoding.encode(new BsonMinKey(), collation));
        }
        return new IndexKeys(entries, arrays);
    }

    /** Returns the bits of the paths under which the document can have several keys. */
    private long visitFields(String prefix, BsonDocument document, BiConsumer<String, BsonValue> add) {
        long arrays = 0;
        for (Map.Entry<String, BsonValue> field : document.entrySet()) {
            String path = prefix + field.getKey();
            arrays |=
                    visit(path, field.getValue(), false, add) | (field.getKey().contains(".") ? noted(path) : 0);
        }
        return arrays;
    }

    private long visit(String path, BsonValue value, boolean inArray, BiConsumer<String, BsonValue> add) {
        if (value instanceof BsonDocument document && !document.isEmpty()) {
            return visitFields(path + ".", document, add);
        }
        if (!(value instanceof BsonArray array) || inArray) {
            add.accept(path, value);
            return 0;
        }
        if (array.isEmpty()) {
            add.accept(path, new BsonUndefined());
        }
        array.forEach(element -> visit(path, element, true, add));
        return noted(path);
    }

    private long noted(String dotted) {
        FieldPath path = FieldPath.of(dotted);
        return covers(path) || listed.stream().anyMatch(other -> other.startsWith(path)) ? bitsOf(dotted) : 0;
    }

    /** The bits are a Bloom filter of 63 bits, which is stored: the hash must stay as it is. */
    private static long bitsOf(String path) {
        int places = Long.SIZE - 1;
        int hash = (path.hashCode() * 0x9E3779B9) >>> 1;
        return (1L << (hash % places)) | (1L << (hash / places % places));
    }

    /** False only if no document of the index has had an array at the path or on the way to it. */
    static boolean mayHaveArrays(FieldPath path, long multikeyFields) {
        for (int size = 1; size <= path.size(); size++) {
            long bits = bitsOf(path.slice(0, size).toString());
            if ((multikeyFields & bits) == bits) {
                return true;
            }
        }
        return (multikeyFields & IndexKeys.NOTES_PATHS) == 0;
    }
}
