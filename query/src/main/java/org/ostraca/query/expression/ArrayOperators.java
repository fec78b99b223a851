package org.ostraca.query.expression;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.ElementOrder;
import org.ostraca.query.value.Operands;

/** Operators that take arrays apart and put them together. */
final class ArrayOperators {
    /** A place in a list that grows. */
    private static final int REFERENCE_BYTES = 8;

    private ArrayOperators() {}

    static void register(Operators operators) {
        operators.unary("$isArray", (name, value) -> BsonBoolean.valueOf(value instanceof BsonArray));
        operators.unary(
                "$size",
                (name, value) -> new BsonInt32(Operands.array(value, Problem.SIZE_TYPE, "The operand of $size")
                        .size()));
        operators.strictBinary(
                "$arrayElemAt",
                (array, index) -> elementAt(
                        Operands.array(array, Problem.ELEMENT_TYPE, "The first operand of $arrayElemAt"),
                        Operands.int32(index, Problem.INDEX_TYPE, Problem.INDEX_RANGE, "The index of $arrayElemAt")));
        operators.strictUnary(
                "$first",
                (name, array) -> elementAt(Operands.array(array, Problem.ELEMENT_TYPE, "The operand of $first"), 0));
        operators.strictUnary(
                "$last",
                (name, array) -> elementAt(Operands.array(array, Problem.ELEMENT_TYPE, "The operand of $last"), -1));
        operators.strictUnary("$reverseArray", (name, array) -> {
            BsonArray reversed =
                    new BsonArray(Operands.array(array, Problem.REVERSE_TYPE, "The operand of $reverseArray"));
            Collections.reverse(reversed);
            return reversed;
        });
        operators.binary(
                "$in",
                (wanted, array, context) ->
                        BsonBoolean.valueOf(Operands.array(array, Problem.IN_TYPE, "The second operand of $in").stream()
                                .anyMatch(element -> BsonOrder.equal(wanted, element, context.collation()))));
        operators.building("$concatArrays", 0, Integer.MAX_VALUE, ArrayOperators::concat);
        operators.variadic("$indexOfArray", 2, 4, ArrayOperators::indexOf);
        operators.building("$range", 2, 3, ArrayOperators::range);
        operators.variadic("$slice", 2, 3, (operands, context) -> slice(operands));
        operators.add("$zip", ArrayOperators::zip);
        operators.add("$sortArray", ArrayOperators::sortArray);
    }

    /** An optional start or end of a search, which the searches of strings have too. */
    static int searchBound(List<@Nullable BsonValue> operands, int position, int fallback) {
        if (position >= operands.size()) {
            return fallback;
        }
        int bound = Operands.int32(operands.get(position), Problem.BOUND_TYPE, "The start or end of a search");
        if (bound < 0) {
            throw Problem.BOUND_NEGATIVE.error("The start or end of a search cannot be negative");
        }
        return bound;
    }

    private static @Nullable BsonValue elementAt(BsonArray array, int index) {
        int position = index < 0 ? array.size() + index : index;
        return position >= 0 && position < array.size() ? array.get(position) : null;
    }

    private static BsonValue concat(List<@Nullable BsonValue> operands, ValueBudget budget) {
        BsonArray all = new BsonArray();
        for (BsonValue operand : operands) {
            if (Values.isNullish(operand)) {
                return BsonNull.VALUE;
            }
            BsonArray more = Operands.array(operand, Problem.CONCAT_TYPE, "An operand of $concatArrays");
            budget.add((long) more.size() * ValueSize.NOMINAL_BYTES, (long) more.size() * REFERENCE_BYTES);
            all.addAll(more);
        }
        return all;
    }

