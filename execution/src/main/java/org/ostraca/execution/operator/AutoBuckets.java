package org.ostraca.execution.operator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.Compaction;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.execution.spill.Keyed;
import org.ostraca.execution.spill.Sorter;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.stage.BucketAutoSpec;
import org.ostraca.query.stage.Granularity;

/** {@code $bucketAuto}: sorts the documents, and cuts them into runs of about equal length between different values. */
record AutoBuckets(BucketAutoSpec spec, QueryContext context) {

    private static final int BUCKET_BYTES = 640;

    List<BsonDocument> run(DocumentStream input, Reservation memory) {
        try (Sorter sorter = new Sorter("$bucketAuto", Long.MAX_VALUE, context)) {
            long size = sorter.load(input, document -> KeyEncoding.encode(valueOf(document), context.collation()));
            return cut(new Members(sorter, memory), size);
        }
    }

    private BsonValue valueOf(BsonDocument document) {
        BsonValue value = Values.orNull(spec.groupBy().evaluate(document));
        if (spec.granularity() != null) {
            Granularity.check(value);
        }
        return value;
    }

    private List<BsonDocument> cut(Members members, long size) {
        Comparator<BsonValue> order = BsonOrder.comparator(context.collation());
        long perBucket = Math.max(1, Math.round((double) size / spec.buckets()));
        List<BsonDocument> results = new ArrayList<>();
        BsonValue min = null;
        while (members.hasNext()) {
            if (min == null) {
                min = round(members.value, false);
            }
            List<Accumulator> states = spec.fields().stream()
                    .map(field -> field.aggregate().start(BsonNull.VALUE))
                    .toList();
            BsonValue last = members.value;
            long wanted = results.size() == spec.buckets() - 1 ? size : perBucket;
            for (long taken = 0; taken < wanted && members.hasNext(); taken++) {
                last = members.value;
                members.addNextTo(states);
            }
            BsonValue max = round(last, true);
            while (members.hasNext()
                    && (order.compare(members.value, last) == 0 || order.compare(members.value, max) < 0)) {
                members.addNextTo(states);
            }
            if (members.hasNext() && (spec.granularity() == null || Numbers.isZero(max))) {
                max = round(members.value, false);
            }
            BsonDocument result = new BsonDocument("_id", new BsonDocument("min", min).append("max", max));
            for (int i = 0; i < spec.fields().size(); i++) {
                result.put(spec.fields().get(i).name(), states.get(i).result());
            }
            members.memory.require(BUCKET_BYTES + ValueSize.nominal(max));
            results.add(result);
            min = max;
        }
        return results;
    }

    private BsonValue round(BsonValue value, boolean up) {
        return spec.granularity() == null ? value : spec.granularity().round(value, up);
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
            for (int i = 0; i < spec.fields().size(); i++) {
                Accumulator state = states.get(i);
                long before = state.bytes() + state.overheadBytes();
                BsonValue input = spec.fields().get(i).input().evaluate(document);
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
}
