package org.ostraca.router.shape;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.bson.RawDocument;

class QueryShapeTest {
    private static QueryShape shape(String command) {
        return requireNonNull(QueryShape.of("d", parse(command)));
    }

    private static BsonDocument parse(String command) {
        return RawDocument.of(BsonDocument.parse("{" + command + "}")).unpack();
    }

    @Test
    void itHasNoValuesAndOneOperatorForEachCondition() {
        assertThat(shape(
                                "find: 'c', filter: {b: {secret: 1}, a: {$in: [1, 2.5], $ne: null}, e: /x/}, sort: {a: -1}, limit: 3, projection: {a: 1}")
                        .document())
                .isEqualTo(BsonDocument.parse("""
                {cmdNs: {db: 'd', coll: 'c'}, command: 'find', filter: {$and: [{a: {$in: '?array<?number>'}}, {a: {$ne: '?null'}},
                 {b: {$eq: '?object'}}, {e: {$regex: '?string'}}]}, projection: {a: true}, sort: {a: -1}, limit: '?number'}"""));
        assertThat(QueryShape.of("d", parse("insert: 'c'"))).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        find: 'c', filter: {a: 1, b: 'x'}           | find: 'c', filter: {$and: [{b: {$eq: 'y'}}, {a: 2.5}]}
        find: 'c', filter: {a: {$in: [1]}}          | find: 'c', filter: {a: {$in: [1, 2, 3]}}, batchSize: 2, hint: 'i'
        find: 'c'                                   | find: 'c', filter: {}, sort: {}
        aggregate: 'c', pipeline: [{$match: {a: 1}}] | aggregate: 'c', pipeline: [{$match: {a: {$eq: 7}}}]
        delete: 'c', deletes: [{q: {a: 1}}]         | delete: 'c', deletes: [{q: {a: 2}}, {q: {a: 3}}]
        """)
    void valuesAndSpellingsMakeNoDifference(String one, String other) {
        assertThat(shape(one).hash())
                .matches("[0-9A-F]{64}")
                .isEqualTo(shape(other).hash());
    }

    @Test
    void differentShapesHaveDifferentFingerprints() {
        List<String> commands = List.of(
                "find: 'c'",
                "find: 'e'",
                "count: 'c'",
                "find: 'c', limit: 1",
                "find: 'c', skip: 1",
                "find: 'c', sort: {a: 1}",
                "find: 'c', sort: {a: -1}",
                "find: 'c', projection: {a: 1}",
                "find: 'c', projection: {a: 0}",
                "find: 'c', filter: {a: 1}",
                "find: 'c', filter: {b: 1}",
                "find: 'c', filter: {a: 'x'}",
                "find: 'c', filter: {a: {$gt: 1}}",
                "find: 'c', filter: {a: {$in: [1]}}",
                "find: 'c', filter: {a: {$in: [1, 'x']}}",
                "find: 'c', filter: {$expr: '$a'}",
                "find: 'c', filter: {$expr: '$b'}",
                "find: 'c', filter: {a: {$minKey: 1}}",
                "distinct: 'c', key: 'a'",
                "distinct: 'c', key: 'b'",
                "update: 'c', updates: [{q: {a: 1}}]",
                "update: 'c', updates: [{q: {b: 1}}]");
        assertThat(commands.stream().map(command -> shape(command).hash())).doesNotHaveDuplicates();
        assertThat(commands.stream().map(command -> Fingerprint.of("d", parse(command))))
                .doesNotHaveDuplicates()
                .doesNotContain(Fingerprint.NONE);
        assertThat(Fingerprint.of("d", parse("find: 'c', filter: {a: {$in: [7, 8, 9]}}, comment: 'x'")))
                .isEqualTo(Fingerprint.of("d", parse("find: 'c', filter: {a: {$in: [1]}}")));
        assertThat(Fingerprint.of("d", parse("update: 'c', updates: [{q: {a: 1}}, {q: {b: 1}}]")))
                .isEqualTo(Fingerprint.NONE);
    }
}
