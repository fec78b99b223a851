package org.ostraca.cluster.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;

class ShardKeyTest {
    private static final BucketMap BUCKETS = BucketMap.even(List.of("w", "x", "y", "z"));
    private static final Map<String, Scope> EVERYWHERE = BUCKETS.divide(Scope.ALL_BUCKETS);
    private static final ShardKey SINGLE = new ShardKey(List.of("a"), false, false, List.of());
    private static final ShardKey NESTED = new ShardKey(List.of("a.b"), false, false, List.of());
    private static final ShardKey COMPOUND = new ShardKey(List.of("a", "b"), false, false, List.of());
    private static final ShardKey LEVELS = new ShardKey(List.of("a", "b", "c"), false, true, List.of());

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "{a: -1}",
                "{a: 'hashed', b: 1, c: 'hashed'}",
                "{'': 'hashed'}",
                "{'a.': 'hashed'}",
                "{'a.$b': 'hashed'}"
            })
    void aPatternThatIsNeitherHashedNorRangedIsRefused(String pattern) {
        assertThatThrownBy(() -> ShardKey.parse(BsonDocument.parse(pattern), false, false))
                .matches(error -> OstracaException.from(error).is(ErrorCode.BAD_VALUE));
    }

    @Test
    void aHierarchyHasTwoOrThreeLevels() {
        assertThat(ShardKey.parse(SINGLE.pattern(), false, true)).isEqualTo(SINGLE);
        assertThat(ShardKey.parse(LEVELS.pattern(), false, true)).isEqualTo(LEVELS);
        BsonDocument four = LEVELS.pattern().append("_id", new BsonString("hashed"));
        assertThatThrownBy(() -> ShardKey.parse(four, false, true)).hasMessageContaining("at most 3 levels");
        assertThat(ShardKey.parse(four, false, false).paths()).containsExactly("a", "b", "c", "_id");
    }

    @Test
    void valuesShareATokenOnlyIfTheyAreEqual() {
        assertThat(List.of("{a: 1.0}", "{a: NumberLong(1)}", "{a: NumberDecimal('1.00')}"))
                .extracting(json -> token(SINGLE, json))
                .containsOnly(token(SINGLE, "{a: 1}"));
        assertThat(List.of("{a: 'ab', b: 'c'}", "{a: 'a', b: 'bc'}", "{a: 'c', b: 'ab'}", "{a: 'c'}", "{b: 'c'}"))
                .extracting(json -> token(COMPOUND, json))
                .doesNotHaveDuplicates();
    }

    @Test
    void aMissingValueIsNull() {
        assertThat(List.of("{}", "{a: {}}", "{a: 5}", "{a: null}", "{'a.b': 1}"))
                .extracting(json -> token(NESTED, json))
                .containsOnly(token(NESTED, "{a: {b: null}}"))
                .doesNotContain(token(NESTED, "{a: {b: 1}}"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{a: {b: []}}", "{a: [{b: 1}]}", "{a: {b: /x/}}", "{a: {b: undefined}}"})
    void aValueThatAnEqualityCouldNotFindIsRefused(String document) {
        assertThatThrownBy(() -> token(NESTED, document))
                .matches(error -> OstracaException.from(error).is(ErrorCode.SHARD_KEY_NOT_FOUND));
    }

    @Test
    void equalitiesOnTheWholeKeyNameEachCombinationOnce() {
        assertThat(tokens(targets(COMPOUND, "{a: {$in: [1, 1.0, 2]}, $or: [{b: 'x'}, {b: null}], c: {$gt: 1}}")))
                .containsExactlyInAnyOrder(
                        token(COMPOUND, "{a: 1, b: 'x'}"),
                        token(COMPOUND, "{a: 2, b: 'x'}"),
                        token(COMPOUND, "{a: 1}"),
                        token(COMPOUND, "{a: 2}"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{a: 1}",
                "{b: 1}",
                "{a: 1, b: {$gt: 1}}",
                "{a: 1, b: /x/}",
                "{a: 1, b: {$in: [1, /x/]}}",
                "{a: 1, b: {$in: []}}",
                "{a: 1, $or: [{b: 1}, {c: 1}]}"
            })
    void anyOtherFilterGoesToEveryShard(String filter) {
        assertThat(targets(COMPOUND, filter)).isEqualTo(EVERYWHERE);
    }

    @Test
    void textIsNotRoutedUnderACollation() {
        Collation caseless = Collation.parse(BsonDocument.parse("{locale: 'en', strength: 2}"));
        assertThat(targets(SINGLE, "{a: {$in: [1, 'x']}}", caseless)).isEqualTo(EVERYWHERE);
        assertThat(targets(SINGLE, "{a: {b: 'x'}}", caseless)).isEqualTo(EVERYWHERE);
        assertThat(tokens(targets(SINGLE, "{a: 1}", caseless))).containsExactly(token(SINGLE, "{a: 1}"));
    }

    @Test
    void onlyLeadingLevelsNarrowAHierarchicalKey() {
        assertThat(targets(LEVELS, "{b: 1, c: 1}")).isEqualTo(EVERYWHERE);
        assertThat(targets(LEVELS, "{a: 1, c: 1}")).hasSize(1).isEqualTo(targets(LEVELS, "{a: 1}"));
    }

    @Property(seed = "1", tries = 100)
    void aDocumentIsFoundByEachPrefixWhereverASplitFalls(
            @ForAll @Size(3) List<Integer> values, @ForAll @IntRange(min = 1, max = 3) int known) {
        BsonDocument document = new BsonDocument();
        IntStream.range(0, 3).forEach(i -> document.put(LEVELS.paths().get(i), new BsonInt32(values.get(i))));
        Token token = LEVELS.tokenOf(document);
        BucketMap split = BUCKETS.reassign(new BucketRange(token.bucket(), BucketRange.BUCKETS), "new");
        LEVELS.paths().subList(known, 3).forEach(document::remove);

        Map<String, Scope> targets =
                split.divide(LEVELS.scopeOf(Filter.parse(document, QueryContext.simple()), Collation.SIMPLE));
        assertThat(targets).hasSizeLessThanOrEqualTo(2);
        assertThat(targets.get("new").membership()).accepts(token);
        targets.forEach((shard, scope) ->
                assertThat(scope.isWithin(split.rangesOf(shard), List.of())).isTrue());
    }

    @Test
    void tooManyCombinationsAreNotListed() {
        assertThat(tokens(targets(COMPOUND, "{a: %s, b: %s}".formatted(anyOf(100), anyOf(100)))))
                .hasSize(10_000);
        assertThat(targets(COMPOUND, "{a: %s, b: %s}".formatted(anyOf(100), anyOf(101))))
                .isEqualTo(EVERYWHERE);
        assertThat(targets(LEVELS, "{a: 1, b: %s}".formatted(anyOf(201)))).isEqualTo(targets(LEVELS, "{a: 1}"));
    }

    @Test
    void aLargeValueIsShownByItsStart() {
        BsonDocument shown = COMPOUND.shown(BsonDocument.parse("{a: 1, b: '%s'}".formatted("x".repeat(5_000))));
        assertThat(shown.get("a")).isEqualTo(new BsonInt32(1));
        assertThat(shown.getString("b").getValue()).hasSizeLessThan(300).endsWith("xxx...");
    }

    private static String anyOf(int values) {
        return "{$in: " + IntStream.range(0, values).boxed().toList() + "}";
    }

    private static Token token(ShardKey key, String document) {
        return key.tokenOf(BsonDocument.parse(document));
    }

    private static List<Token> tokens(Map<String, Scope> targets) {
        return targets.values().stream()
                .flatMap(scope -> scope.tokens().stream())
                .toList();
    }

    private static Map<String, Scope> targets(ShardKey key, String filter) {
        return targets(key, filter, Collation.SIMPLE);
    }

    private static Map<String, Scope> targets(ShardKey key, String filter, Collation collation) {
        QueryContext context = QueryContext.forParsing(collation, new BsonDocument());
        return BUCKETS.divide(key.scopeOf(Filter.parse(BsonDocument.parse(filter), context), collation));
    }
}
