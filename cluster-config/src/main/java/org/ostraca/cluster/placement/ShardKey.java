package org.ostraca.cluster.placement;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;
import org.ostraca.query.filter.Filter;

/**
 * The placement of a sharded collection: the values at these paths are hashed together, unless some are ranged.
 *
 * @param globalId whether {@code _id} is unique in the whole collection, and not only in each logical shard
 * @param hierarchical whether documents that share the first values lie together
 * @param ranged the paths whose values keep their order. If there are any, at most one other is hashed
 */
public record ShardKey(List<String> paths, boolean globalId, boolean hierarchical, List<String> ranged)
        implements Placement {
    /** Each prefix is up to 64 runs of keys to read, so there may be fewer of them. */
    private static final int MAX_ROUTED_PREFIXES = 200;
    /** A filter that allows more key values than this is sent to every shard. */
    static final int MAX_ROUTED_VALUES = 10_000;

    private static final int MAX_SHOWN_BYTES = 4_096;
    private static final BsonString HASHED = new BsonString("hashed");

    public static ShardKey parse(BsonDocument pattern, boolean globalId, boolean hierarchical) {
        if (hierarchical && pattern.size() > Hierarchy.MAX_LEVELS) {
            throw ErrorCode.BAD_VALUE.error("A hierarchical key has at most " + Hierarchy.MAX_LEVELS + " levels");
        }
        if (pattern.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("The shard key is empty: write it as {field: \"hashed\"} or {field: 1}");
        }
        List<String> ranged = new ArrayList<>();
        pattern.forEach((path, kind) -> {
            if (kind instanceof BsonNumber number && number.doubleValue() == 1) {
                ranged.add(path);
            } else if (!HASHED.equals(kind)) {
                throw ErrorCode.BAD_VALUE.error("A field of a shard key is hashed or ascending: write {\"" + path
                        + "\": \"hashed\"} or {\"" + path + "\": 1}");
            }
            if (Arrays.stream(path.split("\\.", -1)).anyMatch(part -> part.isEmpty() || part.startsWith("$"))) {
                throw ErrorCode.BAD_VALUE.error("'" + path + "' is not a field path: no part may be empty or start"
                        + " with '$'. Write the key as {field: \"hashed\"}");
            }
        });
        if (!ranged.isEmpty() && (hierarchical || pattern.size() - ranged.size() > 1)) {
            throw ErrorCode.BAD_VALUE.error(
                    hierarchical
                            ? "Every level of a hierarchical key is \"hashed\". A ranged key routes its prefixes without that option"
                            : "A ranged key has at most one \"hashed\" field: hash all of them, or write 1 for the others");
        }
        if (!ranged.isEmpty() && pattern.size() > RangedTokens.MAX_FIELDS) {
            throw ErrorCode.BAD_VALUE.error("A ranged key has at most " + RangedTokens.MAX_FIELDS + " fields");
        }
        return new ShardKey(
                List.copyOf(pattern.keySet()), globalId, hierarchical && pattern.size() > 1, List.copyOf(ranged));
    }

    @Override
    public boolean isRanged() {
        return !ranged.isEmpty();
    }

    /** The first paths, in whose order the documents are stored. */
    public List<String> orderedPaths() {
        return paths.stream().takeWhile(ranged::contains).toList();
    }

    /** Whether it has the other's fields, and perhaps more after them. */
    public boolean startsWith(ShardKey other) {
        return paths.size() >= other.paths.size()
                && paths.subList(0, other.paths.size()).equals(other.paths)
                && other.paths.stream().allMatch(path -> ranged.contains(path) == other.ranged.contains(path));
    }

    /** Of a ranged key: the bound at the document's logical shard, or somewhat below it if its values are large. */
    public Bound boundOf(BsonDocument document) {
        return new RangedTokens(this).bound(valuesOf(document));
    }

    /** Of a ranged key: a bound that a client gave for the first fields. */
    public Bound boundFrom(BsonDocument prefix) {
        if (prefix.size() > paths.size() || !List.copyOf(prefix.keySet()).equals(paths.subList(0, prefix.size()))) {
            throw ErrorCode.SHARD_KEY_NOT_FOUND.error(
                    Values.show(prefix) + " is not a prefix of the shard key " + Values.show(pattern()));
        }
        return Bound.filled(paths, Bound.parse(prefix).value(), new BsonMinKey());
    }

    /** Of a ranged key: a bound that a client gave for all fields. */
    public Bound wholeBound(BsonDocument value) {
        if (!value.keySet().equals(Set.copyOf(paths))) {
            throw ErrorCode.BAD_VALUE.error(Values.show(value) + " must have each field of the shard key "
                    + Values.show(pattern()) + ", and no other");
        }
        return Bound.filled(paths, Bound.parse(value).value(), new BsonMinKey());
    }

    public ShardKey withGlobalId(boolean global) {
        return new ShardKey(paths, global, hierarchical, ranged);
    }

    public BsonDocument pattern() {
        BsonDocument pattern = new BsonDocument();
        paths.forEach(path -> pattern.put(path, ranged.contains(path) ? new BsonInt32(1) : HASHED));
        return pattern;
    }

    @Override
    public Token tokenOf(BsonDocument document) {
        return tokenOf(valuesOf(document));
    }

    private List<BsonValue> valuesOf(BsonDocument document) {
        List<BsonValue> values = new ArrayList<>(paths.size());
        for (String path : paths) {
            values.add(valueAt(document, path));
        }
        return values;
    }

    private Token tokenOf(List<BsonValue> values) {
        if (isRanged()) {
            return new RangedTokens(this).token(values);
        }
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
    public Scope scopeOf(Filter filter, Collation collation) {
        List<List<BsonValue>> fixed = new ArrayList<>();
        long combinations = 1;
        for (String path : paths) {
            List<BsonValue> values = filter.equalities(path);
            int limit = fixed.size() == paths.size() - 1 || !hierarchical ? MAX_ROUTED_VALUES : MAX_ROUTED_PREFIXES;
            if (values == null
                    || values.isEmpty()
                    || combinations * values.size() > limit
                    || !arePlacedAsTheyCompare(values, collation)) {
                break;
            }
            combinations *= values.size();
            fixed.add(values);
        }
        if (fixed.size() == paths.size()) {
            return new Scope(List.copyOf(combine(fixed, this::tokenOf)), List.of());
        }
        if (isRanged()) {
            RangedTokens tokens = new RangedTokens(this);
            return tokens.scope(combine(fixed, tokens::prefix), fixed.size(), filter);
        }
        return hierarchical && !fixed.isEmpty()
                ? new Scope(
                        List.of(),
                        List.of(),
                        List.copyOf(combine(fixed, values -> Hierarchy.prefix(hashesOf(values), paths.size()))),
                        List.of())
                : Scope.ALL_BUCKETS;
    }

    /** Strings are placed by their bytes, and other bytes can be equal to these under a collation. */
    private static boolean arePlacedAsTheyCompare(List<BsonValue> values, Collation collation) {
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
