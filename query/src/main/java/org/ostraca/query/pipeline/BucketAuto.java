package org.ostraca.query.pipeline;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Compaction;
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.spill.Keyed;
import org.ostraca.query.spill.Sorter;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $bucketAuto}: sorts the documents, and cuts them into runs of about equal length between different values. */
record BucketAuto(
        Expression groupBy,
        int buckets,
        List<GroupField> fields,
        @Nullable Granularity granularity,
        QueryContext context) {
    private static final int BUCKET_BYTES = 640;

    static Stage parse(BsonValue spec, Setting setting) {
        Arguments arguments = Arguments.of(
                "$bucketAuto",
                spec,
                Problem.NOT_OBJECT,
                Problem.UNKNOWN,
                "groupBy",
                "buckets",
                "output",
                "granularity");
        BsonValue groupBy = arguments.require("groupBy", Problem.INCOMPLETE);
        if (!Shorthands.isComputed(groupBy)) {
            throw Operands.mismatch(
                    Problem.GROUP_BY_LITERAL, arguments.describe("groupBy"), "a field path or an operator", groupBy);
        }
        String what = arguments.describe("buckets");
        int buckets = Operands.int32(
                arguments.require("buckets", Problem.INCOMPLETE), Problem.COUNT_TYPE, Problem.COUNT_NOT_WHOLE, what);
        if (buckets <= 0) {
            throw Problem.COUNT_NOT_POSITIVE.error(what + " must be positive");
        }
        List<GroupField> fields = new ArrayList<>();
        Operands.document(
                        arguments.fields().get("output", new BsonDocument()),
                        Problem.OUTPUT_TYPE,
                        arguments.describe("output"))
                .forEach((name, field) -> fields.add(GroupField.parse(name, field, setting.context())));
        if (fields.isEmpty()) {
            fields.add(GroupField.parse("count", Shorthands.counter(), setting.context()));
        }
        Granularity granularity = arguments.has("granularity")
                ? Granularity.parse(Operands.string(
                        arguments.get("granularity"), Problem.GRANULARITY_TYPE, arguments.describe("granularity")))
                : null;
        return Stage.blocking(
                new BucketAuto(setting.expression(groupBy), buckets, fields, granularity, setting.context())::run);
    }

    private List<BsonDocument> run(DocumentStream input) {
        try (Sorter sorter = new Sorter("$bucketAuto", Long.MAX_VALUE, context);
                Reservation memory = new Reservation("The output of $bucketAuto", context.workspace())) {
            long size = sorter.load(input, document -> KeyEncoding.encode(valueOf(document), context.collation()));
            return cut(new Members(sorter, memory), size);
        }
    }

    private BsonValue valueOf(BsonDocument document) {
        BsonValue value = Values.orNull(groupBy.evaluate(document));
        if (granularity != null) {
            Granularity.check(value);
        }
        return value;
    }

    private List<BsonDocument> cut(Members members, long size) {
        Comparator<BsonValue> order = BsonOrder.comparator(context.collation());
        long perBucket = Math.max(1, Math.round((double) size / buckets));
        List<BsonDocument> results = new ArrayList<>();
        BsonValue min = null;
        while (members.hasNext()) {
            if (min == null) {
                min = round(members.value, false);
            }
            List<Accumulator> states = fields.stream()
                    .map(field -> field.aggregate().start(BsonNull.VALUE))
                    .toList();
            BsonValue last = members.value;
            long wanted = results.size() == buckets - 1 ? size : perBucket;
            for (long taken = 0; taken < wanted && members.hasNext(); taken++) {
                last = members.value;
                members.addNextTo(states);
            }
            BsonValue max = round(last, true);
            while (members.hasNext()
                    && (order.compare(members.value, last) == 0 || order.compare(members.value, max) < 0)) {
                members.addNextTo(states);
            }
            if (members.hasNext() && (granularity == null || Numbers.isZero(max))) {
                max = round(members.value, false);
            }
            BsonDocument result = new BsonDocument("_id", new BsonDocument("min", min).append("max", max));
            for (int i = 0; i < fields.size(); i++) {
                result.put(fields.get(i).name(), states.get(i).result());
            }
            members.memory.require(BUCKET_BYTES + MemoryBudget.sizeOf(max));
            results.add(result);
            min = max;
        }
        return results;
    }

    private BsonValue round(BsonValue value, boolean up) {
        return granularity == null ? value : granularity.round(value, up);
    }

    /** The sorted documents, with the value of the next one. */
    private final class Members {
        private final Sorter sorter;
        private final Reservation memory;
        private @Nullable Keyed head;
        private BsonValue value = BsonNull.VALUE;

        Members(Sorter sorter, Reservation memory) {
            this.sorter = sorter;
            this.memory = memory;
            advance();
        }

        boolean hasNext() {
            return head != null;
        }

        void addNextTo(List<Accumulator> states) {
            BsonDocument document = requireNonNull(head).document();
            for (int i = 0; i < fields.size(); i++) {
                Accumulator state = states.get(i);
                long before = state.bytes() + state.overheadBytes();
                BsonValue input = fields.get(i).input().evaluate(document);
                state.add(input == null ? null : Compaction.ofValue(input));
                memory.require(state.bytes() + state.overheadBytes() - before);
            }
            advance();
        }

        private void advance() {
            head = sorter.next();
            value = head == null ? BsonNull.VALUE : Compaction.ofValue(valueOf(head.document()));
        }
    }

    private enum Problem implements Coded {
        GROUP_BY_LITERAL(40239),
        NOT_OBJECT(40240),
        COUNT_TYPE(40241),
        COUNT_NOT_WHOLE(40242),
        COUNT_NOT_POSITIVE(40243),
        OUTPUT_TYPE(40244),
        UNKNOWN(40245),
        INCOMPLETE(40246),
        GRANULARITY_TYPE(40261);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
