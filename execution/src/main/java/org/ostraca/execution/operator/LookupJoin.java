package org.ostraca.execution.operator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.planner.analysis.StageEffects;
import org.ostraca.planner.plan.JoinPlan;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.Let;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.PathSet;

/**
 * {@code $lookup}. With an index on the other side, it asks for the matches of a batch of documents at once. Without one,
 * it reads that side once into a hash table. What fits neither way gets a query for each document.
 */
final class LookupJoin {

    private static final int FIRST_BATCH_DOCUMENTS = 16;
    private static final int MAX_BATCH_DOCUMENTS = 1024;
    private static final int MAX_BATCH_BYTES = 4 * 1024 * 1024;
    private static final Coded TOO_LARGE = () -> 4568;

    private final Stage.Lookup stage;
    private final StageCompiler compiler;
    private final QueryContext context;
    private final FieldPath as;
    private final Let let;
    private final @Nullable JoinPlan plan;
    private final boolean sameForAll;

    /** A document of the input, with its variables and the keys that it joins by. */
    private record Row(
            BsonDocument document,
            BsonDocument variables,
            @Nullable List<BsonValue> keys) {}

    LookupJoin(Stage.Lookup stage, StageCompiler compiler) {
        this.stage = stage;
        this.compiler = compiler;
        context = compiler.context();
        as = FieldPath.of(stage.as());
        let = Let.parse(stage.let(), context);
        ParseCache unbound = new ParseCache(context.withVariables(let.unbound()));
        plan = JoinPlan.of(stage, unbound);
        sameForAll = stage.localField() == null
                && stage.let().isEmpty()
                && !StageEffects.of(stage.pipeline(), PathSet.ALL, unbound).random();
    }

    DocumentStream run(DocumentStream input) {
        if (sameForAll) {
            AtomicReference<@Nullable BsonArray> shared = new AtomicReference<>();
            return Streams.map(
                    input,
                    document -> as.with(
                            document,
                            shared.updateAndGet(known -> known == null ? probe(document, RawDocument.EMPTY) : known)));
        }
        JoinPlan known = plan;
        return known == null
                ? oneByOne(input)
                : Streams.closing(input, Streams.deferred(() -> {
                    boolean indexed = compiler.environment().isIndexed(requireNonNull(stage.from()), known.foreign());
                    // An index gives each document its first few matches, where a batch would fetch all of them.
                    return indexed && known.limited()
                            ? oneByOne(Streams.unclosed(input))
                            : new Batches(known, indexed, input);
                }));
    }

    private DocumentStream oneByOne(DocumentStream input) {
        return Streams.map(input, document -> as.with(document, probe(document, let.valuesFor(document))));
    }

    private BsonArray probe(BsonDocument document, BsonDocument variables) {
        List<Stage> stages = new ArrayList<>(stage.pipeline());
        String local = stage.localField();
        if (local != null) {
            List<BsonValue> keys = FieldPath.of(local).valuesIn(document);
            // These may have to stay first.
            boolean second = !stages.isEmpty()
                    && (stages.get(0) instanceof Stage.Source
                            || stages.get(0) instanceof Stage.GeoNear
                            || stages.get(0) instanceof Stage.Match);
            stages.add(
                    second ? 1 : 0,
                    new Stage.Match(Foreign.equalToAny(
                            FieldPath.of(requireNonNull(stage.foreignField())),
                            keys.isEmpty() ? List.of(BsonNull.VALUE) : keys)));
        }
        return collect(compiler.read(stage.from(), stages, context.withVariables(variables)));
    }

    private BsonArray collect(DocumentStream matches) {
        return new BsonArray(
                matches.toList(new MemoryBudget("The result of $lookup for one document", TOO_LARGE), context));
    }

    /** One run of a join that has a plan. */
    private final class Batches implements DocumentStream {
        private final JoinPlan join;
        private final DocumentStream input;
        private final JoinTable table;
        private final @Nullable Pipeline constantPipeline;
        private final Deque<Row> batch = new ArrayDeque<>();
        private int batchSize;
        private boolean mayLoadAll;
        private boolean holdsAll;
        private boolean holdsBatch;
        private boolean inputEnded;

        Batches(JoinPlan join, boolean indexed, DocumentStream input) {
            this.join = join;
            this.input = input;
            table = new JoinTable(join.foreign(), context);
            constantPipeline =
                    stage.let().isEmpty() ? compiler.nested(stage.pipeline(), new ParseCache(context)) : null;
            batchSize = indexed ? FIRST_BATCH_DOCUMENTS : MAX_BATCH_DOCUMENTS;
            mayLoadAll = !indexed;
        }

        @Override
        public @Nullable BsonDocument next() {
            if (batch.isEmpty()) {
                readBatch();
                if (batch.isEmpty()) {
                    table.close();
                    return null;
                }
                fetchMatches();
            }
            Row row = batch.remove();
            List<BsonValue> keys = row.keys;
            if (keys == null || !(holdsAll || holdsBatch)) {
                return as.with(row.document, probe(row.document, row.variables));
            }
            Pipeline pipeline = constantPipeline != null
                    ? constantPipeline
                    : compiler.nested(stage.pipeline(), new ParseCache(context.withVariables(row.variables)));
            return as.with(row.document, collect(pipeline.run(DocumentStream.of(table.matching(keys)))));
        }

        private void readBatch() {
            long bytes = 0;
            while (!inputEnded && batch.size() < (holdsAll ? 1 : batchSize) && bytes < MAX_BATCH_BYTES) {
                BsonDocument document = input.next();
                inputEnded = document == null;
                if (document != null) {
                    BsonDocument variables = let.valuesFor(document);
                    batch.add(new Row(document, variables, join.keys(document, variables)));
                    bytes += MemoryBudget.sizeOf(document);
                }
            }
        }

        private void fetchMatches() {
            if (mayLoadAll && !inputEnded) {
                mayLoadAll = false;
                holdsAll = table.load(compiler.read(stage.from(), join.candidates(), context));
            }
            if (holdsAll) {
                return;
            }
            Map<ValueKey, BsonValue> keys = new LinkedHashMap<>();
            batch.stream()
                    .map(Row::keys)
                    .filter(Objects::nonNull)
                    .flatMap(List::stream)
                    .forEach(key -> keys.putIfAbsent(ValueKey.of(key, context.collation()), key));
            Stage byKeys = new Stage.Match(Foreign.equalToAny(join.foreign(), keys.values()));
            holdsBatch = table.load(
                    keys.isEmpty()
                            ? () -> null
                            : compiler.read(
                                    stage.from(),
                                    Stream.concat(Stream.of(byKeys), join.candidates().stream())
                                            .toList(),
                                    context));
            batchSize = holdsBatch ? Math.min(2 * batchSize, MAX_BATCH_DOCUMENTS) : Math.max(1, batchSize / 4);
        }

        @Override
        public void close() {
            table.close();
        }
    }
}
