package org.ostraca.query.update;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.OperatorNames;
import org.ostraca.query.value.Scripts;

class UpdateTest {
    private static final Supplier<BsonValue> NEW_ID = () -> new BsonString("new");

    @TestFactory
    Stream<DynamicTest> updates() throws IOException {
        return Scripts.run("updates", inputs -> {
            Filter filter = filter(inputs);
            Update update = update(inputs);
            if (inputs.get(0).isNull()) {
                return update.upsert(filter, NEW_ID);
            }
            BsonDocument mutable = inputs.get(0).asDocument().clone();
            BsonDocument result = update.apply(mutable, filter).document();
            assertThat(mutable).isEqualTo(inputs.get(0));
            return result;
        });
    }

    @Test
    void everyOperatorHasAnExample() throws IOException {
        assertThat(OperatorNames.inExamples("updates"))
                .containsAll(OperatorNames.inSources(
                        "update/Modifiers.java", "update/OperatorUpdate.java", "update/Push.java"));
    }

    @Test
    void currentDateWritesTheTimeAsADateOrATimestamp() {
        List<BsonValue> inputs = List.of(
                BsonDocument.parse("{a: null}"),
                BsonDocument.parse("{$currentDate: {a: true, b: false, c: {$type: 'date'}, d: {$type: 'timestamp'}}}"));
        BsonDocument result =
                update(inputs).apply(inputs.get(0).asDocument(), filter(inputs)).document();
        long now = System.currentTimeMillis();
        assertThat(List.of(
                        result.getDateTime("a").getValue(),
                        result.getDateTime("b").getValue(),
                        result.getDateTime("c").getValue(),
                        result.getTimestamp("d").getTime() * 1000L))
                .allSatisfy(millis -> assertThat(millis).isCloseTo(now, within(600_000L)));
    }

    @TestFactory
    Stream<DynamicTest> descriptions() throws IOException {
        return Scripts.run("descriptions.txt", inputs -> {
            BsonDocument before = inputs.get(0).asDocument();
            Update.Outcome outcome = update(inputs).apply(before, filter(inputs));
            if (outcome.replaced()) {
                return new BsonString("replace");
            }
            BsonDocument description = UpdateDescription.of(before, outcome.document(), outcome.delta());
            return new BsonArray(List.copyOf(description.values()));
        });
    }

    private static BsonDocument options(List<BsonValue> inputs) {
        return inputs.size() > 2 ? inputs.get(2).asDocument() : RawDocument.EMPTY;
    }

    private static Filter filter(List<BsonValue> inputs) {
        return Filter.parse(options(inputs).getDocument("q", RawDocument.EMPTY), QueryContext.simple());
    }

    private static Update update(List<BsonValue> inputs) {
        List<BsonDocument> arrayFilters = options(inputs).getArray("arrayFilters", new BsonArray()).stream()
                .map(BsonValue::asDocument)
                .toList();
        return Update.parse(inputs.get(1), arrayFilters, QueryContext.simple());
    }

    @TestFactory
    Stream<DynamicTest> inserts() throws IOException {
        return Scripts.run(
                "inserts.txt",
                inputs -> StoredDocuments.prepareInsert(
                        RawDocument.of(inputs.get(0).asDocument()), NEW_ID, SystemEnv.INSTANCE));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {$inc: {nan: 1}}                         | true
            {$inc: {one: 0}}                         | false
            {$push: {list: {$each: [2], $slice: 1}}} | true
            {$push: {list: {$each: []}}}             | false
            {nan: NaN, one: 1, list: [1]}            | true
            {_id: 1, nan: NaN, one: 1, list: [1]}    | false
            """)
    void someUpdatesCountThoughNothingChanges(String operators, boolean counts) {
        BsonDocument document = BsonDocument.parse("{_id: 1, nan: NaN, one: 1, list: [1]}");
        Filter all = Filter.parse(RawDocument.EMPTY, QueryContext.simple());
        Update update = Update.parse(BsonDocument.parse(operators), List.of(), QueryContext.simple());
        Update.Outcome outcome = update.apply(document, all);
        assertThat(outcome.document()).isEqualTo(document);
        assertThat(outcome.modified()).isEqualTo(counts);
    }

    @Test
    void emptyingAnEmptyDocumentDoesNotCount() {
        List<BsonValue> inputs = List.of(BsonDocument.parse("{_id: 1}"), RawDocument.EMPTY);
        assertThat(update(inputs)
                        .apply(inputs.get(0).asDocument(), filter(inputs))
                        .modified())
                .isFalse();
    }

    @Test
    void aValidDocumentIsNotCopied() {
        RawDocument document = RawDocument.of(BsonDocument.parse("{_id: 17, zero: 0.0, at: Timestamp(1, 0)}"));
        assertThat(StoredDocuments.prepareInsert(document, NEW_ID, SystemEnv.INSTANCE))
                .isSameAs(document);
    }

    @Test
    void emptyTopLevelTimestampsBecomeTheTime() {
        RawDocument document =
                RawDocument.of(BsonDocument.parse("{_id: 1, at: Timestamp(0, 0), in: {at: Timestamp(0, 0)}}"));
        RawDocument stored = StoredDocuments.prepareInsert(document, NEW_ID, SystemEnv.INSTANCE);
        assertThat(stored.getTimestamp("at").getTime()).isPositive();
        assertThat(stored.get("in")).isEqualTo(document.get("in"));
    }

    @Test
    void nestingIsLimited() {
        BsonDocument deepest = FieldPath.of("a.".repeat(BsonLimits.MAX_STORED_DEPTH - 1) + "a")
                .with(RawDocument.EMPTY, BsonNull.VALUE);
        assertThat(StoredDocuments.prepareInsert(RawDocument.of(deepest), NEW_ID, SystemEnv.INSTANCE))
                .containsKey("a");
        assertThatThrownBy(() -> StoredDocuments.prepareInsert(
                        RawDocument.of(new BsonDocument("a", deepest)), NEW_ID, SystemEnv.INSTANCE))
                .hasMessageContaining("levels of nesting");
    }
}
