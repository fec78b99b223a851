package org.ostraca.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.value.Collation;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Scripts;

class GeospatialTest {
    private static final QueryContext CONTEXT = QueryContext.simple();

    @TestFactory
    Stream<DynamicTest> operators() throws IOException {
        return Scripts.run("places.txt", inputs -> {
            Filter filter = Filter.forFind(new BsonDocument("at", inputs.get(0)), CONTEXT);
            List<BsonDocument> found = IntStream.range(1, inputs.size())
                    .mapToObj(i -> new BsonDocument("_id", new BsonInt32(i)).append("at", inputs.get(i)))
                    .filter(filter::matches)
                    .toList();
            SortOrder order = SortOrder.impliedBy(filter, CONTEXT);
            if (order != null) {
                found = found.stream()
                        .sorted(Comparator.comparing(order::key, Arrays::compareUnsigned))
                        .toList();
            }
            return new BsonArray(
                    found.stream().map(document -> document.get("_id")).toList());
        });
    }

    @Test
    void nearNeedsACallerThatSorts() {
        BsonDocument near = BsonDocument.parse("{at: {$near: [0, 0]}}");
        assertThatThrownBy(() -> Filter.parse(near, CONTEXT)).hasMessageContaining("only find");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2d       | {$geoWithin: {$center: [[%1$s, %2$s], 9]}}
            2d       | {$geoWithin: {$box: [[%1$s, %2$s], [%3$s, %4$s]]}}
            2d       | {$near: [%1$s, %2$s], $maxDistance: 9}
            2dsphere | {$geoWithin: {$centerSphere: [[%1$s, %2$s], 0.2]}}
            2dsphere | {$near: {$geometry: {type: 'Point', coordinates: [%1$s, %2$s]}, $maxDistance: 900000}}
            2dsphere | {$geoIntersects: {$geometry: {type: 'LineString', coordinates: [[%1$s, %2$s], [%3$s, %4$s]]}}}
            """)
    void anIndexFindsEveryMatchAndSkipsMostOthers(String kind, String condition) {
        Random random = new Random(7);
        IndexSpec index = index(kind);
        List<BsonDocument> documents = IntStream.range(0, 200)
                .mapToObj(i -> kind.equals("2d") || i % 2 == 0
                        ? "[%s, %s]"
                        : "{type: 'LineString', coordinates: [[%s, %s], [%s, %s]]}")
                .map(template -> place(template, random))
                .toList();
        List<List<byte[]>> keys =
                documents.stream().map(document -> index.keys(document).keys()).toList();
        int matched = 0;
        int read = 0;
        for (int query = 0; query < 30; query++) {
            Filter filter = Filter.forFind(place(condition, random), CONTEXT);
            List<KeyRange> ranges = ranges(filter, index);
            List<BsonDocument> scanned = IntStream.range(0, documents.size())
                    .filter(i -> keys.get(i).stream().anyMatch(key -> isIn(key, ranges)))
                    .mapToObj(documents::get)
                    .toList();
            List<BsonDocument> matches =
                    documents.stream().filter(filter::matches).toList();
            assertThat(scanned.stream().filter(filter::matches))
                    .as(filter.source().toJson())
                    .isEqualTo(matches);
            matched += matches.size();
            read += scanned.size();
        }
        assertThat(matched).isGreaterThan(5);
        assertThat(read).isLessThan(30 * 200 / 3);
    }

    private static BsonDocument place(String template, Random random) {
        double x = random.nextDouble(-50, 50);
        double y = random.nextDouble(-50, 50);
        String value = template.formatted(x, y, x + random.nextDouble(1, 15), y + random.nextDouble(-15, 15));
        return BsonDocument.parse("{at: " + value + "}");
    }

    private static boolean isIn(byte[] key, List<KeyRange> ranges) {
        return ranges.stream()
                .anyMatch(range ->
                        Arrays.compareUnsigned(range.from(), key) <= 0 && Arrays.compareUnsigned(key, range.to()) < 0);
    }

    private static IndexSpec index(String kind) {
        return IndexSpec.parse(BsonDocument.parse("{key: {at: '" + kind + "'}}"), Collation.SIMPLE);
    }

    private static List<KeyRange> ranges(Filter filter, IndexSpec index) {
        return new AvailableIndex(index, 0, false, null, null)
                .match(new Conjunction(filter.root().conjuncts()))
                .get(0)
                .scan()
                .ranges();
    }
}
