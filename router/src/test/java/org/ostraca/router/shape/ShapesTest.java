package org.ostraca.router.shape;

import static org.assertj.core.api.Assertions.assertThat;

import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShapesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            filter: {a: {$in: [1, 2.5, 'x']}, b: /x/}            | filter: {a: {$in: ['?number', '?string']}, b: '?regular_expression'}
            filter: {hash: '$2a$10$x'}, sort: {a: -1}, limit: 3  | filter: {hash: '?string'}, sort: {a: -1}, limit: 3
            filter: {$expr: {$eq: ['$a', {$literal: '$x'}]}}     | filter: {$expr: {$eq: ['$a', {$literal: '?string'}]}}
            pipeline: [{$match: {from: '$x'}}, {$set: {as: 'x'}}] | pipeline: [{$match: {from: '?string'}}, {$set: {as: '?string'}}]
            pipeline: [{$group: {_id: '$a'}}, {$out: 'b'}]       | pipeline: [{$group: {_id: '$a'}}, {$out: 'b'}]
            pipeline: [{$lookup: {from: 'b', let: {v: 7}, pipeline: [{$documents: [{x: 1}]}]}}] | pipeline: [{$lookup: {from: 'b', let: {v: '?number'}, pipeline: [{$documents: '?array'}]}}]
            pipeline: [{$facet: {f: [{$match: {a: '$x'}}]}}]     | pipeline: [{$facet: {f: [{$match: {a: '?string'}}]}}]
            explain: {find: 'c', filter: {a: true}}              | explain: {find: 'c', filter: {a: '?boolean'}}
            """)
    void valuesBecomeTypesAndNamesStay(String command, String shape) {
        assertThat(Shapes.ofCommand(BsonDocument.parse("{" + command + "}")))
                .isEqualTo(BsonDocument.parse("{" + shape + "}"));
    }
}
