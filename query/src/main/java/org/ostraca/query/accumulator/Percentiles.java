package org.ostraca.query.accumulator;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $percentile} and {@code $median}. They are exact, so that they do not depend on how data is spread. */
public final class Percentiles implements Accumulator {
    private final List<Double> fractions;
    private final boolean single;
    private final List<Double> numbers = new ArrayList<>();

    private Percentiles(List<Double> fractions, boolean single) {
        this.fractions = fractions;
        this.single = single;
    }

    /** The function gives the value of an expression, or null if that is not a constant. */
    public static Aggregate parse(String name, BsonValue spec, Function<BsonValue, @Nullable BsonValue> fold) {
        boolean median = name.equals("$median");
        Arguments arguments = Arguments.of(
                name,
                spec,
                median ? Problem.MEDIAN_NOT_OBJECT : Problem.NOT_OBJECT,
                median ? List.of("input", "method") : List.of("input", "p", "method"));
        BsonValue input = arguments.require("input");
        BsonValue method = arguments.require("method");
        List<Double> fractions = median ? List.of(0.5) : fractions(fold.apply(arguments.require("p")));
        if (!Operands.string(method, ErrorCode.TYPE_MISMATCH, arguments.describe("method"))
                .equals("approximate")) {
            throw ErrorCode.BAD_VALUE.error("The only method of " + name + " is 'approximate'");
        }
        return new Aggregate(input, key -> new Percentiles(fractions, median));
    }

    private static List<Double> fractions(@Nullable BsonValue p) {
        if (p == null) {
            throw Problem.P_NOT_CONSTANT.error("'p' of $percentile must be a constant");
        }
        if (!(p instanceof BsonArray array) || array.isEmpty()) {
            throw Problem.P_NOT_ARRAY.error("'p' of $percentile must be an array of numbers from 0 to 1");
        }
        List<Double> fractions = new ArrayList<>();
        for (BsonValue element : array) {
            double fraction = Numbers.toDouble(Operands.number(element, Problem.P_NOT_NUMBER, "A percentile"));
            if (!(fraction >= 0 && fraction <= 1)) {
                throw Operands.mismatch(Problem.P_OUT_OF_RANGE, "A percentile", "from 0 to 1", element);
            }
            fractions.add(fraction);
        }
        return fractions;
    }

    @Override
    public void add(@Nullable BsonValue value) {
        if (value instanceof BsonNumber && !Numbers.isNaN(value)) {
            numbers.add(Numbers.toDouble(value));
        }
    }

    @Override
    public BsonValue result() {
        Collections.sort(numbers);
        return single
                ? at(fractions.get(0))
                : Selection.toArray(fractions.stream().map(this::at));
    }

    private BsonValue at(double fraction) {
        int rank = Math.max(0, (int) Math.ceil(fraction * numbers.size()) - 1);
        return numbers.isEmpty() ? BsonNull.VALUE : new BsonDouble(numbers.get(rank));
    }

    @Override
    public BsonValue partial() {
        return Selection.toArray(numbers.stream().map(BsonDouble::new));
    }

    @Override
    public void merge(BsonValue partial) {
        partial.asArray().forEach(this::add);
    }

    @Override
    public long bytes() {
        return (long) numbers.size() * Double.BYTES;
    }

    /** Each number is boxed. */
    @Override
    public long overheadBytes() {
        return 3 * bytes();
    }

    private enum Problem implements Coded {
        NOT_OBJECT(7429703),
        MEDIAN_NOT_OBJECT(7436201),
        P_NOT_CONSTANT(7750300),
        P_NOT_ARRAY(7750301),
        P_NOT_NUMBER(7750302),
        P_OUT_OF_RANGE(7750303);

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
