package org.ostraca.query.accumulator;

import java.util.Arrays;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Values;

/** Keeps n of the values, by arrival or by rank: {@code $firstN}, {@code $minN}, {@code $topN} and their kin. */
final class Selection implements Accumulator {
    /** Which end of the order is kept. */
    enum End {
        FRONT,
        BACK
    }

    private record Entry(byte[] key, long arrival, BsonValue value) {}

    private static final int ENTRY_BYTES = 200;
    private static final Comparator<Entry> ORDER =
            Comparator.comparing(Entry::key, Arrays::compareUnsigned).thenComparingLong(Entry::arrival);

    private final TreeSet<Entry> kept = new TreeSet<>(ORDER);
    private long bytes;
    private final long limit;
    private final End end;
    private final Function<BsonValue, byte @Nullable []> rank;
    private final Function<Stream<BsonValue>, BsonValue> finish;
    private long arrivals;

    /** The rank of a value is its sort key, or null to leave it out. The kept values, in order, go to finish. */
    Selection(
            long limit,
            End end,
            Function<BsonValue, byte @Nullable []> rank,
            Function<Stream<BsonValue>, BsonValue> finish) {
        this.limit = limit;
        this.end = end;
        this.rank = rank;
        this.finish = finish;
    }

    static BsonValue toArray(Stream<BsonValue> values) {
        return new BsonArray(values.toList());
    }

    @Override
    public void add(@Nullable BsonValue input) {
        BsonValue value = Values.orNull(input);
        byte[] key = rank.apply(value);
        if (key == null) {
            return;
        }
        kept.add(new Entry(key, arrivals++, value));
        bytes += ValueSize.nominal(value);
        ValueBudget.checkLimit("An accumulated array", ErrorCode.EXCEEDED_MEMORY_LIMIT, bytes);
        if (kept.size() > limit) {
            Entry dropped = end == End.FRONT ? kept.last() : kept.first();
            kept.remove(dropped);
            bytes -= ValueSize.nominal(dropped.value());
        }
    }

    @Override
    public BsonValue result() {
        return finish.apply(kept.stream().map(Entry::value));
    }

    @Override
    public BsonValue partial() {
        return toArray(kept.stream().map(Entry::value));
    }

    @Override
    public void merge(BsonValue partial) {
        partial.asArray().forEach(this::add);
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public long overheadBytes() {
        return (long) ENTRY_BYTES * kept.size();
    }
}
