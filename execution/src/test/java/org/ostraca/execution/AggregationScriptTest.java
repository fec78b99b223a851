package org.ostraca.execution;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Scripts;

class AggregationScriptTest {

    private static final BsonDocument DOCUMENT = RawDocument.of(
            BsonDocument.parse(
                    "{n: 7, s: 'naïve', nil: null, xs: [3, 1, 2], rows: [{k: 1}, {j: 0}, {k: 2}], when: ISODate('2021-03-13T12:00:00Z')}"));
    private static final List<BsonDocument> COLLECTION = FakeEnvironment.parse(
            "[{_id: 1, kind: 'a', n: 10, next: [2, 3]}, {_id: 2, kind: 'b', n: null, next: 3}, {_id: 3, kind: 'a', n: 40}]");

    @TestFactory
    Stream<DynamicTest> expressions() throws IOException {
        return Scripts.run("expressions.txt", inputs -> Expression.parse(inputs.get(0), QueryContext.simple())
                .evaluate(DOCUMENT));
    }

    @TestFactory
    Stream<DynamicTest> stages() throws IOException {
        return Scripts.run("stages.txt", inputs -> {
            List<BsonDocument> stages =
                    inputs.get(0).asArray().stream().map(BsonValue::asDocument).toList();
            return new BsonArray(new FakeEnvironment(COLLECTION).run(stages).toList());
        });
    }
}
