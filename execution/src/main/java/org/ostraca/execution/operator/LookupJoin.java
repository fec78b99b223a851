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
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.memory.Workspace;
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

    /** A key in its row, and in the query that asks for it. */
    private static final long KEY_BYTES = 160;

    private static final Coded TOO_LARGE = () -> 4568;

    private final Stage.Lookup stage;
    private final StageCompiler compiler;
    private final QueryContext context;
    private final FieldPath as;
    private final Let let;
    private final @Nullable JoinPlan plan;
    private final boolean sameForAll;

    /** For the largest result of one document. */
    private final Reservation results;

    /** A document of the input, with its variables and the keys that it joins by. */
    private record Row(
            BsonDocument document,
            BsonDocument variables,
            @Nullable List<BsonValue> keys) {}

    LookupJoin(Stage.Lookup stage, StageCompiler compiler) {
        this.stage = stage;
        this.compiler = compiler;
        context = compiler.context();
        results = new Reservation("The result of $lookup for one document", context.workspace());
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
                            || stages.get(0) instanceof Stage.VectorSearch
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
        return new BsonArray(matches.toList(new ValueBudget(results, TOO_LARGE), context));
    }

    /** One run of a join that has a plan. */
    private final class Batches implements DocumentStream {
        private final JoinPlan join;
        private final DocumentStream input;
        private final JoinTable table;
        private final @Nullable Pipeline constantPipeline;
        private final Deque<Row> batch = new ArrayDeque<>();
        private final Reservation rows = new Reservation("$lookup", context.workspace());
        private final Runnable stopShrinking;
        private int batchSize;

        /** For how many more rows of the batch the matches have been asked. */
        private int fetchedRows;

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
            stopShrinking = context.workspace().shrinkWith(this::shrink);
        }

        /** The table can be fetched again, so an idle cursor does not keep it from those who need the memory. */
        private void shrink() {
            if (!table.mayLinger()) {
                table.close();
                mayLoadAll |= holdsAll;
                holdsAll = false;
                fetchedRows = 0;
            }
        }

        @Override
        public @Nullable BsonDocument next() {
            if (batch.isEmpty()) {
                readBatch();
                if (batch.isEmpty()) {
                    table.close();
                    return null;
                }
            }
            if (fetchedRows == 0) {
                fetchMatches();
            }
            fetchedRows--;
            Row row = batch.remove();
            List<BsonValue> keys = row.keys;
            if (keys == null || !(holdsAll || holdsBatch)) {
                return as.with(row.document, probe(row.document, row.variables));
            }
            DocumentStream candidates = DocumentStream.of(table.matching(keys));
            if (constantPipeline != null) {
                return as.with(row.document, collect(constantPipeline.run(candidates)));
            }
            try (Workspace part = context.workspace().nested()) {
                ParseCache bound =
                        new ParseCache(context.withVariables(row.variables).withWorkspace(part));
                return as.with(
                        row.document,
                        collect(compiler.nested(stage.pipeline(), bound).run(candidates)));
            }
        }

        private void readBatch() {
            rows.close();
            long bytes = 0;
            boolean room = true;
            while (room && !inputEnded && batch.size() < (holdsAll ? 1 : batchSize)) {
                BsonDocument next = input.next();
                inputEnded = next == null;
                if (next != null) {
                    BsonDocument document = holdsAll ? next : rows.compact(next);
                    BsonDocument variables = let.valuesFor(document);
                    List<BsonValue> keys = join.keys(document, variables);
                    batch.add(new Row(document, variables, keys));
                    long size = ValueSize.inHeap(document)
                            + ValueSize.inHeap(variables)
                            + (keys == null ? 0 : KEY_BYTES * keys.size());
                    bytes += size;
                    rows.require(size);
                    room = bytes < MAX_BATCH_BYTES && rows.mayLinger();
                }
            }
        }

        private void fetchMatches() {
            if (mayLoadAll && !inputEnded) {
                mayLoadAll = false;
                holdsAll = table.load(compiler.read(stage.from(), join.candidates(), context));
            }
            fetchedRows = batch.size();
            if (holdsAll) {
                return;
            }
            fetchedRows = Math.min(fetchedRows, batchSize);
            holdsBatch = loadMatches();
            while (!holdsBatch && fetchedRows > 1) {
                fetchedRows = Math.max(1, fetchedRows / 4);
                batchSize = fetchedRows;
                holdsBatch = loadMatches();
            }
            batchSize = holdsBatch ? Math.min(2 * batchSize, MAX_BATCH_DOCUMENTS) : 1;
        }

        private boolean loadMatches() {
            Map<ValueKey, BsonValue> keys = new LinkedHashMap<>();
            batch.stream()
                    .limit(fetchedRows)
                    .map(Row::keys)
                    .filter(Objects::nonNull)
                    .flatMap(List::stream)
                    .forEach(key -> keys.putIfAbsent(ValueKey.of(key, context.collation()), key));
            Stage byKeys = new Stage.Match(Foreign.equalToAny(join.foreign(), keys.values()));
            return table.load(
                    keys.isEmpty()
                            ? () -> null
                            : compiler.read(
                                    stage.from(),
                                    Stream.concat(Stream.of(byKeys), join.candidates().stream())
                                            .toList(),
                                    context));
        }

        @Override
        public void close() {
            table.close();
            rows.close();
            stopShrinking.run();
        }
    }
}
