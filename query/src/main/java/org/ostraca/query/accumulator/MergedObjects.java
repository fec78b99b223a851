package org.ostraca.query.accumulator;

import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Compaction;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Operands;

/** {@code $mergeObjects}: a later field replaces an earlier one of the same name. */
final class MergedObjects implements Accumulator {
    private static final int FIELD_BYTES = 112;

    private final Coded notObject;
    private final BsonDocument merged = new BsonDocument();
    private long bytes;

    MergedObjects(Coded notObject) {
        this.notObject = notObject;
    }

    @Override
    public void add(@Nullable BsonValue value) {
        if (!Values.isNullish(value)) {
            Operands.document(value, notObject, "An operand of $mergeObjects")
                    .forEach((name, field) -> bytes +=
                            ValueSize.nominal(field) - ValueSize.nominal(merged.put(name, Compaction.ofValue(field))));
        }
    }

    @Override
    public BsonValue result() {
        return Values.shallowCopy(merged);
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public long overheadBytes() {
        return (long) FIELD_BYTES * merged.size();
    }
}
