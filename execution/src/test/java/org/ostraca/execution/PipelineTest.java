package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.stage.StageParser;

class PipelineTest {
    private static List<BsonDocument> numbered(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new BsonDocument("_id", new BsonInt32(i)))
                .toList();
    }

    @Test
    void aJoinWithoutAnIndexReadsTheOtherSideOnce() {
        FakeEnvironment environment = new FakeEnvironment(numbered(5000));
        environment.indexed = false;

        assertThat(environment
                        .run(
                                "[{$lookup: {from: 'c', localField: '_id', foreignField: '_id', as: 'r'}}, {$unwind: '$r'}]")
                        .toList())
                .hasSize(5000);
        assertThat(environment.reads).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "localField: '_id', foreignField: '_id'",
                "localField: '_id', foreignField: '_id', pipeline: [{$project: {_id: 1}}]",
                "let: {v: '$_id'}, pipeline: [{$match: {$expr: {$eq: ['$$v', '$_id']}}}]",
                "let: {v: ['$_id']}, pipeline: [{$match: {_id: {$gte: 0}, $expr: {$and: [true, {$in: ['$_id', '$$v']}]}}}]"
            })
    void joinProbesInBatches(String join) {
        FakeEnvironment environment = new FakeEnvironment(numbered(1000));
        List<BsonDocument> joined = environment
                .run("[{$lookup: {from: 'c', as: 'r', " + join + "}}]")
                .toList();
        assertThat(joined).hasSize(1000).allSatisfy(document -> assertThat(
                        document.getArray("r").getValues())
                .containsExactly(new BsonDocument("_id", document.get("_id"))));
        assertThat(environment.reads).isLessThan(10);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{$unionWith: 'c'}, {$skip: 3}",
                "{$group: {_id: '$_id'}}",
                "{$facet: {a: [{$unionWith: 'c'}, {$skip: 3}, {$limit: 1}]}}",
                "{$lookup: {from: 'c', pipeline: [], as: 'r'}}, {$unwind: '$r'}"
            })
    void closingEarlyClosesEveryStreamOnce(String stages) {
        FakeEnvironment environment = new FakeEnvironment(numbered(3));
        try (DocumentStream output = environment.run("[" + stages + "]")) {
            assertThat(output.next()).isNotNull();
        }
        assertThat(environment.closes).isEqualTo(environment.reads);
    }

    @Test
    void groupRefusesPastTheMemoryLimit() {
        BsonDocument large = new BsonDocument("text", new BsonString("x".repeat(1 << 20)));
        DocumentStream output = new FakeEnvironment(Collections.nCopies(101, RawDocument.of(large)))
                .run("[{$group: {_id: {$rand: {}}, kept: {$first: '$text'}}}]");
        assertThatThrownBy(output::next)
                .isInstanceOfSatisfying(OstracaException.class, error -> assertThat(error.code())
                        .isEqualTo(ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED.code()));
    }

    @Test
    void updateUsesTheVariablesOfTheCommandAndOnlyReshapes() {
        QueryContext context = QueryContext.simple()
                .withVariables(Expression.evaluateLet(
                        BsonDocument.parse("{a: 2, b: {$add: ['$$a', 1]}}"), QueryContext.simple()));
        assertThat(StageParser.forUpdate(FakeEnvironment.parse("[{$set: {n: '$$b'}}]"), context)
                        .apply(BsonDocument.parse("{_id: 1}")))
                .isEqualTo(BsonDocument.parse("{_id: 1, n: 3}"));
        assertThatThrownBy(() -> StageParser.forUpdate(FakeEnvironment.parse("[{$match: {}}]"), context))
                .hasMessageContaining("cannot use $match");
    }
}
