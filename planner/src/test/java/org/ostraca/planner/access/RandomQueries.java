package org.ostraca.planner.access;

import java.util.List;
import java.util.Random;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.query.value.RandomValues;

/** Filters, sorts and indexes over the few paths that {@link RandomValues} fills. */
final class RandomQueries {
    private static final List<String> PATHS = List.of("a", "a", "a", "b", "b", "a.a", "a.b", "a.0", "a.0.b", "a.b.a");
    private static final List<String> OPERATORS = List.of(
            "$eq",
            "$eq",
            "$eq",
            "$in",
            "$in",
            "$gt",
            "$gte",
            "$lt",
            "$lte",
            "$ne",
            "$nin",
            "$all",
            "$not",
            "$exists",
            "$type",
            "$size",
            "$mod",
            "$elemMatch",
            "$elemMatch");

    private final Random random;
    private final RandomValues values;

    RandomQueries(Random random) {
        this.random = random;
        this.values = new RandomValues(random);
    }

    BsonDocument filter(int depth) {
        BsonDocument filter = new BsonDocument();
        for (int i = random.nextInt(2); i >= 0; i--) {
            if (depth > 0 && random.nextInt(5) == 0) {
                filter.put(
                        values.pick(List.of("$and", "$or", "$or", "$nor")),
                        new BsonArray(List.of(filter(depth - 1), filter(depth - 1))));
            } else if (depth > 1 && random.nextInt(5) == 0) {
                filter.put("$expr", comparison());
            } else {
                filter.put(values.pick(PATHS), operators(depth));
            }
        }
        return filter;
    }

    BsonDocument among(String path) {
        return new BsonDocument(path, new BsonDocument("$in", operand("$in", 0)));
    }

    private BsonDocument comparison() {
        String operator = values.pick(List.of("$eq", "$in", "$gt", "$gte", "$lt", "$lte"));
        BsonValue constant =
                operator.equals("$in") ? new BsonArray(List.of(values.scalar(), values.scalar())) : values.scalar();
        return new BsonDocument(
                operator,
                new BsonArray(
                        List.of(new BsonString("$" + values.pick(PATHS)), new BsonDocument("$literal", constant))));
    }

    private BsonDocument operators(int depth) {
        BsonDocument operators = new BsonDocument();
        for (int i = random.nextInt(3) / 2; i >= 0; i--) {
            String operator = depth < 0 ? "$gte" : values.pick(OPERATORS);
            operators.put(operator, operand(operator, depth));
        }
        return operators;
    }

    private BsonValue operand(String operator, int depth) {
        return switch (operator) {
            case "$in", "$nin", "$all" -> new BsonArray(List.of(values.value(1), values.scalar()));
            case "$not" -> operators(depth - 1);
            case "$exists" -> BsonBoolean.valueOf(random.nextBoolean());
            case "$type" -> new BsonString(values.pick(List.of("int", "number", "string", "array", "null", "object")));
            case "$size" -> new BsonInt32(random.nextInt(3));
            case "$mod" -> BsonArray.parse("[2, 0]");
            case "$elemMatch" -> random.nextBoolean() ? operators(depth - 1) : filter(depth - 1);
            default -> random.nextInt(8) == 0 ? BsonNull.VALUE : values.value(random.nextInt(2));
        };
    }

    BsonDocument pattern() {
        BsonDocument pattern = new BsonDocument();
        for (int i = random.nextInt(3); i >= 0; i--) {
            pattern.put(values.pick(PATHS), new BsonInt32(random.nextBoolean() ? 1 : -1));
        }
        return pattern;
    }

    BsonDocument collation() {
        return BsonDocument.parse(random.nextInt(5) == 0 ? "{locale: 'en', strength: 1}" : "{locale: 'simple'}");
    }

    BsonDocument index() {
        BsonDocument index = new BsonDocument("key", pattern()).append("collation", collation());
        switch (random.nextInt(8)) {
            case 0 -> index.put("sparse", BsonBoolean.TRUE);
            case 1, 2 -> index.put("partialFilterExpression", filter(1));
            case 3 ->
                index.putAll(BsonDocument.parse(values.pick(List.of(
                        "{key: {'$**': 1}}",
                        "{key: {b: 1, 'a.$**': -1}}",
                        "{key: {'$**': 1}, wildcardProjection: {'a.b': 0}}",
                        "{key: {a: 'hashed', b: 1}}"))));
            default -> {}
        }
        return index;
    }
}
