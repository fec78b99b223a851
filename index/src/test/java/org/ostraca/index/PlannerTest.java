package org.ostraca.index;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.RandomValues;
import org.ostraca.query.value.Scripts;

class PlannerTest {
    @TestFactory
    Stream<DynamicTest> choices() throws IOException {
        return Scripts.run("plans.txt", inputs -> {
            List<AvailableIndex> indexes = new ArrayList<>();
            for (BsonValue index : inputs.get(0).asArray()) {
                BsonDocument spec = index.asDocument().clone();
                indexes.add(new AvailableIndex(
                        IndexSpecTest.parse(FieldPath.of("arrays").with(spec, null)),
                        spec.getInt32("arrays", new BsonInt32(0)).getValue()));
            }
            QueryContext context = QueryContext.simple();
            BsonDocument options = inputs.size() > 2 ? inputs.get(2).asDocument() : RawDocument.EMPTY;
            Plan plan = Planner.plan(
                    Filter.parse(inputs.get(1).asDocument(), context),
                    SortOrder.parse(options.getDocument("sort", RawDocument.EMPTY), context),
                    options.get("hint"),
                    indexes,
                    context);
            return new BsonArray(plan.scans().stream()
                    .map(scan -> new BsonString(scan.describeBounds().toJson().replace("\"", "")
                            + (scan.exact() ? " exact" : "")
                            + (plan.sorted() ? " sorted" : "")
                            + (scan.reverse() ? " reverse" : "")))
                    .toList());
        });
    }

    @Test
    void minIsInclusiveAndMaxIsNot() {
        Table table = new Table(List.of(IndexSpecTest.parse(Scripts.json("{key: {a: -1}}"))));
        IntStream.range(0, 5).forEach(i -> table.add(new BsonDocument("a", new BsonInt32(i))));
        Plan plan = Planner.bounded(table.specs.get(0), BsonDocument.parse("{a: 3}"), BsonDocument.parse("{a: 1}"));
        assertThat(table.read(plan.scans().get(0)))
                .extracting(document -> document.getInt32("a").getValue())
                .containsExactly(3, 2);
    }

    @Test
    void scansFindWhatTheFilterMatchesInOrder() {
        int planned = 0;
        for (int seed = 0; seed < Integer.getInteger("planner.seeds", 300); seed++) {
            Random random = new Random(seed);
            RandomQueries queries = new RandomQueries(random);
            Table table = new Table(List.of(
                    valid(() -> IndexSpecTest.parse(queries.index())),
                    valid(() -> IndexSpecTest.parse(queries.index()))));
            RandomValues values = new RandomValues(random);
            for (int i = 0; i < 60; i++) {
                table.add(values.document(seed % 4));
            }
            for (int i = 0; i < 60; i++) {
                QueryContext context =
                        QueryContext.of(Collation.parse(queries.collation()), RawDocument.EMPTY, () -> {});
                Filter filter = valid(() -> Filter.parse(queries.filter(2), context));
                SortOrder sort = random.nextBoolean() ? SortOrder.parse(queries.pattern(), context) : null;
                Plan plan = Planner.plan(filter, sort, null, table.indexes(), context);
                if (!plan.scans().isEmpty()) {
                    check(table, plan, filter, sort, "seed " + seed + ": " + filter.source() + " on " + table.specs);
                    planned++;
                }
            }
        }
        assertThat(planned).isGreaterThan(3000);
    }

    private static void check(Table table, Plan plan, Filter filter, SortOrder sort, String description) {
        List<BsonDocument> read =
                plan.scans().stream().flatMap(scan -> table.read(scan).stream()).toList();
        List<BsonDocument> found =
                read.stream().distinct().filter(filter::matches).toList();
        assertThat(Set.copyOf(found))
                .as(description)
                .isEqualTo(table.documents.stream().filter(filter::matches).collect(Collectors.toSet()));
        if (plan.scans().get(0).exact()) {
            assertThat(read).as(description).isEqualTo(found);
        }
        if (plan.sorted()) {
            assertThat(found.stream().map(sort::key).toList())
                    .as(description)
                    .isSortedAccordingTo(Arrays::compareUnsigned);
        }
    }

    /** Draws again until the generator gives something that is not refused. */
    private static <T> T valid(Supplier<T> generator) {
        OstracaException last = null;
        for (int attempt = 0; attempt < 100; attempt++) {
            try {
                return generator.get();
            } catch (OstracaException refused) {
                last = refused;
            }
        }
        throw last;
    }

    /** Documents and their indexes, with bytes after each key as in a store. */
    private static final class Table {
        final List<IndexSpec> specs;
        final List<BsonDocument> documents = new ArrayList<>();
        final List<NavigableMap<byte[], BsonDocument>> entries = new ArrayList<>();
        final long[] multikey;

        Table(List<IndexSpec> specs) {
            this.specs = specs;
            this.multikey = new long[specs.size()];
            specs.forEach(spec -> entries.add(new TreeMap<>(Arrays::compareUnsigned)));
        }

        /** Leaves out a document that an index refuses, as an insert would. */
        void add(BsonDocument document) {
            document.put("_id", new BsonInt32(documents.size()));
            List<IndexKeys> keys;
            try {
                keys = specs.stream().map(spec -> spec.keys(document)).toList();
            } catch (OstracaException refused) {
                return;
            }
            byte[] suffix = {(byte) -(documents.size() % 2), (byte) documents.size()};
            for (int i = 0; i < specs.size(); i++) {
                multikey[i] |= keys.get(i).multikeyFields();
                for (byte[] key : keys.get(i).keys()) {
                    entries.get(i).put(KeyEncoding.concat(key, suffix), document);
                }
            }
            documents.add(document);
        }

        List<AvailableIndex> indexes() {
            return IntStream.range(0, specs.size())
                    .mapToObj(i -> new AvailableIndex(specs.get(i), multikey[i]))
                    .toList();
        }

        List<BsonDocument> read(IndexScan scan) {
            List<BsonDocument> read = new ArrayList<>();
            byte[] previousEnd = {};
            for (KeyRange range : scan.ranges()) {
                assertThat(Arrays.compareUnsigned(previousEnd, range.from())).isNotPositive();
                previousEnd = range.to();
                read.addAll(entries.get(specs.indexOf(scan.index()))
                        .subMap(range.from(), range.to())
                        .values());
            }
            if (scan.reverse()) {
                Collections.reverse(read);
            }
            return read;
        }
    }
}
