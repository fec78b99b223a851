package org.ostraca.base.bson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.UUID;
import org.bson.BsonDocument;
import org.bson.BsonInvalidOperationException;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records are a stored format, so these tests also fix how they are written. */
public class RecordsTest {
    public enum Colour {
        RED,
        BLUE
    }

    public sealed interface Shape permits Dot, Square {}

    public record Dot() implements Shape {}

    public record Square(int side) implements Shape {}

    public record Everything(
            int small,
            long large,
            boolean flag,
            String text,
            UUID id,
            Colour colour,
            BsonValue value,
            RawDocument raw,
            Square nested,
            List<Shape> shapes,
            List<List<Long>> numbers) {}

    public record Blob(byte[] bytes) {}

    private static final Everything EMPTY =
            new Everything(0, 0, false, null, null, null, null, null, null, List.of(), List.of());

    @Test
    void everyKindOfComponentIsWrittenAsStatedAndComesBack() {
        Everything full = new Everything(
                -1,
                Long.MIN_VALUE,
                true,
                "ü\0",
                new UUID(0, 1),
                Colour.BLUE,
                BsonNull.VALUE,
                RawDocument.of(BsonDocument.parse("{b: 1, a: {c: 2.0}}")),
                new Square(0),
                List.of(new Dot(), new Square(3)),
                List.of(List.of(), List.of(0L, 5L)));
        assertThat(Records.toBytes(full)).isEqualTo(BsonOutput.encode(BsonDocument.parse("""
                {small: -1, large: {$numberLong: '-9223372036854775808'}, flag: true, text: 'ü\\u0000',
                 id: {$uuid: '00000000-0000-0000-0000-000000000001'}, colour: 'BLUE', value: null,
                 raw: {b: 1, a: {c: 2.0}}, nested: {}, shapes: [{_t: 'Dot'}, {side: 3, _t: 'Square'}],
                 numbers: [[], [{$numberLong: '0'}, {$numberLong: '5'}]]}""")));
        assertThat(Records.fromBytes(Records.toBytes(full), Everything.class)).isEqualTo(full);
        assertThat(Records.decode(Records.encode(full), Everything.class)).isEqualTo(full);
    }

    @Test
    void defaultsAreLeftOutAndSuppliedWhenMissing() {
        assertThat(Records.encode(EMPTY)).isEmpty();
        assertThat(Records.decode(new BsonDocument(), Everything.class)).isEqualTo(EMPTY);
    }

    @Test
    void emptyIsNotAbsent() {
        Everything blank = read("{text: '', raw: {}}");
        Everything again = Records.fromBytes(Records.toBytes(blank), Everything.class);
        assertThat(again.text()).isEmpty();
        assertThat(again.raw()).isEmpty();
        assertThat(Records.fromBytes(Records.toBytes(new Blob(new byte[0])), Blob.class)
                        .bytes())
                .isEmpty();
        assertThat(Records.fromBytes(Records.toBytes(new Blob(null)), Blob.class)
                        .bytes())
                .isNull();
    }

    @Test
    void aValueThatNamesNoRecordIsOfTheFirst() {
        assertThat(read("{shapes: [{}]}")).isEqualTo(read("{shapes: [{_t: 'Dot'}]}"));
    }

    @Test
    void unknownFieldsAreSkippedAtAnyDepth() {
        assertThat(read("{later: [1], nested: {side: 2, later: 'x'}, shapes: [{_t: 'Dot', later: {}}]}"))
                .isEqualTo(read("{nested: {side: 2}, shapes: [{_t: 'Dot'}]}"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{colour: 'Later'}", "{shapes: [{_t: 'Later'}]}"})
    void anUnknownAlternativeIsRefusedByName(String json) {
        assertThatThrownBy(() -> read(json)).hasMessage("'Later' comes from a newer version of Ostraca");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{small: 'x'}", "{large: 1.5}", "{flag: 1}", "{nested: []}", "{shapes: [{_t: 1}]}"})
    void aFieldOfTheWrongShapeIsRefused(String json) {
        assertThatThrownBy(() -> read(json)).isInstanceOf(BsonInvalidOperationException.class);
    }

    @Test
    void aRawDocumentIsHandedThroughWithoutACopy() {
        byte[] bytes = BsonOutput.encode(BsonDocument.parse("{raw: {a: 1}}"));
        assertThat(Records.fromBytes(bytes, Everything.class).raw().array()).isSameAs(bytes);
    }

    private static Everything read(String json) {
        return Records.fromBytes(BsonOutput.encode(BsonDocument.parse(json)), Everything.class);
    }
}
