package org.ostraca.query.value;

import static org.assertj.core.api.Assertions.assertThat;

import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.value.FieldPath;

class FieldPathTest {
    /** What {@code distinct} gives, and {@code $lookup} joins by. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.b  | [1, 2, 3]
            a.1  | [{b: [2, 3]}]
            a.01 | []
            o.01 | [4]
            """)
    void digitsNeverNameAFieldOfAnArraysElements(String path, String values) {
        BsonDocument document = BsonDocument.parse("{a: [{b: 1, '1': 8, '01': 9}, {b: [2, 3]}], o: {'01': 4}}");
        assertThat(FieldPath.of(path).valuesIn(document))
                .isEqualTo(BsonArray.parse(values).getValues());
    }
}
