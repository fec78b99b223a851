package org.ostraca.query.update;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.ElementOrder;

/** {@code $push}: inserts, then sorts, then slices. A negative position or slice counts from the end. */
record Push(List<BsonValue> values, long position, @Nullable Comparator<BsonValue> order, long slice)
        implements Modifier {
    private static final Set<String> OPTIONS = Set.of("$each", "$position", "$sort", "$slice");

    static Push parse(BsonValue operand, QueryContext context) {
        if (!(operand instanceof BsonDocument options) || !options.containsKey("$each")) {
            return new Push(List.of(operand), Long.MAX_VALUE, null, Long.MAX_VALUE);
        }
        if (!OPTIONS.containsAll(options.keySet())) {
            throw ErrorCode.BAD_VALUE.error("Beside $each, $push takes only $position, $sort and $slice");
        }
        if (!(options.get("$each") instanceof BsonArray each)) {
            throw ErrorCode.BAD_VALUE.error("$each takes an array");
        }
        BsonValue sort = options.get("$sort");
        return new Push(
                each,
                integer(options, "$position"),
                sort == null ? null : ElementOrder.parse(sort, context.collation(), ErrorCode.BAD_VALUE, "$sort"),
                integer(options, "$slice"));
    }

    private static long integer(BsonDocument options, String name) {
        BsonValue value = options.get(name);
        if (value != null && !Numbers.isLong(value)) {
            throw ErrorCode.BAD_VALUE.error(name + " takes an integer, not " + Values.show(value));
        }
        return value == null ? Long.MAX_VALUE : Numbers.truncate(value);
    }

    @Override
    public BsonValue apply(@Nullable BsonValue current) {
        List<BsonValue> elements = new ArrayList<>(ArrayModifiers.copyOf("$push", current));
        elements.addAll(offset(position, elements.size()), values);
        if (order != null) {
            elements.sort(order);
        }
        int cut = offset(slice, elements.size());
        return new BsonArray(slice < 0 ? elements.subList(cut, elements.size()) : elements.subList(0, cut));
    }

    @Override
    public boolean rewrites(BsonValue current) {
        return !values.isEmpty() || order != null;
    }

    @Override
    public boolean appends(BsonArray current, BsonArray result) {
        return !current.isEmpty()
                && position > current.size()
                && order == null
                && result.size() == current.size() + values.size();
    }

    private static int offset(long fromEitherEnd, int size) {
        return (int) (fromEitherEnd < 0 ? Math.max(0, size + fromEitherEnd) : Math.min(size, fromEitherEnd));
    }
}
