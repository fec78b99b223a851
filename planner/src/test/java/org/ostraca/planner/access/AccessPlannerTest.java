package org.ostraca.planner.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.Conjunction;
import org.ostraca.index.IndexScan;
import org.ostraca.index.IndexSpec;
import org.ostraca.planner.Query;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.value.RandomValues;
import org.ostraca.query.value.Scripts;

class AccessPlannerTest {
    /** A trial that ends at once, so that of the rivals for a branch of an {@code $or} the first wins. */
    private record Untried(AccessPlan plan, long steps, long candidates, long tested, long matches) implements Trial {
        @Override
        public boolean step(boolean testing) {
            return false;
        }

        @Override
        public void close() {}
    }

    private static List<AccessPlan> plans(AccessRequest request, List<AvailableIndex> indexes) {
        return new AccessPlanner<>(request, () -> {}, plan -> new Untried(plan, 0, 0, 0, 0))
                .plans(new AccessPlanner.Stored(indexes, 0, false, null));
    }

    private static AccessRequest request(Filter filter, SortOrder sort, Query.Access access, PathSet reads) {
        return new AccessRequest(filter, sort, access, 0, 0, 0, reads, null, 0, false);
    }

    private static IndexSpec parse(BsonDocument spec) {
        return IndexSpec.parse(spec, Collation.SIMPLE);
    }

    @TestFactory
    Stream<DynamicTest> rivals() throws IOException {
        return Scripts.run("plans.txt", inputs -> {
            List<AvailableIndex> indexes = new ArrayList<>();
            for (BsonValue index : inputs.get(0).asArray()) {
                BsonDocument spec = index.asDocument().clone();
                int arrays = spec.getInt32("arrays", new BsonInt32(0)).getValue();
                indexes.add(new AvailableIndex(
                        parse(FieldPath.of("arrays").with(spec, null)), arrays, false, null, Collation.SIMPLE));
            }
            QueryContext context = QueryContext.simple();
            BsonDocument options = inputs.size() > 2 ? inputs.get(2).asDocument() : RawDocument.EMPTY;
            AccessRequest request = request(
                    Filter.forFind(inputs.get(1).asDocument(), context),
                    options.containsKey("sort") ? SortOrder.parse(options.getDocument("sort"), context) : null,
                    options.containsKey("hint") ? new Query.Access(options.get("hint"), null, null) : null,
                    options.get("reads") instanceof BsonString path
                            ? PathSet.of(FieldPath.of(path.getValue()))
                            : PathSet.ALL);
            return new BsonArray(plans(request, indexes).stream()
                    .map(plan -> new BsonString(describe(plan, request)))
                    .toList());
        });
    }

    private static String describe(AccessPlan plan, AccessRequest request) {
        if (plan.branches().isEmpty()) {
            return "documents";
        }
        return plan.branches().stream()
                        .map(branch -> branch.scan().describeBounds().toJson().replaceAll("[\\\\\"]", ""))
                        .collect(Collectors.joining(" "))
                + (plan.isExact() ? " exact" : "")
                + (plan.covered() ? " covered" : "")
                + (request.sort() != null && plan.isInOrder() ? " sorted" : "")
                + (plan.branches().get(0).scan().reverse() ? " reverse" : "");
    }

    @Test
    void minIsInclusiveAndMaxIsNot() {
        Table table = new Table(List.of(parse(BsonDocument.parse("{key: {a: -1}}"))));
        IntStream.range(0, 5).forEach(i -> table.add(new BsonDocument("a", new BsonInt32(i))));
        IndexScan scan = IndexScan.between(
                table.indexes(true).get(0), BsonDocument.parse("{a: 3}"), BsonDocument.parse("{a: 1}"));
        assertThat(table.read(scan))
                .extracting(entry -> entry.document().getInt32("a").getValue())
                .containsExactly(3, 2);
    }

