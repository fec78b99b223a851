package org.ostraca.cluster.placement;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.query.filter.Filter;

/**
 * The placement of a sharded collection: the values at these paths are hashed together.
 *
 * @param globalId whether {@code _id} is unique in the whole collection, and not only in each logical shard
 * @param hierarchical whether documents that share the first values lie together
 */
public record ShardKey(List<String> paths, boolean globalId, boolean hierarchical) implements Placement {
    /** Each prefix is up to 64 runs of keys to read, so there may be fewer of them. */
    private static final int MAX_ROUTED_PREFIXES = 200;
    /** A filter that allows more key values than this is sent to every shard. */
    private static final int MAX_ROUTED_VALUES = 10_000;

    private static final int MAX_SHOWN_BYTES = 4_096;
    private static final BsonString HASHED = new BsonString("hashed");

    public static ShardKey parse(BsonDocument pattern, boolean globalId, boolean hierarchical) {
        if (hierarchical && pattern.size() > Hierarchy.MAX_LEVELS) {
            throw ErrorCode.BAD_VALUE.error("A hierarchical key has at most " + Hierarchy.MAX_LEVELS + " levels");
        }
        if (pattern.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("The shard key is empty: write it as {field: \"hashed\"}");
        }
        pattern.forEach((path, kind) -> {
            if (!HASHED.equals(kind)) {
                throw ErrorCode.BAD_VALUE.error(
                        "Every field of a shard key is hashed: write {\"" + path + "\": \"hashed\"}");
            }
            if (Arrays.stream(path.split("\\.", -1)).anyMatch(part -> part.isEmpty() || part.startsWith("$"))) {
                throw ErrorCode.BAD_VALUE.error("'" + path + "' is not a field path: no part may be empty or start"
                        + " with '$'. Write the key as {field: \"hashed\"}");
            }
        });
        return new ShardKey(List.copyOf(pattern.keySet()), globalId, hierarchical && pattern.size() > 1);
    }

    public ShardKey withGlobalId(boolean global) {
        return new ShardKey(paths, global, hierarchical);
    }

    public BsonDocument pattern() {
        BsonDocument pattern = new BsonDocument();
        paths.forEach(path -> pattern.put(path, HASHED));
        return pattern;
    }

    @Override
    public Token tokenOf(BsonDocument document) {
        List<BsonValue> values = new ArrayList<>(paths.size());
        for (String path : paths) {
            values.add(valueAt(document, path));
        }
        return tokenOf(values);
    }

    private Token tokenOf(List<BsonValue> values) {
        List<Token> hashes = hashesOf(values);
        return hierarchical ? Hierarchy.token(hashes) : hashes.get(hashes.size() - 1);
    }

    /** The hash of the first value, of the first two, and so on. */
    private static List<Token> hashesOf(List<BsonValue> values) {
        List<Token> hashes = new ArrayList<>(values.size());
        byte[] canonical = {};
        for (BsonValue value : values) {
            canonical = extend(canonical, value);
            hashes.add(Token.of(canonical));
        }
        return hashes;
    }

    /** The shard-key value of a document, for reports that list many: one that is too large is the start of its JSON. */
    public BsonDocument shown(BsonDocument document) {
        BsonDocument value = valueOf(document);
        value.replaceAll((path, field) -> {
            RawDocument alone = RawDocument.of(new BsonDocument(path, field));
            return alone.byteLength() <= MAX_SHOWN_BYTES
                    ? alone.get(path)
                    : new BsonString(alone.toJson().substring(0, MAX_SHOWN_BYTES / 16) + "...");
        });
        return value;
    }

    /** The shard-key value of a document, for messages. */
    public BsonDocument valueOf(BsonDocument document) {
        BsonDocument value = new BsonDocument();
        paths.forEach(path -> value.put(path, valueAt(document, path)));
        return value;
    }

    @Override
    public Map<String, Scope> targets(BucketMap buckets, Filter filter, Collation collation) {
        List<List<BsonValue>> fixed = new ArrayList<>();
        long combinations = 1;
        for (String path : paths) {
            List<BsonValue> values = filter.equalities(path);
            int limit = fixed.size() == paths.size() - 1 || !hierarchical ? MAX_ROUTED_VALUES : MAX_ROUTED_PREFIXES;
            if (values == null
                    || values.isEmpty()
                    || combinations * values.size() > limit
                    || !hashAsTheyCompare(values, collation)) {
                break;
            }
            combinations *= values.size();
            fixed.add(values);
        }
        if (fixed.size() == paths.size()) {
            return buckets.divide(combine(fixed, this::tokenOf));
        }
        return hierarchical && !fixed.isEmpty()
                ? buckets.dividePrefixes(combine(fixed, values -> Hierarchy.prefix(hashesOf(values), paths.size())))
                : buckets.divide(null);
    }

    /** Strings hash by their bytes, and other bytes can be equal to these under a collation. */
    private static boolean hashAsTheyCompare(List<BsonValue> values, Collation collation) {
        return collation.isSimple()
                || values.stream().noneMatch(value -> value.isString() || value.isSymbol() || value.isDocument());
    }

    /** The distinct places of all combinations of one value for each field. */
    private static <T> Set<T> combine(List<List<BsonValue>> choices, Function<List<BsonValue>, T> place) {
        List<List<BsonValue>> combinations = List.of(List.of());
        for (List<BsonValue> values : choices) {
            List<List<BsonValue>> longer = new ArrayList<>();
            for (List<BsonValue> start : combinations) {
                for (BsonValue value : values) {
                    List<BsonValue> combination = new ArrayList<>(start);
                    combination.add(value);
                    longer.add(combination);
                }
            }
            combinations = longer;
        }
        Set<T> places = new LinkedHashSet<>();
        combinations.forEach(values -> places.add(place.apply(values)));
        return places;
    }

    private static byte[] extend(byte[] prefix, BsonValue value) {
        byte[] encoded = KeyEncoding.encode(value, Collation.SIMPLE);
        return prefix.length == 0
                ? encoded
                : ByteBuffer.allocate(prefix.length + encoded.length)
                        .put(prefix)
                        .put(encoded)
                        .array();
    }

    private static BsonValue valueAt(BsonDocument document, String path) {
        BsonValue value = document;
        for (String part : path.split("\\.", -1)) {
            value = value.isDocument() ? value.asDocument().get(part) : null;
            if (value == null) {
                return BsonNull.VALUE;
            }
            if (value.isArray()) {
                throw ErrorCode.SHARD_KEY_NOT_FOUND.error(
                        "The shard key '" + path + "' cannot be an array or lie inside one");
            }
        }
        if (value.isRegularExpression() || value.getBsonType() == BsonType.UNDEFINED) {
            throw ErrorCode.SHARD_KEY_NOT_FOUND.error(
                    "The shard key '" + path + "' cannot be a regular expression or undefined");
        }
        return value;
    }
}
