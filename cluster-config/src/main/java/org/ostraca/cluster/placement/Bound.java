package org.ostraca.cluster.placement;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyDecoding;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;

/**
 * Where a range of a shard key begins or ends.
 *
 * @param value as clients see it, with the hash in place of a hashed field's value
 * @param place among the tokens. Bounds with the same place are equal
 */
public record Bound(BsonDocument value, byte[] place) implements Comparable<Bound> {
    /** Bounds live in the catalog, and in every router. */
    static final int MAX_BYTES = 8 * 1024;

    public static Bound of(BsonDocument value) {
        List<BsonValue> values = new ArrayList<>(value.values());
        if (values.stream().allMatch(BsonMaxKey.class::isInstance)) {
            return new Bound(value, TokenRange.ALL.to());
        }
        while (!values.isEmpty() && values.get(values.size() - 1) instanceof BsonMinKey) {
            values.remove(values.size() - 1);
        }
        byte[] place = {};
        for (BsonValue each : values) {
            place = KeyEncoding.concat(place, KeyEncoding.encode(each, Collation.SIMPLE));
        }
        // A copy, which keeps no message alive.
        return new Bound(new RawDocument(RawDocument.of(value).toBytes(), 0), place);
    }

    /** A bound that a client gave. */
    public static Bound parse(BsonDocument value) {
        if (value.isEmpty()
                || value.values().stream()
                        .anyMatch(each ->
                                each.isArray() || each.isRegularExpression() || each instanceof BsonUndefined)) {
            throw ErrorCode.BAD_VALUE.error(Values.show(value)
                    + " is no bound: it needs a value of the shard key, or MinKey or MaxKey, for each field");
        }
        if (RawDocument.of(value).byteLength() > MAX_BYTES) {
            throw ErrorCode.BAD_VALUE.error("The bound of a range has at most " + MAX_BYTES + " bytes");
        }
        return of(value);
    }

    static Bound filled(List<String> paths, BsonDocument start, BsonValue rest) {
        BsonDocument value = new BsonDocument();
        paths.forEach(path -> value.put(path, start.get(path, rest)));
        return of(value);
    }

    /** The bound of which only the place is known. A value that cannot be decoded shows as its encoding. */
    public static Bound at(byte[] place, ShardKey key) {
        if (Arrays.equals(place, TokenRange.ALL.to())) {
            return filled(key.paths(), RawDocument.EMPTY, new BsonMaxKey());
        }
        BsonDocument start = new BsonDocument();
        for (int from = 0; from < place.length; ) {
            byte[] field = Arrays.copyOfRange(place, from, KeyDecoding.end(place, from, false));
            start.put(
                    key.paths().get(start.size()),
                    requireNonNullElse(KeyDecoding.anyValue(field), new BsonBinary(field)));
            from += field.length;
        }
        return new Bound(filled(key.paths(), start, new BsonMinKey()).value, place);
    }

    /** The same place, under a key with more fields. */
    Bound extendedTo(ShardKey key) {
        return new Bound(
                filled(
                                key.paths(),
                                value,
                                Arrays.equals(place, TokenRange.ALL.to()) ? new BsonMaxKey() : new BsonMinKey())
                        .value,
                place);
    }

    public TokenRange upTo(Bound end) {
        return new TokenRange(place, end.place);
    }

    @Override
    public int compareTo(Bound other) {
        return Arrays.compareUnsigned(place, other.place);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bound that && Arrays.equals(place, that.place);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(place);
    }

    @Override
    public String toString() {
        return Values.show(value);
    }
}