    private static BsonValue indexOf(List<@Nullable BsonValue> operands, QueryContext context) {
        if (Values.isNullish(operands.get(0))) {
            return BsonNull.VALUE;
        }
        BsonArray array = Operands.array(operands.get(0), Problem.INDEX_OF_TYPE, "The first operand of $indexOfArray");
        int start = searchBound(operands, 2, 0);
        int end = Math.min(array.size(), searchBound(operands, 3, array.size()));
        return new BsonInt32(IntStream.range(start, end)
                .filter(i -> BsonOrder.equal(array.get(i), operands.get(1), context.collation()))
                .findFirst()
                .orElse(-1));
    }

    private static BsonValue range(List<@Nullable BsonValue> operands, ValueBudget budget) {
        long start = Operands.int32(operands.get(0), Problem.START_TYPE, Problem.START_RANGE, "The start of $range");
        long end = Operands.int32(operands.get(1), Problem.END_TYPE, Problem.END_RANGE, "The end of $range");
        long step = operands.size() > 2
                ? Operands.int32(operands.get(2), Problem.STEP_TYPE, Problem.STEP_RANGE, "The step of $range")
                : 1;
        if (step == 0) {
            throw Problem.STEP_ZERO.error("The step of $range cannot be zero");
        }
        long count = Math.max(0, (end - start) / step);
        budget.add(count * ValueSize.NOMINAL_BYTES, count * ValueSize.ELEMENT_BYTES);
        BsonArray numbers = new BsonArray();
        for (long number = start; step > 0 ? number < end : number > end; number += step) {
            numbers.add(new BsonInt32((int) number));
        }
        return numbers;
    }

    private static BsonValue slice(List<@Nullable BsonValue> operands) {
        if (Values.isNullish(operands.get(0)) || Values.isNullish(operands.get(1))) {
            return BsonNull.VALUE;
        }
        BsonArray array = Operands.array(operands.get(0), Problem.SLICE_TYPE, "The first operand of $slice");
        int second = Operands.int32(
                operands.get(1), Problem.POSITION_TYPE, Problem.POSITION_RANGE, "The second operand of $slice");
        int position = second < 0 ? Math.max(0, array.size() + second) : Math.min(second, array.size());
        if (operands.size() == 2) {
            return new BsonArray(second < 0 ? array.subList(position, array.size()) : array.subList(0, position));
        }
        if (Values.isNullish(operands.get(2))) {
            return BsonNull.VALUE;
        }
        int count = Operands.int32(operands.get(2), Problem.COUNT_TYPE, Problem.COUNT_RANGE, "The count of $slice");
        if (count <= 0) {
            throw Problem.COUNT_NOT_POSITIVE.error("The count of $slice must be positive");
        }
        return new BsonArray(array.subList(position, position + Math.min(count, array.size() - position)));
    }

