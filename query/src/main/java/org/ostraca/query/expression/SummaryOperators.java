package org.ostraca.query.expression;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Collation;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.accumulator.Accumulators;
import org.ostraca.query.accumulator.Aggregate;
import org.ostraca.query.accumulator.Percentiles;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Accumulators used as expressions, over their operands or the elements of an array. */
final class SummaryOperators {

    private SummaryOperators() {}

    static void register(Operators operators) {
        for (String name : List.of("$sum", "$avg", "$min", "$max", "$stdDevPop", "$stdDevSamp", "$mergeObjects")) {
            operators.variadic(
                    name, (operands, context) -> summarize(Accumulators.plain(name, context.collation()), operands));
        }
        for (String name : List.of("$firstN", "$lastN", "$minN", "$maxN")) {
            operators.add(name, SummaryOperators::selection);
        }
        operators.add("$median", SummaryOperators::percentile);
        operators.add("$percentile", SummaryOperators::percentile);
    }

    private static BsonValue summarize(Accumulator accumulator, List<@Nullable BsonValue> operands) {
        if (operands.size() == 1 && operands.get(0) instanceof BsonArray array) {
            array.forEach(accumulator::add);
        } else {
            operands.forEach(accumulator::add);
        }
        return accumulator.result();
    }

    private static Node selection(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Accumulators.selectionArguments(name, spec);
        Node input = parser.parse(arguments.require("input"));
        Node n = parser.parse(arguments.require("n"));
        Collation collation = parser.context().collation();
        return frame -> {
            Accumulator accumulator =
                    Accumulators.selection(name, Accumulators.checkCount(name, n.evaluate(frame)), collation);
            Operands.array(input.evaluate(frame), Problem.INPUT_TYPE, arguments.describe("input"))
                    .forEach(accumulator::add);
            return accumulator.result();
        };
    }

    private static Node percentile(String name, BsonValue spec, Parser parser) {
        Aggregate aggregate = Percentiles.parse(name, spec, p -> Expression.foldOrNull(p, parser.context()));
        List<Node> input = List.of(parser.parse(aggregate.input()));
        return frame -> summarize(aggregate.start(BsonNull.VALUE), Node.evaluateAll(input, frame));
    }

    private enum Problem implements Coded {
        INPUT_TYPE(5788200);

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
