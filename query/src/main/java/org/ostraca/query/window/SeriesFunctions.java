package org.ostraca.query.window;

import static org.ostraca.base.value.Numbers.divide;
import static org.ostraca.base.value.Numbers.subtract;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.accumulator.Accumulators;
import org.ostraca.query.expression.DateUnit;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.query.window.Bounds.Span;
import org.ostraca.query.window.WindowFunctions.Call;

/** Window functions that treat a partition as a series of measurements. */
final class SeriesFunctions {
    private static final BsonValue ONE = new BsonInt32(1);
    private static final BsonValue TWO = new BsonInt32(2);

    private SeriesFunctions() {}

    static WindowFunction carryForward(Call call) {
        call.refuseWindow(ErrorCode.FAILED_TO_PARSE);
        Expression input = Expression.parse(call.argument(), call.context());
        return partition -> {
            List<BsonValue> results = new ArrayList<>();
            BsonValue last = BsonNull.VALUE;
            for (BsonValue value : partition.evaluate(input)) {
                last = value == null || Values.isNullish(value) ? last : value;
                results.add(last);
            }
            return results;
        };
    }

    static WindowFunction linearFill(Call call) {
        call.refuseWindow(ErrorCode.FAILED_TO_PARSE);
        call.requireOneSortField(Problem.FILL_SORT);
        Expression input = Expression.parse(call.argument(), call.context());
        return partition -> {
            List<BsonValue> x = partition.positions().stream()
                    .map(position -> Operands.number(
                            asNumber(position),
                            ErrorCode.TYPE_MISMATCH,
                            "The sort field of $linearFill, unless a date,"))
                    .toList();
            List<BsonValue> y = new ArrayList<>(
                    partition.evaluate(input).stream().map(Values::orNull).toList());
            int known = -1;
            for (int i = 0; i < y.size(); i++) {
                if (i > 0 && Numbers.compare(x.get(i - 1), x.get(i)) == 0) {
                    throw Problem.FILL_REPEATED.error("$linearFill needs a different sort value in each document");
                }
                if (Values.isNullish(y.get(i))) {
                    continue;
                }
                Operands.number(y.get(i), ErrorCode.TYPE_MISMATCH, "A value of $linearFill");
                for (int gap = known + 1; known >= 0 && gap < i; gap++) {
                    BsonValue slope = divide(subtract(y.get(i), y.get(known)), subtract(x.get(i), x.get(known)));
                    y.set(gap, Numbers.add(y.get(known), Numbers.multiply(slope, subtract(x.get(gap), x.get(known)))));
                }
                known = i;
            }
            return y;
        };
    }

    static WindowFunction movingAverage(Call call) {
        call.refuseWindow(ErrorCode.FAILED_TO_PARSE);
        Arguments arguments = Arguments.of(
                call.name(),
                call.argument(),
                ErrorCode.FAILED_TO_PARSE,
                ErrorCode.FAILED_TO_PARSE,
                "input",
                "N",
                "alpha");
        Expression input = Expression.parse(arguments.require("input", ErrorCode.FAILED_TO_PARSE), call.context());
        if (arguments.has("N") == arguments.has("alpha") || call.sort() == null) {
            throw ErrorCode.FAILED_TO_PARSE.error("$expMovingAvg needs 'sortBy', and either 'N' or 'alpha'");
        }
        BsonValue alpha = arguments.has("N")
                ? divide(
                        TWO,
                        new BsonDecimal128(new Decimal128(BigDecimal.valueOf(Math.max(
                                        0,
                                        Operands.int64(
                                                arguments.get("N"),
                                                ErrorCode.FAILED_TO_PARSE,
                                                arguments.describe("N"))))
                                .add(BigDecimal.ONE))))
                : new BsonDecimal128(Numbers.toDecimal(Operands.number(
                        arguments.get("alpha"), ErrorCode.FAILED_TO_PARSE, arguments.describe("alpha"))));
        double weight = Numbers.toDouble(alpha);
        if (!(weight > 0 && (weight < 1 || (weight == 1 && arguments.has("N"))))) {
            throw ErrorCode.FAILED_TO_PARSE.error("$expMovingAvg needs a positive 'N', or an 'alpha' between 0 and 1");
        }
        return partition -> {
            List<BsonValue> results = new ArrayList<>();
            BsonValue average = null;
            boolean decimal = false;
            for (BsonValue value : partition.evaluate(input)) {
                if (value instanceof BsonNumber) {
                    decimal |= value.isDecimal128();
                    average = average == null
                            ? value
                            : Numbers.add(
                                    Numbers.multiply(value, alpha), Numbers.multiply(average, subtract(ONE, alpha)));
                }
                results.add(
                        average == null || decimal
                                ? Values.orNull(average)
                                : new BsonDouble(Numbers.toDouble(average)));
            }
            return results;
        };
    }

