package org.ostraca.cluster.placement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.value.Collation;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;

class RangedKeyTest {
    private static final List<String> VALUES = List.of(
            "{$minKey: 1}",
            "null",
            "-1.5",
            "0",
            "1",
            "{$numberLong: '2'}",
            "300",
            "''",
            "'a'",
            "'a\\u0000'",
            "'ab'",
            "{x: 1}",
            "true",
            "{$maxKey: 1}");

    private static ShardKey key(String pattern) {
        return ShardKey.parse(BsonDocument.parse(pattern), false, false);
    }

    private static List<BsonDocument> documents() {
        return VALUES.stream()
                .flatMap(a -> VALUES.stream().map(b -> BsonDocument.parse("{a: " + a + ", b: " + b + "}")))
                .toList();
    }

    @Test
    void tokensAreInTheOrderOfTheirValuesAndTellWhereTheyEnd() {
        List<Token> tokens =
                documents().stream().map(key("{a: 1, b: 1}")::tokenOf).toList();
        assertThat(tokens)
                .doesNotHaveDuplicates()
                .isSortedAccordingTo(Comparator.comparing(Token::toBytes, Arrays::compareUnsigned));
        assertThat(tokens).allSatisfy(token -> assertThat(Token.read(token.followedBy(new byte[] {0x40, 0}), 0, true))
                .isEqualTo(token));
    }

    @Test
    void theStoredFormStays() {
        assertThat(key("{a: 1, b: 1}")
                        .tokenOf(BsonDocument.parse("{a: 1, b: 'ab'}"))
                        .toBytes())
                .asHexString()
                .isEqualTo("2C01004061620000");
    }

    @Property(seed = "1", tries = 300)
    void everyMatchIsInTheScopeOfExactlyItsOwner(@ForAll Random random) {
        ShardKey key =
                key(pick(random, List.of("{a: 1}", "{a: 1, b: 1}", "{a: 1, b: 'hashed'}", "{a: 'hashed', b: 1}")));
        List<BsonDocument> documents = documents();
        RangeMap ranges = RangeMap.whole(key, "s0", 0);
        for (int i = 0; i < 5; i++) {
            Bound min = key.boundOf(pick(random, documents));
            ranges = ranges.reassign(min, ranges.chunkAt(min.place()).max(), "s" + random.nextInt(3), 0);
        }
        Filter filter = Filter.parse(BsonDocument.parse(condition(random, 2)), QueryContext.simple());
        Map<String, Scope> scopes = ranges.divide(key.scopeOf(filter, Collation.SIMPLE));
        assertThat(scopes).isNotEmpty();
        for (Map.Entry<String, Scope> each : scopes.entrySet()) {
            assertThat(each.getValue().isWithin(List.of(), ranges.rangesOf(each.getKey())))
                    .isTrue();
        }
        for (BsonDocument match : documents.stream().filter(filter::matches).toList()) {
            Token token = key.tokenOf(match);
            assertThat(scopes.keySet().stream()
                            .filter(shard -> scopes.get(shard).membership().test(token)))
                    .as("%s under %s", match, filter.source())
                    .containsExactly(ranges.owner(token));
        }
    }

    private static String condition(Random random, int depth) {
        if (depth > 0 && random.nextInt(3) > 0) {
            return "{%s: [%s, %s]}"
                    .formatted(
                            pick(random, List.of("$and", "$and", "$or", "$nor")),
                            condition(random, depth - 1),
                            condition(random, depth - 1));
        }
        String value = pick(random, VALUES);
        String field = pick(random, List.of("a", "a", "b"));
        String operator = pick(random, List.of("$eq", "$eq", "$ne", "$lt", "$lte", "$gt", "$gte"));
        return switch (random.nextInt(8)) {
            case 0 -> "{%s: {$in: [%s, %s]}}".formatted(field, value, pick(random, VALUES));
            case 1 ->
                "{%s: %s}"
                        .formatted(
                                field,
                                pick(
                                        random,
                                        List.of("/^a/", "{$type: 'number'}", "{$exists: false}", "{$not: {$gt: 0}}")));
            case 2 -> "{$expr: {%s: ['$%s', %s]}}".formatted(operator, field, value);
            default -> "{%s: {%s: %s}}".formatted(field, operator, value);
        };
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Test
    void aBoundAtALongValueIsShortAndNotAboveIt() {
        ShardKey key = key("{a: 1, b: 1}");
        BsonDocument document = new BsonDocument("a", new BsonString("\uD83D\uDE00".repeat(5_000)));
        Bound bound = key.boundOf(document);
        assertThat(bound.place()).hasSizeBetween(100, 512);
        assertThat(Arrays.compareUnsigned(bound.place(), key.tokenOf(document).toBytes()))
                .isNegative();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{a: 'x', b: 1.5}",
                "{a: -7, b: {$minKey: 1}}",
                "{a: null, b: {$maxKey: 1}}",
                "{a: {$maxKey: 1}, b: {$maxKey: 1}}",
                "{a: {$minKey: 1}, b: {$minKey: 1}}",
                "{a: {$date: 5}, b: 1e300}"
            })
    void aBoundIsFoundAgainFromItsPlace(String json) {
        Bound bound = Bound.of(BsonDocument.parse(json));
        Bound found = Bound.at(bound.place(), ShardKey.parse(BsonDocument.parse("{a: 1, b: 1}"), false, false));
        assertThat(Bound.of(found.value())).isEqualTo(bound);
    }

    @Test
    void aBoundThatCannotBeDecodedKeepsItsPlaceUnderALongerKey() {
        Bound bound = Bound.of(BsonDocument.parse("{a: {nested: 1}}"));
        Bound found = Bound.at(bound.place(), ShardKey.parse(BsonDocument.parse("{a: 1}"), false, false));
        assertThat(found.extendedTo(ShardKey.parse(BsonDocument.parse("{a: 1, b: 1}"), false, false)))
                .isEqualTo(bound);
    }
}
