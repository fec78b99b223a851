package org.ostraca.execution.operator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.FieldFinder;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Compaction;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.execution.spill.Keyed;
import org.ostraca.execution.spill.SortedRuns;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.group.GroupField;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.stage.Stage.Phase;

/**
 * One run of a {@code $group}. When its table is full, a shard sends the partial states on and starts afresh, since the
 * router merges them anyway. Whoever makes the results spills the states instead, and merges those of each key in the
 * order that they were made.
 */
final class GroupStream implements DocumentStream {
    /** The objects behind a table entry, and behind an empty accumulator. */
    private static final int ENTRY_BYTES = 160;

    private static final int ACCUMULATOR_BYTES = 96;

    /** A state travels as one document, so one that has grown this large is passed on too. */
    private static final long MAX_STATE_BYTES = 8 * 1024 * 1024;

    private static final int DOCUMENTS_PER_INTERRUPT_CHECK = 256;
    private static final int MIN_FIELDS_FOUND_TOGETHER = 3;

    private final Expression key;
    private final List<GroupField> fields;
    private final Phase phase;

    /** For each field, the position of its input among the finder's names, or -1 if that is no top-level field. */
    private final int[] found;

    private final @Nullable FieldFinder finder;

    private final QueryContext context;
    private final DocumentStream input;
    private final Reservation memory;

    /** For the largest group that has been merged, which lives on in the stages that follow. */
    private final Reservation merged;

    private final SortedRuns runs;
    private Map<ValueKey, Accumulator[]> table = new LinkedHashMap<>();
    private DocumentStream output = () -> null;
    private boolean inputEnded;
    private @Nullable Keyed nextSpilled;

    GroupStream(Grouping grouping, Phase phase, QueryContext context, DocumentStream input) {
        this.key = phase == Phase.MERGE ? Expression.parse(new BsonString("$_id"), context) : grouping.key();
        this.fields = grouping.fields();
        this.phase = phase;
        List<String> names = new ArrayList<>();
        this.found = new int[fields.size()];
        for (int i = 0; i < found.length; i++) {
            FieldPath path = fields.get(i).input().fieldPath();
            found[i] = path != null && path.size() == 1 && names.add(path.part(0)) ? names.size() - 1 : -1;
        }
        this.finder = names.size() >= MIN_FIELDS_FOUND_TOGETHER ? new FieldFinder(names) : null;
        this.context = context;
        this.input = input;
        this.memory = new Reservation("$group", context.workspace());
        this.merged = new Reservation("One group of $group", context.workspace());
        this.runs = new SortedRuns(context, memory);
    }

    @Override
    public @Nullable BsonDocument next() {
        BsonDocument result = output.next();
        while (result == null && !inputEnded) {
            emptyTable();
            output = phase == Phase.PARTIAL ? nextPartialStates() : allResults();
            result = output.next();
        }
        if (result == null) {
            release();
        }
        return result;
    }

    private DocumentStream nextPartialStates() {
        fillTable();
        return drainTable();
    }

    private DocumentStream allResults() {
        for (fillTable(); !inputEnded; fillTable()) {
            spillTable();
        }
        if (runs.isEmpty() && memory.mayLinger()) {
            return drainTable();
        }
        spillTable();
        nextSpilled = runs.next();
        return this::mergeSpilled;
    }

    /** Reads until the input ends or the table is full. */
    private void fillTable() {
        boolean limitsStates = phase == Phase.PARTIAL || context.workspace().hasDisk();
        Accumulator[] states = null;
        long read = 0;
        FewGroups few = null;
        GroupRun run = GroupRun.of(key.term());
        Function<BsonDocument, Accumulator[]> inTable = document -> statesOf(Values.orNull(key.evaluate(document)));
        for (BsonDocument document = input.next(); document != null; document = input.next()) {
            if (++read % DOCUMENTS_PER_INTERRUPT_CHECK == 0) {
                context.checkInterrupt();
                few = read == DOCUMENTS_PER_INTERRUPT_CHECK ? FewGroups.of(key) : few;
            }
            if (few != null && few.paysOff() && document instanceof RawDocument raw) {
                states = few.statesOf(raw, inTable);
            } else if (!(run != null && run.paysOff() && run.continuesWith(document))
                    && (states == null || !key.isConstant())) {
                states = inTable.apply(document);
            }
            memory.add(accumulate(document, requireNonNull(states), phase == Phase.MERGE));
            if (!memory.fits() || (limitsStates && bytesOf(states) > MAX_STATE_BYTES)) {
                return;
            }
        }
        inputEnded = true;
    }

