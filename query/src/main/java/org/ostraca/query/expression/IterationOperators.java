package org.ostraca.query.expression;

import java.util.Collection;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Operators that bind a variable to each element of an array in turn. */
final class IterationOperators {
    private static final int STEPS_PER_CHECK = 16;

    private IterationOperators() {}

    static void register(Operators operators) {
        operators.add("$map", IterationOperators::map);
        operators.add("$filter", IterationOperators::filter);
        operators.add("$reduce", IterationOperators::reduce);
    }

    private static List<String> variable(Arguments arguments) {
        BsonValue as = arguments.get("as");
        return List.of(as == null ? "this" : Operands.string(as, ErrorCode.FAILED_TO_PARSE, arguments.describe("as")));
    }

    private static Node map(String name, BsonValue spec, Parser parser) {
        Arguments arguments =
                Arguments.of(name, spec, Problem.MAP_NOT_OBJECT, Problem.MAP_UNKNOWN, "input", "as", "in");
        Node input = parser.parse(arguments.require("input", Problem.MAP_NO_INPUT));
        int slot = parser.nextSlot();
        Node body = parser.parseWith(variable(arguments), arguments.require("in", Problem.MAP_NO_IN));
        Reservation reserved = parser.reserve(name);
        QueryContext context = parser.context();
        return frame -> {
            BsonValue array = input.evaluate(frame);
            if (Values.isNullish(array)) {
                return BsonNull.VALUE;
            }
            context.checkInterrupt();
            ValueBudget memory = new ValueBudget(reserved, ErrorCode.EXCEEDED_MEMORY_LIMIT);
            BsonArray results = new BsonArray();
            for (BsonValue element : Operands.array(array, Problem.MAP_TYPE, "The input of $map")) {
                frame.slots()[slot] = element;
                BsonValue result = Values.orNull(body.evaluate(frame));
                memory.add(result);
                results.add(result);
            }
            return results;
        };
    }

    private static Node filter(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name, spec, Problem.FILTER_NOT_OBJECT, Problem.FILTER_UNKNOWN, "input", "as", "cond", "limit");
        Node input = parser.parse(arguments.require("input", Problem.FILTER_NO_INPUT));
        int slot = parser.nextSlot();
        Node condition = parser.parseWith(variable(arguments), arguments.require("cond", Problem.FILTER_NO_COND));
        Node limit = parser.parse(arguments.fields().get("limit", BsonNull.VALUE));
        QueryContext context = parser.context();
        return frame -> {
            BsonValue value = input.evaluate(frame);
            if (Values.isNullish(value)) {
                return BsonNull.VALUE;
            }
            context.checkInterrupt();
            BsonArray array = Operands.array(value, Problem.FILTER_TYPE, "The input of $filter");
            int wanted = array.isEmpty() ? 0 : limit(limit.evaluate(frame));
            BsonArray kept = new BsonArray();
            for (int i = 0; i < array.size() && kept.size() < wanted; i++) {
                frame.slots()[slot] = array.get(i);
                if (Values.isTruthy(condition.evaluate(frame))) {
                    kept.add(array.get(i));
                }
            }
            return kept;
        };
    }

    private static int limit(@Nullable BsonValue value) {
        int limit = Values.isNullish(value)
                ? Integer.MAX_VALUE
                : Operands.int32(value, Problem.LIMIT_TYPE, "The limit of $filter");
        if (limit <= 0) {
            throw Problem.LIMIT_NOT_POSITIVE.error("The limit of $filter must be positive");
        }
        return limit;
    }

    private static Node reduce(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name, spec, Problem.REDUCE_NOT_OBJECT, Problem.REDUCE_UNKNOWN, "input", "initialValue", "in");
        Node input = parser.parse(arguments.require("input", Problem.REDUCE_NO_INPUT));
        Node initial = parser.parse(arguments.require("initialValue", Problem.REDUCE_NO_INITIAL));
        int slot = parser.nextSlot();
        Node body = parser.parseWith(List.of("this", "value"), arguments.require("in", Problem.REDUCE_NO_IN));
        Reservation reserved = parser.reserve(name);
        QueryContext context = parser.context();
        return frame -> {
            BsonValue value = input.evaluate(frame);
            if (Values.isNullish(value)) {
                return BsonNull.VALUE;
            }
            BsonArray array = Operands.array(value, Problem.REDUCE_TYPE, "The input of $reduce");
            BsonValue result = initial.evaluate(frame);
            for (int i = 0; i < array.size(); i++) {
                frame.slots()[slot] = array.get(i);
                frame.slots()[slot + 1] = result;
                result = body.evaluate(frame);
                // Feeding a value back in can make it grow and nest without bound.
                if (i % STEPS_PER_CHECK == STEPS_PER_CHECK - 1 || i == array.size() - 1) {
                    context.checkInterrupt();
                    checkBounds(result, 0, new ValueBudget(reserved, ErrorCode.EXCEEDED_MEMORY_LIMIT));
                }
            }
            return result;
        };
    }

    private static void checkBounds(@Nullable BsonValue value, int depth, ValueBudget memory) {
        if (depth > BsonLimits.MAX_DEPTH) {
            throw ErrorCode.OVERFLOW.error(
                    "The value of $reduce nests deeper than " + BsonLimits.MAX_DEPTH + " levels");
        }
        Collection<BsonValue> children = value instanceof BsonArray array
                ? array
                : value instanceof BsonDocument document ? document.values() : List.of();
        memory.add(children.isEmpty() ? value : null);
        children.forEach(child -> checkBounds(child, depth + 1, memory));
    }

    private enum Problem implements Coded {
        MAP_NOT_OBJECT(16878),
        MAP_UNKNOWN(16879),
        MAP_NO_INPUT(16880),
        MAP_NO_IN(16882),
        MAP_TYPE(16883),
        FILTER_NOT_OBJECT(28646),
        FILTER_UNKNOWN(28647),
        FILTER_NO_INPUT(28648),
        FILTER_NO_COND(28650),
        FILTER_TYPE(28651),
        REDUCE_NOT_OBJECT(40075),
        REDUCE_UNKNOWN(40076),
        REDUCE_NO_INPUT(40077),
        REDUCE_NO_INITIAL(40078),
        REDUCE_NO_IN(40079),
        REDUCE_TYPE(40080),
        LIMIT_TYPE(327391),
        LIMIT_NOT_POSITIVE(327392);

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
