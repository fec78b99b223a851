package org.ostraca.query.value;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.FieldPath;

/** Values from a small universe, so that equal and nearly equal ones meet often. */
public final class RandomValues {
    private static final List<String> NAMES = List.of("a", "b", "0");
    private static final BsonArray EDGE_CASES = BsonArray.parse("""
            [MinKey, MaxKey, null, undefined, true, false, 0, -0.0, 1, 1.0, -1, 255, 256, -256, -257, 0.1, -0.1, 1.5,
             NaN, Infinity, -Infinity, 4.9e-324, 1.7976931348623157e308, 9007199254740992.0, 9223372036854775808.0,
             -9223372036854775808.0, -1e19, NumberLong(1), NumberLong("9007199254740993"),
             NumberLong("9223372036854775807"), NumberLong("-9223372036854775808"), NumberDecimal("1.00"),
             NumberDecimal("-0E+9"), NumberDecimal("0.1"), NumberDecimal("-0.1"), NumberDecimal("0.10"),
             NumberDecimal("1.5"), NumberDecimal("NaN"), NumberDecimal("-Infinity"), NumberDecimal("1E+400"),
             NumberDecimal("-1E+400"), NumberDecimal("-2E+400"), NumberDecimal("1E-400"), NumberDecimal("-1E-400"),
             NumberDecimal("9223372036854775807.5"), NumberDecimal("-9223372036854775808.5"),
             NumberDecimal("9223372036854775808"), "", "a", "A", "ab", "b", "a\\u0000", "a\\u0001", "é", "\\uffff", "😀",
             {$symbol: "a"}, /a/, /^a/, /^ab?/, /^A/i, BinData(0, ""), BinData(0, "/w=="), BinData(128, "AA=="),
             BinData(0, "AAA="), ObjectId("0000000000000000000000ff"), ObjectId("ff0000000000000000000000"),
             {$date: -1}, {$date: 1}, Timestamp(1, 1), {$timestamp: {t: 4294967295, i: 0}}, {$code: "a"},
             {$code: "a", $scope: {a: 1}}, [], {}]""");

    private final Random random;

    public RandomValues(Random random) {
        this.random = random;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    public BsonValue scalar() {
        return random.nextBoolean() ? new BsonInt32(random.nextInt(3)) : pick(EDGE_CASES);
    }

    /** A number of any type and size. */
    public BsonValue number() {
        long digits = random.nextLong() >> random.nextInt(Long.SIZE);
        BigDecimal decimal = BigDecimal.valueOf(digits, random.nextInt(8) - 4);
        return pick(List.of(
                new BsonInt64(digits),
                new BsonDouble(decimal.doubleValue()),
                new BsonDecimal128(new Decimal128(decimal)),
                new BsonDecimal128(Decimals.of(new BigDecimal(decimal.doubleValue())))));
    }

    public BsonValue value(int depth) {
        return switch (depth == 0 ? -1 : random.nextInt(4)) {
            case 0 -> document(depth - 1);
            case 1 ->
                new BsonArray(Stream.generate(() -> value(depth - 1))
                        .limit(random.nextInt(4))
                        .toList());
            default -> scalar();
        };
    }

    public BsonDocument document(int depth) {
        BsonDocument document = new BsonDocument();
        for (String name : NAMES) {
            if (random.nextInt(4) > (FieldPath.isDigits(name) ? 2 : 0)) {
                document.put(name, value(depth));
            }
        }
        return document;
    }
}
