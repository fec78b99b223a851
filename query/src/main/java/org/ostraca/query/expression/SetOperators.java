package org.ostraca.query.expression;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Operands;

/** Operators that treat arrays as sets under the collation. */
final class SetOperators {

    private SetOperators() {}

    static void register(Operators operators) {
        operators.unary(
                "$allElementsTrue",
                (name, value) -> BsonBoolean.valueOf(
                        Operands.array(value, Problem.ALL_TYPE, "The operand of $allElementsTrue").stream()
                                .allMatch(Values::isTruthy)));
        operators.unary(
                "$anyElementTrue",
                (name, value) -> BsonBoolean.valueOf(
                        Operands.array(value, Problem.ANY_TYPE, "The operand of $anyElementTrue").stream()
                                .anyMatch(Values::isTruthy)));
        operators.variadic(
                "$setUnion", (operands, context) -> combine(operands, Problem.UNION_TYPE, Set::addAll, context));
        operators.variadic(
                "$setIntersection",
                (operands, context) -> combine(operands, Problem.INTERSECTION_TYPE, Set::retainAll, context));
        operators.binary("$setDifference", SetOperators::difference);
        operators.binary("$setIsSubset", (left, right, context) -> {
            Set<ValueKey> subset = set(left, Problem.SUBSET_FIRST, context);
            return BsonBoolean.valueOf(
                    set(right, Problem.SUBSET_SECOND, context).containsAll(subset));
        });
        operators.add("$setEquals", SetOperators::equal);
    }

    private static Set<ValueKey> set(@Nullable BsonValue value, Coded notArray, QueryContext context) {
        Set<ValueKey> set = new LinkedHashSet<>();
        Operands.array(value, notArray, "An operand of a set operator")
                .forEach(element -> set.add(ValueKey.of(element, context.collation())));
        return set;
    }

    private static BsonValue combine(
            List<@Nullable BsonValue> operands,
            Coded notArray,
            BiConsumer<Set<ValueKey>, Set<ValueKey>> update,
            QueryContext context) {
        Set<ValueKey> result = new TreeSet<>();
        for (int i = 0; i < operands.size(); i++) {
            if (Values.isNullish(operands.get(i))) {
                return BsonNull.VALUE;
            }
            Set<ValueKey> set = set(operands.get(i), notArray, context);
            if (i == 0) {
                result.addAll(set);
            } else {
                update.accept(result, set);
            }
        }
        return toArray(result);
    }

    private static BsonValue difference(@Nullable BsonValue left, @Nullable BsonValue right, QueryContext context) {
        if (Values.isNullish(left) || Values.isNullish(right)) {
            return BsonNull.VALUE;
        }
        Set<ValueKey> result = set(left, Problem.DIFFERENCE_FIRST, context);
        result.removeAll(set(right, Problem.DIFFERENCE_SECOND, context));
        return toArray(result);
    }

    private static Node equal(String name, BsonValue spec, Parser parser) {
        List<Node> operands = parser.parseOperands(spec);
        if (operands.size() < 2) {
            throw Problem.EQUALS_COUNT.error("$setEquals takes at least two operands");
        }
        QueryContext context = parser.context();
        for (Node operand : operands) {
            if (operand instanceof Node.Constant constant) {
                set(constant.value(), Problem.EQUALS_CONSTANT_TYPE, context);
            }
        }
        return frame -> {
            Set<ValueKey> first = set(operands.get(0).evaluate(frame), Problem.EQUALS_TYPE, context);
            return BsonBoolean.valueOf(operands.stream()
                    .skip(1)
                    .allMatch(operand -> first.equals(set(operand.evaluate(frame), Problem.EQUALS_TYPE, context))));
        };
    }

    private static BsonValue toArray(Set<ValueKey> set) {
        return new BsonArray(set.stream().map(ValueKey::value).toList());
    }

    private enum Problem implements Coded {
        ALL_TYPE(17040),
        ANY_TYPE(17041),
        SUBSET_SECOND(17042),
        UNION_TYPE(17043),
        EQUALS_TYPE(17044),
        EQUALS_COUNT(17045),
        SUBSET_FIRST(17046),
        INTERSECTION_TYPE(17047),
        DIFFERENCE_FIRST(17048),
        DIFFERENCE_SECOND(17049),
        EQUALS_CONSTANT_TYPE(5887502);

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
