package org.ostraca.query.expression;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Comparisons, boolean and conditional operators, {@code $literal} and {@code $let}. */
final class LogicOperators {

    private LogicOperators() {}

    static void register(Operators operators) {
        operators.binary(
                "$cmp",
                (left, right, context) ->
                        new BsonInt32(Integer.signum(BsonOrder.compare(left, right, context.collation()))));
        comparison(operators, "$eq", order -> order == 0);
        comparison(operators, "$ne", order -> order != 0);
        comparison(operators, "$gt", order -> order > 0);
        comparison(operators, "$gte", order -> order >= 0);
        comparison(operators, "$lt", order -> order < 0);
        comparison(operators, "$lte", order -> order <= 0);
        operators.add("$and", (name, spec, parser) -> junction(parser.parseOperands(spec), false));
        operators.add("$or", (name, spec, parser) -> junction(parser.parseOperands(spec), true));
        operators.unary("$not", (name, value) -> BsonBoolean.valueOf(!Values.isTruthy(value)));
        operators.add("$cond", LogicOperators::cond);
        operators.add("$ifNull", LogicOperators::ifNull);
        operators.add("$switch", LogicOperators::switchCases);
        operators.add("$literal", (name, spec, parser) -> new Node.Constant(spec));
        operators.add("$const", (name, spec, parser) -> new Node.Constant(spec));
        operators.add("$let", LogicOperators::let);
    }

    private static void comparison(Operators operators, String name, IntPredicate test) {
        operators.binary(
                name,
                (left, right, context) ->
                        BsonBoolean.valueOf(test.test(BsonOrder.compare(left, right, context.collation()))));
    }

    /** One operand with the deciding truth value settles the result. A constant one does so wherever it stands. */
    private static Node junction(List<Node> operands, boolean deciding) {
        for (Node operand : operands) {
            if (operand instanceof Node.Constant constant && Values.isTruthy(constant.value()) == deciding) {
                return new Node.Constant(BsonBoolean.valueOf(deciding));
            }
        }
        return frame -> {
            for (Node operand : operands) {
                if (Values.isTruthy(operand.evaluate(frame)) == deciding) {
                    return BsonBoolean.valueOf(deciding);
                }
            }
            return BsonBoolean.valueOf(!deciding);
        };
    }

    private static Node cond(String name, BsonValue spec, Parser parser) {
        BsonValue positional = spec;
        if (spec.isDocument()) {
            Arguments arguments =
                    Arguments.of(name, spec, Problem.COND_UNKNOWN, Problem.COND_UNKNOWN, "if", "then", "else");
            positional = new BsonArray(List.of(
                    arguments.require("if", Problem.COND_NO_IF),
                    arguments.require("then", Problem.COND_NO_THEN),
                    arguments.require("else", Problem.COND_NO_ELSE)));
        }
        List<Node> parts = Operators.operands(name, positional, parser, 3, 3);
        return frame ->
                parts.get(Values.isTruthy(parts.get(0).evaluate(frame)) ? 1 : 2).evaluate(frame);
    }

    private static Node ifNull(String name, BsonValue spec, Parser parser) {
        List<Node> operands = parser.parseOperands(spec);
        if (operands.size() < 2) {
            throw Problem.IF_NULL_COUNT.error(name + " takes at least two operands");
        }
        return frame -> {
            BsonValue value = null;
            for (int i = 0; i < operands.size() && Values.isNullish(value); i++) {
                value = operands.get(i).evaluate(frame);
            }
            return value;
        };
    }

    private record Branch(Node condition, Node result) {}

    private static Node switchCases(String name, BsonValue spec, Parser parser) {
        Arguments arguments =
                Arguments.of(name, spec, Problem.SWITCH_NOT_OBJECT, Problem.SWITCH_UNKNOWN, "branches", "default");
        BsonArray specs = Operands.array(
                arguments.require("branches", Problem.NO_BRANCHES),
                Problem.BRANCHES_NOT_ARRAY,
                arguments.describe("branches"));
        if (specs.isEmpty()) {
            throw Problem.NO_BRANCHES.error("$switch needs at least one branch");
        }
        List<Branch> branches = new ArrayList<>();
        boolean settled = false;
        for (BsonValue element : specs) {
            Arguments branch = Arguments.of(
                    "a $switch branch", element, Problem.BRANCH_NOT_OBJECT, Problem.BRANCH_UNKNOWN, "case", "then");
            BsonValue when = branch.require("case", Problem.BRANCH_NO_CASE);
            BsonValue then = branch.require("then", Problem.BRANCH_NO_THEN);
            Node condition = settled ? null : parser.parse(when);
            if (condition == null
                    || (condition instanceof Node.Constant constant && !Values.isTruthy(constant.value()))) {
                if (settled) {
                    parser.checkUnreachable(when);
                }
                parser.checkUnreachable(then);
            } else {
                branches.add(new Branch(condition, parser.parse(then)));
                settled = condition instanceof Node.Constant;
            }
        }
        Node fallback = parser.parseOptional(arguments.get("default"));
        if (branches.isEmpty() && fallback == null) {
            throw Problem.NEVER_MATCHES.error("No branch of $switch can match, and it has no default");
        }
        return frame -> {
            for (Branch branch : branches) {
                if (Values.isTruthy(branch.condition().evaluate(frame))) {
                    return branch.result().evaluate(frame);
                }
            }
            if (fallback == null) {
                throw Problem.NO_MATCH.error("No branch of $switch matched, and it has no default");
            }
            return fallback.evaluate(frame);
        };
    }

    private static Node let(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(name, spec, Problem.LET_NOT_OBJECT, Problem.LET_UNKNOWN, "vars", "in");
        BsonValue vars = arguments.require("vars", Problem.LET_NO_VARS);
        BsonValue in = arguments.require("in", Problem.LET_NO_IN);
        BsonDocument variables = Operands.document(
                vars, vars.isArray() ? ErrorCode.FAILED_TO_PARSE : Problem.VARS_NOT_OBJECT, arguments.describe("vars"));
        List<Node> values = variables.values().stream().map(parser::parse).toList();
        int firstSlot = parser.nextSlot();
        Node body = parser.parseWith(List.copyOf(variables.keySet()), in);
        return frame -> {
            // The definitions may use these same slots, so all are evaluated before any is stored.
            List<@Nullable BsonValue> evaluated = Node.evaluateAll(values, frame);
            for (int i = 0; i < evaluated.size(); i++) {
                frame.slots()[firstSlot + i] = evaluated.get(i);
            }
            return body.evaluate(frame);
        };
    }

    private enum Problem implements Coded {
        VARS_NOT_OBJECT(10065),
        LET_NOT_OBJECT(16874),
        LET_UNKNOWN(16875),
        LET_NO_VARS(16876),
        LET_NO_IN(16877),
        COND_NO_IF(17080),
        COND_NO_THEN(17081),
        COND_NO_ELSE(17082),
        COND_UNKNOWN(17083),
        SWITCH_NOT_OBJECT(40060),
        BRANCHES_NOT_ARRAY(40061),
        BRANCH_NOT_OBJECT(40062),
        BRANCH_UNKNOWN(40063),
        BRANCH_NO_CASE(40064),
        BRANCH_NO_THEN(40065),
        NO_MATCH(40066),
        SWITCH_UNKNOWN(40067),
        NO_BRANCHES(40068),
        NEVER_MATCHES(40069),
        IF_NULL_COUNT(1257300);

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