    private static Node zip(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name, spec, Problem.ZIP_NOT_OBJECT, Problem.ZIP_UNKNOWN, "inputs", "useLongestLength", "defaults");
        List<Node> inputs = parser.parseOperands(Operands.array(
                arguments.require("inputs", Problem.ZIP_NO_INPUTS),
                Problem.ZIP_INPUTS_TYPE,
                arguments.describe("inputs")));
        List<Node> defaults = parser.parseOperands(Operands.array(
                arguments.fields().get("defaults", new BsonArray()),
                Problem.ZIP_DEFAULTS_TYPE,
                arguments.describe("defaults")));
        boolean longest = Operands.bool(
                arguments.fields().get("useLongestLength", BsonBoolean.FALSE),
                Problem.ZIP_LONGEST_TYPE,
                arguments.describe("useLongestLength"));
        if (inputs.isEmpty()) {
            throw Problem.ZIP_NO_INPUTS.error("$zip needs at least one input");
        }
        if (!defaults.isEmpty() && !longest) {
            throw Problem.ZIP_DEFAULTS_UNUSED.error("'defaults' of $zip needs useLongestLength: true");
        }
        if (!defaults.isEmpty() && defaults.size() != inputs.size()) {
            throw Problem.ZIP_DEFAULTS_COUNT.error("$zip needs as many defaults as inputs");
        }
        Reservation memory = parser.reserve(name);
        return frame -> {
            List<BsonArray> arrays = new ArrayList<>();
            for (Node input : inputs) {
                BsonValue value = input.evaluate(frame);
                if (Values.isNullish(value)) {
                    return BsonNull.VALUE;
                }
                arrays.add(Operands.array(value, Problem.ZIP_INPUT_TYPE, "An input of $zip"));
            }
            int length = arrays.stream()
                    .mapToInt(BsonArray::size)
                    .reduce(longest ? Math::max : Math::min)
                    .orElseThrow();
            memory.growTo(length * (ValueSize.ARRAY_BYTES + (long) REFERENCE_BYTES * arrays.size()));
            BsonArray rows = new BsonArray();
            for (int i = 0; i < length; i++) {
                BsonArray row = new BsonArray();
                for (int column = 0; column < arrays.size(); column++) {
                    BsonArray array = arrays.get(column);
                    row.add(
                            i < array.size()
                                    ? array.get(i)
                                    : defaults.isEmpty()
                                            ? BsonNull.VALUE
                                            : Values.orNull(defaults.get(column).evaluate(frame)));
                }
                rows.add(row);
            }
            return rows;
        };
    }

    private static Node sortArray(String name, BsonValue spec, Parser parser) {
        Arguments arguments =
                Arguments.of(name, spec, Problem.SORT_NOT_OBJECT, Problem.SORT_UNKNOWN, "input", "sortBy");
        Node input = parser.parse(arguments.require("input", Problem.SORT_NO_INPUT));
        BsonValue sortBy = arguments.require("sortBy", Problem.SORT_NO_ORDER);
        Coded invalid = sortBy.isDocument()
                ? Problem.SORT_PATTERN
                : Numbers.isNumber(sortBy) ? Problem.SORT_DIRECTION : Problem.SORT_ORDER_TYPE;
        Comparator<BsonValue> order =
                ElementOrder.parse(sortBy, parser.context().collation(), invalid, arguments.describe("sortBy"));
        return frame -> {
            BsonValue value = input.evaluate(frame);
            return Values.isNullish(value)
                    ? BsonNull.VALUE
                    : new BsonArray(Operands.array(value, Problem.SORT_TYPE, "The input of $sortArray").stream()
                            .sorted(order)
                            .toList());
        };
    }

    private enum Problem implements Coded {
        SIZE_TYPE(17124),
        CONCAT_TYPE(28664),
        ELEMENT_TYPE(28689),
        INDEX_TYPE(28690),
        INDEX_RANGE(28691),
        SLICE_TYPE(28724),
        POSITION_TYPE(28725),
        POSITION_RANGE(28726),
        COUNT_TYPE(28727),
        COUNT_RANGE(28728),
        COUNT_NOT_POSITIVE(28729),
        REVERSE_TYPE(34435),
        START_TYPE(34443),
        START_RANGE(34444),
        END_TYPE(34445),
        END_RANGE(34446),
        STEP_TYPE(34447),
        STEP_RANGE(34448),
        STEP_ZERO(34449),
        ZIP_NOT_OBJECT(34460),
        ZIP_INPUTS_TYPE(34461),
        ZIP_DEFAULTS_TYPE(34462),
        ZIP_LONGEST_TYPE(34463),
        ZIP_UNKNOWN(34464),
        ZIP_NO_INPUTS(34465),
        ZIP_DEFAULTS_UNUSED(34466),
        ZIP_DEFAULTS_COUNT(34467),
        ZIP_INPUT_TYPE(34468),
        IN_TYPE(40081),
        INDEX_OF_TYPE(40090),
        BOUND_TYPE(40096),
        BOUND_NEGATIVE(40097),
        SORT_NOT_OBJECT(2942500),
        SORT_UNKNOWN(2942501),
        SORT_NO_INPUT(2942502),
        SORT_NO_ORDER(2942503),
        SORT_TYPE(2942504),
        SORT_PATTERN(2942505),
        SORT_DIRECTION(2942506),
        SORT_ORDER_TYPE(2942507);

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
