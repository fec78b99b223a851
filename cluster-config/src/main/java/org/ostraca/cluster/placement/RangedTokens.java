package org.ostraca.cluster.placement;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonMinKey;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.index.FieldRanges;
import org.ostraca.index.KeyRange;
import org.ostraca.query.filter.Filter;

/**
 * The tokens of a ranged key: the key encodings of its values, one after another. A hashed field has the high half of its
 * hash in its place, as a long, and the low half after all fields.
 */
record RangedTokens(ShardKey key) {
    static final int MAX_FIELDS = 32;

    /** Of one value in a bound that Ostraca chooses. */
    private static final int MAX_VALUE_BYTES = 512;

    Token token(List<BsonValue> values) {
        byte[] bytes = prefix(values).from();
        for (int i = 0; i < values.size(); i++) {
            if (isHashed(i)) {
                bytes = KeyEncoding.concat(
                        bytes,
                        encode(new BsonInt64(Token.of(encode(values.get(i))).low())));
            }
        }
        return Token.ranged(bytes);
    }

    /** The tokens whose first fields have these values. */
    TokenRange prefix(List<BsonValue> values) {
        byte[] bytes = {};
        for (int i = 0; i < values.size(); i++) {
            bytes = KeyEncoding.concat(bytes, encode(placed(values, i)));
        }
        return bytes.length == 0 ? TokenRange.ALL : new TokenRange(bytes, KeyRange.successor(bytes));
    }

    /** Narrows the prefixes, each of so many fields, by what the filter allows in the next field. */
    Scope scope(Collection<TokenRange> prefixes, int fields, Filter filter) {
        List<KeyRange> next = isHashed(fields)
                ? null
                : FieldRanges.of(filter, FieldPath.of(key.paths().get(fields)));
        if (next != null && (long) next.size() * prefixes.size() > ShardKey.MAX_ROUTED_VALUES) {
            next = List.of(
                    new KeyRange(next.get(0).from(), next.get(next.size() - 1).to()));
        }
        List<TokenRange> ranges = new ArrayList<>();
        for (TokenRange prefix : prefixes.stream()
                .sorted(Comparator.comparing(TokenRange::from, Arrays::compareUnsigned))
                .toList()) {
            if (next == null) {
                TokenRange.append(ranges, prefix);
            } else {
                next.forEach(values -> TokenRange.append(
                        ranges,
                        new TokenRange(
                                KeyEncoding.concat(prefix.from(), values.from()),
                                KeyEncoding.concat(prefix.from(), values.to()))));
            }
        }
        return Scope.ofRanges(ranges.isEmpty() ? List.of(TokenRange.NONE) : ranges);
    }

    Bound bound(List<BsonValue> values) {
        BsonDocument start = new BsonDocument();
        for (int i = 0; i < values.size(); i++) {
            BsonValue value = placed(values, i);
            if (encode(value).length > MAX_VALUE_BYTES) {
                if (value instanceof BsonString text) {
                    String whole = text.getValue();
                    start.put(
                            key.paths().get(i),
                            new BsonString(whole.substring(0, whole.offsetByCodePoints(0, MAX_VALUE_BYTES / 4 - 1))));
                }
                break;
            }
            start.put(key.paths().get(i), value);
        }
        return Bound.filled(key.paths(), start, new BsonMinKey());
    }

    private BsonValue placed(List<BsonValue> values, int field) {
        return isHashed(field)
                ? new BsonInt64(Token.of(encode(values.get(field))).high() ^ Long.MIN_VALUE)
                : values.get(field);
    }

    private boolean isHashed(int field) {
        return !key.ranged().contains(key.paths().get(field));
    }

    private static byte[] encode(BsonValue value) {
        return KeyEncoding.encode(value, Collation.SIMPLE);
    }
}