    static WindowFunction calculus(Call call) {
        Arguments arguments = Arguments.of(
                call.name(), call.argument(), ErrorCode.FAILED_TO_PARSE, ErrorCode.FAILED_TO_PARSE, "input", "unit");
        Expression input = Expression.parse(arguments.require("input", ErrorCode.FAILED_TO_PARSE), call.context());
        DateUnit unit = arguments.has("unit")
                ? DateUnit.parse(
                        Operands.string(arguments.get("unit"), ErrorCode.FAILED_TO_PARSE, arguments.describe("unit")))
                : null;
        if (unit != null && unit.compareTo(DateUnit.WEEK) > 0) {
            throw Problem.UNIT_TOO_LONG.error("The unit of " + call.name() + " is at most a week");
        }
        call.requireOneSortField(ErrorCode.FAILED_TO_PARSE);
        boolean derivative = call.name().equals("$derivative");
        if (derivative && call.bounds() == null) {
            throw ErrorCode.FAILED_TO_PARSE.error("$derivative needs a 'window'");
        }
        BsonValue scale = unit == null ? ONE : new BsonInt64(unit.millis());
        return partition -> {
            List<BsonValue> x = partition.positions().stream()
                    .map(position -> axis(position, unit != null, derivative))
                    .toList();
            List<BsonValue> y = partition.evaluate(input).stream()
                    .map(value -> Operands.number(
                            derivative ? asNumber(value) : value,
                            badInput(value, derivative),
                            "The input of " + call.name()))
                    .toList();
            return eachWindow(call, partition, derivative ? span -> slope(x, y, span, scale) : areas(x, y, scale));
        };
    }

    private static Coded badInput(@Nullable BsonValue value, boolean derivative) {
        if (!derivative) {
            return Problem.INTEGRAL_INPUT;
        }
        return Values.isNullish(value) ? Problem.DERIVATIVE_INPUT : ErrorCode.TYPE_MISMATCH;
    }

    private static BsonValue axis(BsonValue position, boolean dates, boolean derivative) {
        if (dates ? position.isDateTime() : Numbers.isNumber(position)) {
            return asNumber(position);
        }
        Coded withUnit = derivative ? Problem.DERIVATIVE_NOT_DATE : Problem.INTEGRAL_NOT_DATE;
        Coded withoutUnit = derivative ? Problem.DERIVATIVE_NOT_NUMBER : Problem.INTEGRAL_NOT_NUMBER;
        throw Operands.mismatch(
                dates ? withUnit : withoutUnit,
                "The sort field",
                dates ? "a date, as there is a unit" : "a number, as there is no unit",
                position);
    }

    private static BsonValue slope(List<BsonValue> x, List<BsonValue> y, Span span, BsonValue scale) {
        BsonValue run = subtract(x.get(span.to() - 1), x.get(span.from()));
        return Numbers.isZero(run)
                ? BsonNull.VALUE
                : Numbers.multiply(divide(subtract(y.get(span.to() - 1), y.get(span.from())), run), scale);
    }

    private static Function<Span, BsonValue> areas(List<BsonValue> x, List<BsonValue> y, BsonValue scale) {
        List<@Nullable BsonValue> trapezoids = new ArrayList<>();
        for (int i = 1; i < x.size(); i++) {
            trapezoids.add(divide(
                    Numbers.multiply(Numbers.add(y.get(i - 1), y.get(i)), subtract(x.get(i), x.get(i - 1))), TWO));
        }
        MovingWindow window = new MovingWindow("$sum", () -> Accumulators.plain("$sum", Collation.SIMPLE), trapezoids);
        return span -> {
            BsonValue sum = window.over(new Span(span.from(), span.to() - 1));
            return scale.equals(ONE) ? sum : divide(sum, scale);
        };
    }

    static WindowFunction covariance(Call call) {
        Expression input = Expression.parse(call.argument(), call.context());
        return partition -> {
            boolean sample = call.name().equals("$covarianceSamp");
            return eachWindow(
                    call,
                    partition,
                    new MovingWindow(call.name(), () -> new Covariance(sample), partition.evaluate(input))::over);
        };
    }

    /** An empty window gives null. */
    private static List<BsonValue> eachWindow(Call call, Partition partition, Function<Span, BsonValue> compute) {
        Map<Span, BsonValue> known = new HashMap<>();
        return call.spans(partition).stream()
                .map(span -> {
                    call.context().checkInterrupt();
                    return span.from() >= span.to() ? BsonNull.VALUE : known.computeIfAbsent(span, compute);
                })
                .toList();
    }

    private static BsonValue asNumber(@Nullable BsonValue value) {
        return value instanceof BsonDateTime date ? new BsonInt64(date.getValue()) : Values.orNull(value);
    }

    private enum Problem implements Coded {
        DERIVATIVE_INPUT(5624903),
        INTEGRAL_INPUT(5423900),
        INTEGRAL_NOT_DATE(5423901),
        INTEGRAL_NOT_NUMBER(5423902),
        UNIT_TOO_LONG(5490710),
        DERIVATIVE_NOT_DATE(5624900),
        DERIVATIVE_NOT_NUMBER(5624901),
        FILL_SORT(605001),
        FILL_REPEATED(6050106);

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
