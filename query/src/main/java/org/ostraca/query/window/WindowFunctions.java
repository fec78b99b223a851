package org.ostraca.query.window;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulators;
import org.ostraca.query.accumulator.Aggregate;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.group.Aggregates;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.query.window.Bounds.Span;

/** Parses window functions, and holds those that accumulate, rank or shift. */
final class WindowFunctions {

    private WindowFunctions() {}

    /** One use of a window function. The bounds are null if it has no {@code window}. */
    record Call(
            String name,
            BsonValue argument,
            @Nullable Bounds bounds,
            @Nullable SortOrder sort,
            QueryContext context) {
        List<Span> spans(Partition partition) {
            return (bounds == null ? Bounds.WHOLE : bounds).spans(partition);
        }

        void requireOneSortField(Coded problem) {
            if (sort == null || sort.fields().size() != 1) {
                throw problem.error(name + " needs 'sortBy' with exactly one field");
            }
        }

        void refuseWindow(Coded problem) {
            if (bounds != null) {
                throw problem.error(name + " takes no 'window'");
            }
        }
    }

    static WindowFunction parse(BsonValue spec, @Nullable SortOrder sort, QueryContext context) {
        BsonDocument fields =
                Values.shallowCopy(Operands.document(spec, ErrorCode.FAILED_TO_PARSE, "An output of $setWindowFields"));
        BsonValue window = fields.remove("window");
        String name = fields.isEmpty() ? "" : fields.getFirstKey();
        boolean ranks = Set.of("$rank", "$denseRank", "$documentNumber").contains(name);
        if (ranks && (fields.size() > 1 || window != null)) {
            throw Problem.RANK_EXTRA.error(name + " takes no 'window' or other field");
        }
        if (fields.size() != 1) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "An output of $setWindowFields has one function and an optional 'window'");
        }
        Call call = new Call(
                name,
                requireNonNull(fields.get(name)),
                window == null ? null : Bounds.parse(window, sort, context),
                sort,
                context);
        return switch (name) {
            case "$shift" -> shift(call);
            case "$locf" -> SeriesFunctions.carryForward(call);
            case "$linearFill" -> SeriesFunctions.linearFill(call);
            case "$expMovingAvg" -> SeriesFunctions.movingAverage(call);
            case "$derivative", "$integral" -> SeriesFunctions.calculus(call);
            case "$covariancePop", "$covarianceSamp" -> SeriesFunctions.covariance(call);
            default -> ranks ? rank(call) : accumulate(call);
        };
    }

    private static WindowFunction accumulate(Call call) {
        if (call.name().equals("$count") && !call.argument().equals(new BsonDocument())) {
            throw ErrorCode.FAILED_TO_PARSE.error("$count takes no arguments: write {$count: {}}");
        }
        Aggregate aggregate =
                List.of("$mergeObjects", "$accumulator", "$_reduce").contains(call.name())
                        ? null
                        : Aggregates.parse(call.name(), call.argument(), call.context());
        if (aggregate == null) {
            throw ErrorCode.FAILED_TO_PARSE.error("There is no window function '" + call.name() + "'");
        }
        Expression input = Expression.parse(aggregate.input(), call.context());
        boolean sliding = call.bounds() != null && call.bounds().lower() != null;
        Expression n = call.name().endsWith("N")
                ? Expression.parse(requireNonNull(call.argument().asDocument().get("n")), call.context())
                : null;
        return partition -> {
            if (n != null) {
                // A bad 'n' has other error codes here than in a group.
                BsonDocument key = partition.key() instanceof BsonDocument fields ? fields : RawDocument.EMPTY;
                Accumulators.checkCount(call.name(), n.evaluate(key));
            }
            List<@Nullable BsonValue> values = partition.evaluate(input);
            List<BsonValue> results = new ArrayList<>();
            String owner = "The results of " + call.name();
            long bytes = 0;
            MovingWindow window = new MovingWindow(call.name(), () -> aggregate.start(partition.key()), values);
            BiFunction<BsonValue, Span, BsonValue> adjust =
                    sliding ? slidingResult(call.name(), values) : (plain, span) -> plain;
            Span covered = new Span(0, 0);
            BsonValue result = window.over(covered);
            for (Span span : call.spans(partition)) {
                if (!span.equals(covered)) {
                    call.context().checkInterrupt();
                    result = adjust.apply(window.over(span), span);
                    bytes += ValueSize.nominal(result);
                    ValueBudget.checkLimit(owner, ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED, bytes);
                    partition.memory().require(ValueSize.nominal(result));
                    covered = span;
                }
                results.add(result);
            }
            return results;
        };
    }

    /**
     * Where the start of the window moves, MongoDB narrows a sum of integers. Its deviation is then null if a value is
     * not finite, and an int for a single value.
     */
    private static BiFunction<BsonValue, Span, BsonValue> slidingResult(String name, List<@Nullable BsonValue> values) {
        if (!name.startsWith("$stdDev")) {
            return (result, span) ->
                    name.equals("$sum") && result instanceof BsonInt64 sum ? Numbers.narrowest(sum.getValue()) : result;
        }
        ToIntFunction<Span> numbers = counter(values, Numbers::isNumber);
        ToIntFunction<Span> nonFinite =
                counter(values, value -> value instanceof BsonNumber && !Numbers.isFinite(value));
        return (result, span) -> {
            if (result.isNull() || nonFinite.applyAsInt(span) > 0) {
                return BsonNull.VALUE;
            }
            return numbers.applyAsInt(span) == 1 ? new BsonInt32(0) : result;
        };
    }

    private static ToIntFunction<Span> counter(
            List<@Nullable BsonValue> values, Predicate<@Nullable BsonValue> counted) {
        int[] before = new int[values.size() + 1];
        for (int i = 0; i < values.size(); i++) {
            before[i + 1] = before[i] + (counted.test(values.get(i)) ? 1 : 0);
        }
        return span -> before[span.to()] - before[span.from()];
    }

    private static WindowFunction rank(Call call) {
        if (!(call.argument() instanceof BsonDocument options) || !options.isEmpty()) {
            throw Problem.RANK_ARGUMENT.error(call.name() + " takes {} as its argument");
        }
        call.requireOneSortField(Problem.RANK_SORT);
        SortOrder sort = requireNonNull(call.sort());
        return partition -> {
            List<BsonValue> ranks = new ArrayList<>();
            byte[] previous = null;
            int rank = 0;
            for (BsonDocument document : partition.documents()) {
                byte[] key = sort.key(document);
                if (call.name().equals("$documentNumber") || !Arrays.equals(key, previous)) {
                    rank = call.name().equals("$denseRank") ? rank + 1 : ranks.size() + 1;
                }
                previous = key;
                ranks.add(new BsonInt32(rank));
            }
            return ranks;
        };
    }

    private static WindowFunction shift(Call call) {
        call.refuseWindow(ErrorCode.FAILED_TO_PARSE);
        Arguments arguments = Arguments.of(
                "$shift",
                call.argument(),
                ErrorCode.FAILED_TO_PARSE,
                ErrorCode.FAILED_TO_PARSE,
                "output",
                "by",
                "default");
        Expression output = Expression.parse(arguments.require("output", ErrorCode.FAILED_TO_PARSE), call.context());
        long by = Operands.int32(arguments.get("by"), ErrorCode.FAILED_TO_PARSE, arguments.describe("by"));
        Expression fallback = Expression.parse(arguments.fields().get("default", BsonNull.VALUE), call.context());
        if (!fallback.isConstant() || call.sort() == null) {
            throw ErrorCode.FAILED_TO_PARSE.error("$shift needs 'sortBy', and a 'default' that is constant");
        }
        return partition -> LongStream.range(by, by + partition.size())
                .mapToObj(i -> {
                    BsonValue value = i >= 0 && i < partition.size()
                            ? output.evaluate(partition.documents().get((int) i))
                            : null;
                    return value == null ? Values.orNull(fallback.constant()) : value;
                })
                .toList();
    }

    private enum Problem implements Coded {
        RANK_EXTRA(5371601),
        RANK_SORT(5371602),
        RANK_ARGUMENT(5371603);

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
