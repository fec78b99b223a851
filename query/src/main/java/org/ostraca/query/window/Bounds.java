package org.ostraca.query.window;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.DateUnit;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/**
 * The documents around the current one that a window function sees.
 *
 * @param byValue whether the offsets apply to the sort value rather than to the position
 * @param lower null if unbounded, and so for upper
 */
record Bounds(
        boolean byValue,
        @Nullable BsonValue lower,
        @Nullable BsonValue upper,
        @Nullable DateUnit unit) {
    static final Bounds WHOLE = new Bounds(false, null, null, null);

    /** Positions from {@code from} up to but not including {@code to}. */
    record Span(int from, int to) {}

    static Bounds parse(BsonValue spec, @Nullable SortOrder sort, QueryContext context) {
        Arguments arguments = Arguments.of(
                "a window", spec, ErrorCode.FAILED_TO_PARSE, ErrorCode.FAILED_TO_PARSE, "documents", "range", "unit");
        boolean byValue = arguments.has("range");
        if (byValue ? arguments.has("documents") : arguments.has("unit")) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "A window has either 'documents', or 'range' with an optional 'unit'");
        }
        if (arguments.fields().isEmpty()) {
            return WHOLE;
        }
        if (!(arguments.get(byValue ? "range" : "documents") instanceof BsonArray ends) || ends.size() != 2) {
            throw ErrorCode.FAILED_TO_PARSE.error("The bounds of a window are an array of two");
        }
        DateUnit unit = arguments.has("unit")
                ? DateUnit.parse(
                        Operands.string(arguments.get("unit"), ErrorCode.FAILED_TO_PARSE, "The unit of a window"))
                : null;
        boolean whole = !byValue || unit != null;
        BsonValue lower = offset(ends.get(0), whole, context);
        BsonValue upper = offset(ends.get(1), whole, context);
        if (lower != null && upper != null && Numbers.compare(lower, upper) > 0) {
            throw Problem.REVERSED.error("The lower bound of a window cannot exceed the upper");
        }
        if (byValue && (sort == null || sort.fields().size() != 1)) {
            throw Problem.RANGE_NEEDS_SORT.error("A 'range' window needs 'sortBy' with one field");
        }
        if (byValue && requireNonNull(sort).fields().get(0).descending()) {
            throw Problem.RANGE_DESCENDING.error("A 'range' window needs an ascending 'sortBy'");
        }
        if (sort == null && (lower != null || upper != null)) {
            throw Problem.DOCUMENTS_NEED_SORT.error("A bounded window needs 'sortBy'");
        }
        return new Bounds(byValue, lower, upper, unit);
    }

    private static @Nullable BsonValue offset(BsonValue spec, boolean whole, QueryContext context) {
        if (spec.equals(new BsonString("unbounded"))) {
            return null;
        }
        BsonValue offset = spec.equals(new BsonString("current"))
                ? new BsonInt32(0)
                : spec.isString() ? spec : Expression.parse(spec, context).constant();
        String what = "A bound of a window, unless 'unbounded' or 'current',";
        return whole
                ? new BsonInt32(Operands.int32(offset, ErrorCode.FAILED_TO_PARSE, what))
                : Operands.number(offset, ErrorCode.FAILED_TO_PARSE, what);
    }

    /** The window of each document. Neither end ever moves back. */
    List<Span> spans(Partition partition) {
        int size = partition.size();
        if (byValue) {
            return spansByValue(partition.positions());
        }
        return IntStream.range(0, size)
                .mapToObj(i -> new Span(
                        lower == null ? 0 : clamp(i + Numbers.truncate(lower), size),
                        upper == null ? size : clamp(i + Numbers.truncate(upper) + 1, size)))
                .toList();
    }

    private static int clamp(long position, int size) {
        return (int) Math.max(0, Math.min(position, size));
    }

    private List<Span> spansByValue(List<BsonValue> positions) {
        for (BsonValue position : positions) {
            if (unit == null) {
                Operands.number(
                        position,
                        position.isDateTime() ? Problem.DATE_WITHOUT_UNIT : Problem.NOT_NUMBER,
                        "The sort field of a 'range' window without a unit");
            } else if (!position.isDateTime()) {
                throw Operands.mismatch(Problem.NOT_DATE, "The sort field of a window with a unit", "a date", position);
            }
        }
        List<Span> spans = new ArrayList<>();
        int from = 0;
        int to = 0;
        for (BsonValue position : positions) {
            while (lower != null && from < positions.size() && compare(positions.get(from), position, lower) < 0) {
                from++;
            }
            while (to < positions.size() && (upper == null || compare(positions.get(to), position, upper) <= 0)) {
                to++;
            }
            spans.add(new Span(from, to));
        }
        return spans;
    }

    private int compare(BsonValue candidate, BsonValue position, BsonValue offset) {
        return unit == null
                ? Numbers.compare(candidate, Numbers.add(position, offset))
                : Long.compare(
                        candidate.asDateTime().getValue(),
                        unit.add(position.asDateTime().getValue(), Numbers.truncate(offset)));
    }

    private enum Problem implements Coded {
        REVERSED(5339900),
        DOCUMENTS_NEED_SORT(5339901),
        RANGE_NEEDS_SORT(5339902),
        DATE_WITHOUT_UNIT(5429413),
        NOT_NUMBER(5429414),
        NOT_DATE(5429513),
        RANGE_DESCENDING(8947401);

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
