package org.ostraca.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.query.value.Scripts;

class IndexSpecTest {
    static IndexSpec parse(BsonValue spec) {
        return IndexSpec.parse(spec.asDocument(), Collation.SIMPLE);
    }

    @TestFactory
    Stream<DynamicTest> definitions() throws IOException {
        return Scripts.run("index-definitions.txt", inputs -> {
            IndexSpec index = parse(inputs.get(0));
            assertThat(parse(index.toDocument())).isEqualTo(index);
            return inputs.size() == 1
                    ? index.toDocument()
                    : BsonBoolean.valueOf(index.existsAmong(List.of(parse(inputs.get(1)))));
        });
    }

    @TestFactory
    Stream<DynamicTest> keys() throws IOException {
        return Scripts.run("index-keys.txt", inputs -> {
            IndexSpec index = parse(inputs.get(0));
            BsonDocument document = inputs.get(1).asDocument();
            return new BsonArray(index.keys(document).keys().stream()
                    .map(key -> index.keyValue(document, key))
                    .toList());
        });
    }

    @Test
    void theIdKeyIsTheEncodedId() {
        assertThat(IndexSpec.id(Collation.SIMPLE)
                        .keys(BsonDocument.parse("{_id: 5}"))
                        .keys())
                .containsExactly(KeyEncoding.encode(new BsonInt32(5), Collation.SIMPLE));
    }

    @Test
    void largeKeysAreRefusedOnlyOnRequest() {
        BsonDocument large = new BsonDocument("a", new BsonString("x".repeat(3000)));
        assertThat(parse(Scripts.json("{key: {a: 1}}")).keys(large).keys()).hasSize(1);
        assertThatThrownBy(() -> parse(Scripts.json("{key: {a: 1}, enableLargeIndexKeys: false}"))
                        .keys(large))
                .hasMessageContaining("2712");
    }
}
