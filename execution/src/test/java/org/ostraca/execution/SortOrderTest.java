package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.execution.operator.SortedStream;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Scripts;

class SortOrderTest {
    private static final SortOrder BY_A = SortOrder.parse(BsonDocument.parse("{a: -1}"), QueryContext.simple());

    @TestFactory
    Stream<DynamicTest> sorts() throws IOException {
        return Scripts.run("sorts.txt", inputs -> {
            List<BsonDocument> documents =
                    inputs.stream().skip(1).map(BsonValue::asDocument).toList();
            SortOrder order = SortOrder.parse(inputs.get(0).asDocument(), QueryContext.simple());
            return new BsonArray(sorted(documents, order, 0).toList());
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 299, 300, 1000})
    void aLimitGivesTheStartOfTheStableOrder(int limit) {
        Random random = new Random(limit);
        List<BsonDocument> documents = IntStream.range(0, 300)
                .mapToObj(i -> BsonDocument.parse("{_id: " + i + ", a: " + random.nextInt(5) + "}"))
                .toList();
        List<BsonDocument> expected = documents.stream()
                .sorted(Comparator.comparing(document -> -document.getInt32("a").getValue()))
                .limit(limit)
                .toList();
        assertThat(sorted(documents, BY_A, limit).toList()).isEqualTo(expected);
    }

    @Test
    void memoryIsBoundedButALimitStaysWithinIt() {
        RawDocument large = RawDocument.of(new BsonDocument("padding", new BsonBinary(new byte[1 << 20])));
        List<RawDocument> documents = Collections.nCopies(120, large);
        assertThat(sorted(documents, BY_A, 90).toList()).hasSize(90);
        assertThatThrownBy(() -> sorted(documents, BY_A, 0).next()).hasMessageContaining("bytes of memory");
    }

    private static DocumentStream sorted(List<? extends BsonDocument> documents, SortOrder order, long limit) {
        return new SortedStream(DocumentStream.of(documents), order::key, limit, QueryContext.simple());
    }
}