    private Accumulator[] statesOf(BsonValue value) {
        ValueKey id = ValueKey.of(value, context.collation());
        Accumulator[] states = table.get(id);
        if (states == null) {
            states = start(value);
            table.put(id.withValue(Compaction.ofValue(value)), states);
            memory.add(ENTRY_BYTES + id.byteLength() + ValueSize.nominal(value) + heapBytesOf(states));
        }
        return states;
    }

    private Accumulator[] start(BsonValue id) {
        Accumulator[] states = new Accumulator[fields.size()];
        Arrays.setAll(states, i -> fields.get(i).aggregate().start(id));
        return states;
    }

    /** Returns by how much memory the states grew. */
    private long accumulate(BsonDocument document, Accumulator[] states, boolean partial) {
        long before = heapBytesOf(states);
        FieldFinder inputs =
                !partial && finder != null && document instanceof RawDocument raw && finder.moveTo(raw) ? finder : null;
        for (int i = 0; i < states.length; i++) {
            GroupField field = fields.get(i);
            if (partial) {
                states[i].merge(Compaction.ofValue(requireNonNull(document.get(field.name()))));
            } else {
                BsonValue value = inputs != null && found[i] >= 0
                        ? inputs.value(found[i])
                        : field.input().evaluate(document);
                states[i].add(value == null ? null : Compaction.ofValue(value));
            }
        }
        return heapBytesOf(states) - before;
    }

    private static long bytesOf(Accumulator[] states) {
        long bytes = 0;
        for (Accumulator state : states) {
            bytes += state.bytes();
        }
        return bytes;
    }

    private static long heapBytesOf(Accumulator[] states) {
        long bytes = 0;
        for (Accumulator state : states) {
            bytes += ACCUMULATOR_BYTES + state.bytes() + state.overheadBytes();
        }
        return bytes;
    }

    private DocumentStream drainTable() {
        Iterator<Map.Entry<ValueKey, Accumulator[]>> groups = table.entrySet().iterator();
        return () -> {
            if (!groups.hasNext()) {
                return null;
            }
            Map.Entry<ValueKey, Accumulator[]> group = groups.next();
            BsonDocument result = toDocument(group.getKey().value(), group.getValue(), phase == Phase.PARTIAL);
            groups.remove();
            return result;
        };
    }

    private void spillTable() {
        List<Map.Entry<ValueKey, Accumulator[]>> sorted =
                table.entrySet().stream().sorted(Map.Entry.comparingByKey()).toList();
        runs.write(sorted.stream()
                .map(group -> new Keyed(
                        group.getKey().bytes(),
                        memory.compact(toDocument(group.getKey().value(), group.getValue(), true))))
                .iterator());
        emptyTable();
    }

    private @Nullable BsonDocument mergeSpilled() {
        Keyed first = nextSpilled;
        if (first == null) {
            return null;
        }
        BsonValue id = requireNonNull(first.document().get("_id"));
        Accumulator[] states = start(id);
        long bytes = 0;
        while (nextSpilled != null && Arrays.equals(nextSpilled.key(), first.key())) {
            bytes += accumulate(nextSpilled.document(), states, true);
            merged.growTo(bytes);
            nextSpilled = runs.next();
        }
        return toDocument(id, states, false);
    }

    private BsonDocument toDocument(BsonValue id, Accumulator[] states, boolean partial) {
        BsonDocument result = new BsonDocument("_id", id);
        for (int i = 0; i < states.length; i++) {
            result.put(fields.get(i).name(), partial ? states[i].partial() : states[i].result());
        }
        return result;
    }

    private void emptyTable() {
        table = new LinkedHashMap<>();
        memory.close();
    }

    private void release() {
        inputEnded = true;
        output = () -> null;
        nextSpilled = null;
        emptyTable();
        merged.close();
        runs.close();
    }

    @Override
    public void close() {
        try (input) {
            release();
        }
    }
}
