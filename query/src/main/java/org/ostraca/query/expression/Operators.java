package org.ostraca.query.expression;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;

/** The table of expression operators, and the shapes in which families register them. */
final class Operators {
    private static final Operators ALL = new Operators();

    static {
        LogicOperators.register(ALL);
        ScriptOperators.register(ALL);
        ArithmeticOperators.register(ALL);
        MathOperators.register(ALL);
        ArrayOperators.register(ALL);
        IterationOperators.register(ALL);
        SetOperators.register(ALL);
        SummaryOperators.register(ALL);
        ObjectOperators.register(ALL);
        InspectionOperators.register(ALL);
        StringOperators.register(ALL);
        RegexOperators.register(ALL);
        TypeOperators.register(ALL);
        DateOperators.register(ALL);
        DateArithmeticOperators.register(ALL);
    }

    private final Map<String, Syntax> table = new HashMap<>();

    private Operators() {}

    /** Reads the argument of an operator. */
    interface Syntax {
        Node parse(String name, BsonValue spec, Parser parser);
    }

    interface Unary {
        @Nullable
        BsonValue apply(String name, @Nullable BsonValue operand);
    }

    /** An operator that is not asked about null, undefined or missing operands: those give null. */
    interface StrictUnary {
        @Nullable
        BsonValue apply(String name, BsonValue operand);
    }

    interface Binary {
        @Nullable
        BsonValue apply(@Nullable BsonValue left, @Nullable BsonValue right, QueryContext context);
    }

    interface StrictBinary {
        @Nullable
        BsonValue apply(BsonValue left, BsonValue right);
    }

    interface Variadic {
        @Nullable
        BsonValue apply(List<@Nullable BsonValue> operands, QueryContext context);
    }

    /** An operator that counts its value as it builds it. */
    interface Building {
        BsonValue apply(List<@Nullable BsonValue> operands, ValueBudget budget);
    }

    static @Nullable Syntax find(String name) {
        return ALL.table.get(name);
    }

    void add(String name, Syntax syntax) {
        table.put(name, syntax);
    }

    void unary(String name, Unary operator) {
        add(name, (unused, spec, parser) -> {
            Node operand = operands(name, spec, parser, 1, 1).get(0);
            return frame -> operator.apply(name, operand.evaluate(frame));
        });
    }

    void strictUnary(String name, StrictUnary operator) {
        unary(
                name,
                (unused, value) ->
                        value == null || Values.isNullish(value) ? BsonNull.VALUE : operator.apply(name, value));
    }

    void binary(String name, Binary operator) {
        add(name, (unused, spec, parser) -> {
            List<Node> operands = operands(name, spec, parser, 2, 2);
            Node left = operands.get(0);
            Node right = operands.get(1);
            QueryContext context = parser.context();
            return frame -> operator.apply(left.evaluate(frame), right.evaluate(frame), context);
        });
    }

    void strictBinary(String name, StrictBinary operator) {
        binary(
                name,
                (left, right, context) ->
                        left == null || right == null || Values.isNullish(left) || Values.isNullish(right)
                                ? BsonNull.VALUE
                                : operator.apply(left, right));
    }

    void variadic(String name, Variadic operator) {
        variadic(name, 0, Integer.MAX_VALUE, operator);
    }

    void variadic(String name, int min, int max, Variadic operator) {
        add(name, (unused, spec, parser) -> {
            List<Node> operands = operands(name, spec, parser, min, max);
            QueryContext context = parser.context();
            return frame -> operator.apply(Node.evaluateAll(operands, frame), context);
        });
    }

    void building(String name, int min, int max, Building operator) {
        add(name, (unused, spec, parser) -> {
            List<Node> operands = operands(name, spec, parser, min, max);
            Reservation memory = parser.reserve(name);
            return frame -> operator.apply(
                    Node.evaluateAll(operands, frame), new ValueBudget(memory, ErrorCode.EXCEEDED_MEMORY_LIMIT));
        });
    }

    static List<Node> operands(String name, BsonValue spec, Parser parser, int min, int max) {
        List<Node> operands = parser.parseOperands(spec);
        if (operands.size() < min || operands.size() > max) {
            throw min == max
                    ? Problem.WRONG_COUNT.error(name + " takes " + min + " operand(s), not " + operands.size())
                    : Problem.COUNT_OUT_OF_RANGE.error(
                            name + " takes " + min + " to " + max + " operands, not " + operands.size());
        }
        return operands;
    }

    private enum Problem implements Coded {
        WRONG_COUNT(16020),
        COUNT_OUT_OF_RANGE(28667);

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