    /** Try more with {@code -Dplanner.seeds=}. */
    @Test
    void everyPlanFindsWhatTheFilterMatchesInOrder() {
        Map<AccessPlan.Kind, Integer> checked = new EnumMap<>(AccessPlan.Kind.class);
        for (int seed = 0; seed < Integer.getInteger("planner.seeds", 300); seed++) {
            Random random = new Random(seed);
            RandomQueries queries = new RandomQueries(random);
            Table table = new Table(List.of(valid(() -> parse(queries.index())), valid(() -> parse(queries.index()))));
            RandomValues values = new RandomValues(random);
            for (int i = 0; i < 60; i++) {
                table.add(values.document(seed % 4));
            }
            for (int i = 0; i < 60; i++) {
                QueryContext context = QueryContext.of(
                        SystemEnv.INSTANCE, Collation.parse(queries.collation()), RawDocument.EMPTY, () -> {});
                BsonDocument rest = table.specs.get(0).keyPattern().clone();
                String first = rest.getFirstKey();
                rest.remove(first);
                boolean merges = i % 5 == 0 && table.specs.get(0).isOrdered() && !rest.isEmpty();
                Filter filter = valid(() -> Filter.parse(merges ? queries.among(first) : queries.filter(2), context));
                SortOrder sort = merges || random.nextBoolean()
                        ? SortOrder.parse(merges ? rest : queries.pattern(), context)
                        : null;
                AccessRequest request = request(filter, sort, null, PathSet.ALL);
                for (AccessPlan plan : plans(request, table.indexes(i % 2 == 0))) {
                    if (!plan.branches().isEmpty()) {
                        check(table, plan, request, "seed " + seed + ": " + filter.source() + " on " + table.specs);
                        checked.merge(plan.kind(), 1, Integer::sum);
                    }
                }
            }
        }
        assertThat(checked.get(AccessPlan.Kind.UNION)).isGreaterThan(3000);
        assertThat(checked.get(AccessPlan.Kind.MERGE)).isGreaterThan(100);
    }

    private static void check(Table table, AccessPlan plan, AccessRequest request, String description) {
        List<RawDocument> found = new ArrayList<>();
        for (AccessPlan.Branch branch : plan.branches()) {
            List<Table.Entry> matches = table.read(branch.scan()).stream()
                    .filter(entry -> accepts(plan, branch, entry))
                    .toList();
            matches.forEach(entry -> found.add(entry.document()));
            if (request.sort() != null && plan.isInOrder()) {
                List<byte[]> keys = matches.stream()
                        .map(entry -> request.sort().key(entry.document()))
                        .toList();
                UnaryOperator<byte[]> fromEntry = branch.scan().sortKeys(request.sort(), 0);
                assertThat(keys)
                        .as(description)
                        .isSortedAccordingTo(Arrays::compareUnsigned)
                        .containsExactlyElementsOf(matches.stream()
                                .map(entry -> fromEntry.apply(entry.key()))
                                .toList());
            }
        }
        assertThat(ids(plan.mayRepeat() ? found.stream().distinct() : found.stream()))
                .as(description)
                .isEqualTo(ids(table.documents.stream().filter(request.filter()::matches)));
    }

    private static List<Integer> ids(Stream<RawDocument> documents) {
        return documents
                .map(document -> document.getInt32("_id").getValue())
                .sorted()
                .toList();
    }

    private static boolean accepts(AccessPlan plan, AccessPlan.Branch branch, Table.Entry entry) {
        if (branch.keyFilter() != null) {
            BsonDocument values = entry.values(branch.keyFilter().effects().reads());
            if (values == null) {
                return plan.filter().matches(entry.document(), null);
            }
            if (!branch.keyFilter().matches(values, null)) {
                return false;
            }
        }
        return plan.residual() == null || plan.residual().matches(entry.document(), null);
    }

    @Test
    void anEntryProjectsToTheBytesThatItsDocumentDoes() {
        int compared = 0;
        for (int seed = 0; seed < Integer.getInteger("planner.seeds", 300); seed++) {
            Random random = new Random(seed);
            RandomQueries queries = new RandomQueries(random);
            RandomValues values = new RandomValues(random);
            IndexSpec index = valid(() -> parse(queries.index()));
            Table table = new Table(List.of(index));
            for (int i = 0; i < 60; i++) {
                BsonDocument document = values.document(seed % 3);
                if (seed % 2 == 0 || !document.toJson().contains("[")) {
                    table.add(
                            i % 3 == 0
                                    ? FieldPath.of("a")
                                            .with(document, null)
                                            .clone()
                                            .append("a", values.number())
                                    : document);
                }
            }
            IndexScan scan = table.indexes(false)
                    .get(0)
                    .match(new Conjunction(List.of()))
                    .get(0)
                    .scan();
            BsonDocument fields = new BsonDocument();
            index.keyPattern().keySet().forEach(path -> fields.put(path, BsonBoolean.TRUE));
            PathSet paths = PathSet.of(Stream.concat(fields.keySet().stream(), Stream.of("_id"))
                    .map(FieldPath::of)
                    .toList());
            if (!scan.covers(paths)) {
                continue;
            }
            Projection projection = Projection.forProject(fields, QueryContext.simple());
            for (Table.Entry entry : table.read(scan)) {
                BsonDocument held = entry.values(paths);
                if (held != null) {
                    assertThat(RawDocument.of(projection.apply(held)).toBytes())
                            .as("seed %d: %s in %s", seed, entry.document(), index)
                            .isEqualTo(RawDocument.of(projection.apply(entry.document()))
                                    .toBytes());
                    compared++;
                }
            }
        }
        assertThat(compared).isGreaterThan(2000);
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
}
