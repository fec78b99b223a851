package org.ostraca.query.accumulator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.ValueKey;

/** Gathers values in an array: {@code $push}, and with a collation to tell duplicates, {@code $addToSet}. */
final class Collected implements Accumulator {
    private static final int EMPTY_BYTES = 160;
    private static final int VALUE_BYTES = 64;
    private static final int SET_ENTRY_BYTES = 80;

    private final List<BsonValue> values = new ArrayList<>();
    private final Set<ValueKey> seen = new HashSet<>();
    private final @Nullable Collation distinctBy;
    private long bytes;

    Collected(@Nullable Collation distinctBy) {
        this.distinctBy = distinctBy;
    }

    @Override
    public void add(@Nullable BsonValue value) {
        if (value != null && (distinctBy == null || seen.add(ValueKey.of(value, distinctBy)))) {
            bytes += ValueSize.nominal(value);
            ValueBudget.checkLimit("An accumulated array", ErrorCode.EXCEEDED_MEMORY_LIMIT, bytes);
            values.add(value);
        }
    }

    @Override
    public BsonValue result() {
        return new BsonArray(values);
    }

    @Override
    public void merge(BsonValue partial) {
        partial.asArray().forEach(this::add);
    }

    @Override
    public long bytes() {
        return bytes;
    }

    /** A set holds each value again, as a key. */
    @Override
    public long overheadBytes() {
        long set = distinctBy == null ? 0 : (long) SET_ENTRY_BYTES * values.size() + bytes();
        return EMPTY_BYTES + (long) VALUE_BYTES * values.size() + set;
    }
}
