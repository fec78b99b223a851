package org.ostraca.base.bson;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;

class FieldFinderTest {
    @Test
    void itFindsWhatALookupWould() {
        Random random = new Random(20);
        List<String> names = List.of("a", "ab", "é", "a");
        List<BsonValue> values = List.of(
                new BsonInt32(1),
                new BsonString("a"),
                new BsonString("longer"),
                BsonDocument.parse("{a: 2}"),
                BsonNull.VALUE);
        FieldFinder finder = new FieldFinder(names);
        for (int round = 0; round < 300; round++) {
            BsonDocument document = new BsonDocument();
            for (int field = random.nextInt(6); field > 0; field--) {
                document.put(
                        List.of("a", "ab", "é", "b", "", "a name of more than 16 bytes")
                                .get(random.nextInt(6)),
                        values.get(random.nextInt(values.size())));
            }
            for (int again = 0; again < 6; again++) {
                assertThat(finder.moveTo(RawDocument.of(document))).isTrue();
                IntStream.range(0, names.size())
                        .forEach(name -> assertThat(finder.value(name)).isEqualTo(document.get(names.get(name))));
            }
        }
    }
}
