package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.QueryContext;
import org.ostraca.query.SearchIndex;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.value.OperatorNames;
import org.ostraca.query.value.Scripts;
import org.ostraca.query.vector.VectorField;

class AggregationScriptTest {

    private static final BsonDocument DOCUMENT = RawDocument.of(
            BsonDocument.parse(
                    "{n: 7, s: 'naïve', nil: null, xs: [3, 1, 2], rows: [{k: 1}, {j: 0}, {k: 2}], when: ISODate('2021-03-13T12:00:00Z')}"));
    private static final List<BsonDocument> COLLECTION = FakeEnvironment.parse(
            "[{_id: 1, kind: 'a', n: 10, next: [2, 3]}, {_id: 2, kind: 'b', n: null, next: 3}, {_id: 3, kind: 'a', n: 40}]");
    private static final List<BsonDocument> SEARCHED = FakeEnvironment.parse("""
            [{_id: 1, words: 'Baking fresh bread', at: [2, 0]},
             {_id: 2, words: 'Café: bread, the fresh tea', at: {type: 'Point', coordinates: [0, 1]}},
             {_id: 3, words: ['Tea', 7], at: [0, -3]},
             {_id: 4, words: null}]""");

    /** Stands for a text index on {@code words} and a {@code 2dsphere} index on {@code at}. */
    private static final SearchIndex INDEX = new SearchIndex() {
        @Override
        public String name() {
            return "search";
        }

        @Override
        public List<VectorField> vectorFields() {
            return List.of();
        }

        @Override
        public boolean hidden() {
            return false;
        }

        @Override
        public TextFields textFields() {
            return new TextFields(BsonDocument.parse(
                    "{weights: {words: 1}, default_language: 'english', language_override: 'language'}"));
        }

        @Override
        public @Nullable FieldPath placeField(boolean onPlane) {
            return onPlane ? null : FieldPath.of("at");
        }
    };

    /** The stages that describe a cluster, follow its changes or search its indexes, and those that Ostraca does not have. */
    private static final Pattern BEYOND_EXAMPLES = Pattern.compile(
            "\\$(.*Stats|list.*|changeStream.*|.*[sS]earch.*|rankFusion|currentOp|shardedDataDistribution|querySettings)");

    @TestFactory
    Stream<DynamicTest> expressions() throws IOException {
        return Scripts.run("expressions", inputs -> Expression.parse(inputs.get(0), QueryContext.simple())
                .evaluate(DOCUMENT));
    }

    @TestFactory
    Stream<DynamicTest> stages() throws IOException {
        return Scripts.run(
                "stages",
                inputs -> new BsonArray(new FakeEnvironment(COLLECTION)
                        .run(documents(inputs.get(0).asArray()))
                        .toList()));
    }

    @TestFactory
    Stream<DynamicTest> searches() throws IOException {
        QueryContext context = QueryContext.simple().withIndexes(() -> List.of(INDEX));
        return Scripts.run(
                "searches",
                inputs -> new BsonArray(routed(documents(inputs.get(0).asArray()), SEARCHED, context)));
    }

    @TestFactory
    Stream<DynamicTest> accumulators() throws IOException {
        return Scripts.run("accumulators", inputs -> {
            BsonDocument group = new BsonDocument("_id", BsonNull.VALUE).append("r", inputs.get(0));
            return results(new BsonDocument("$group", group), inputs).get(0);
        });
    }

    @TestFactory
    Stream<DynamicTest> windows() throws IOException {
        return Scripts.run("windows", inputs -> {
            BsonDocument fields =
                    BsonDocument.parse("{sortBy: {t: 1}}").append("output", new BsonDocument("r", inputs.get(0)));
            return results(new BsonDocument("$setWindowFields", fields), inputs);
        });
    }

    @Test
    void everyExpressionOperatorHasAnExample() throws Exception {
        assertThat(OperatorNames.inExamples("expressions")).containsAll(OperatorNames.ofExpressions());
    }

    @Test
    void everyAccumulatorAndWindowFunctionHasAnExample() throws IOException {
        Set<String> accumulators = OperatorNames.inSources("accumulator/Accumulators.java", "group/Aggregates.java");
        accumulators.remove("$m"); // the prefix of $minN and $maxN
        assertThat(OperatorNames.inExamples("accumulators")).containsAll(accumulators);

        Set<String> functions = OperatorNames.inSources("window/WindowFunctions.java");
        functions.addAll(accumulators);
        functions.remove("$stdDev"); // the prefix of $stdDevPop and $stdDevSamp
        functions.remove("$accumulator");
        assertThat(OperatorNames.inExamples("windows")).containsAll(functions);
    }

    @Test
    void everyStageHasAnExample() throws Exception {
        Set<String> stages = OperatorNames.inSources("stage/StageParser.java");
        stages.addAll(OperatorNames.inSources("stage/Shorthands.java"));
        stages.removeAll(OperatorNames.ofExpressions()); // the shorthands expand to some
        stages.removeIf(BEYOND_EXAMPLES.asMatchPredicate());
        assertThat(OperatorNames.inExamples("stages", "searches")).containsAll(stages);
    }

    /** The field {@code r} of each document that the stage makes of the inputs after the first. */
    private static BsonArray results(BsonDocument stage, List<BsonValue> inputs) {
        List<BsonDocument> output =
                routed(List.of(stage), documents(inputs.subList(1, inputs.size())), QueryContext.simple());
        return new BsonArray(output.stream().map(document -> document.get("r")).toList());
    }

    private static List<BsonDocument> routed(
            List<BsonDocument> stages, List<BsonDocument> collection, QueryContext context) {
        return FakeShards.run(stages, List.of(collection), new FakeEnvironment(collection), context, rule -> {});
    }

    private static List<BsonDocument> documents(List<BsonValue> values) {
        return values.stream().map(BsonValue::asDocument).toList();
    }
}
