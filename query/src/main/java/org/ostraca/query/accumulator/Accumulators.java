package org.ostraca.query.accumulator;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** The table of accumulators. */
public final class Accumulators {
    private static final byte[] SAME_RANK = {};
    private static final String OUTPUT = "output";
    private static final String SORT_FIELDS = "sortFields";

    private static final Map<String, Function<Collation, Accumulator>> PLAIN = Map.ofEntries(
            Map.entry("$sum", collation -> new Sum(false)),
            Map.entry("$avg", collation -> new Sum(true)),
            Map.entry("$stdDevPop", collation -> new Deviation(false)),
            Map.entry("$stdDevSamp", collation -> new Deviation(true)),
            Map.entry("$first", collation -> Chosen.first()),
            Map.entry("$last", collation -> Chosen.last()),
            Map.entry("$min", collation -> Chosen.least(BsonOrder.comparator(collation))),
            Map.entry(
                    "$max",
                    collation -> Chosen.least(BsonOrder.comparator(collation).reversed())),
            Map.entry("$push", collation -> new Collected(null)),
            Map.entry("$addToSet", Collected::new),
            Map.entry("$mergeObjects", collation -> new MergedObjects(Problem.MERGE_OPERAND_TYPE)));

    private Accumulators() {}

    /** Parses {@code {name: spec}}. Returns null if no accumulator has that name. */
    public static @Nullable Aggregate parse(String name, BsonValue spec, QueryContext context) {
        return switch (name) {
            case "$count" -> {
                if (!(spec instanceof BsonDocument options) || !options.isEmpty()) {
                    throw ErrorCode.TYPE_MISMATCH.error("$count takes no arguments: write {$count: {}}");
                }
                yield new Aggregate(new BsonInt32(1), key -> new Sum(false));
            }
            case "$firstN", "$lastN", "$minN", "$maxN" -> {
                Arguments arguments = selectionArguments(name, spec);
                ToLongFunction<BsonDocument> count = count(name, arguments.require("n"), context);
                yield new Aggregate(
                        arguments.require("input"),
                        key -> selection(name, count.applyAsLong(key), context.collation()));
            }
            case "$top", "$bottom", "$topN", "$bottomN" -> ranked(name, spec, context);
            case "$mergeObjects" -> new Aggregate(spec, key -> new MergedObjects(Problem.MERGE_INPUT_TYPE));
            case "$percentile", "$median" -> Percentiles.parse(name, spec, context);
            case "$accumulator" ->
                throw ErrorCode.NOT_IMPLEMENTED.error(
                        "$accumulator needs server-side JavaScript, which is not supported");
            default -> PLAIN.containsKey(name) ? new Aggregate(spec, key -> plain(name, context.collation())) : null;
        };
    }

    /** A new state of an accumulator that takes nothing but its input, such as {@code $sum}. */
    public static Accumulator plain(String name, Collation collation) {
        return requireNonNull(PLAIN.get(name)).apply(collation);
    }

    /** Checks the {@code input} and {@code n} of {@code $firstN}, {@code $lastN}, {@code $minN} or {@code $maxN}. */
    public static Arguments selectionArguments(String name, BsonValue spec) {
        Coded notObject = name.startsWith("$m") ? Problem.EXTREMES_NOT_OBJECT : Problem.ENDS_NOT_OBJECT;
        Arguments arguments = Arguments.of(name, spec, notObject, Problem.UNKNOWN_ARGUMENT, "input", "n");
        arguments.require("n", Problem.NO_N);
        arguments.require("input", Problem.NO_INPUT);
        return arguments;
    }

    /** A new state of {@code $firstN}, {@code $lastN}, {@code $minN} or {@code $maxN}. */
    public static Accumulator selection(String name, long n, Collation collation) {
        Function<BsonValue, byte @Nullable []> rank =
                switch (name) {
                    case "$minN" -> value -> Values.isNullish(value) ? null : KeyEncoding.encode(value, collation);
                    case "$maxN" ->
                        value -> Values.isNullish(value)
                                ? null
                                : KeyEncoding.invert(KeyEncoding.encode(value, collation));
                    default -> value -> SAME_RANK;
                };
        return new Selection(
                n, name.equals("$lastN") ? Selection.End.BACK : Selection.End.FRONT, rank, Selection::toArray);
    }

    public static long checkCount(String name, @Nullable BsonValue n) {
        String what = "'n' of " + name;
        long count = Operands.int64(Operands.number(n, Problem.N_NOT_NUMBER, what), Problem.N_NOT_WHOLE, what);
        if (count <= 0) {
            throw Operands.mismatch(Problem.N_NOT_POSITIVE, what, "positive", n);
        }
        return count;
    }

    private static ToLongFunction<BsonDocument> count(String name, BsonValue spec, QueryContext context) {
        Expression n = Expression.parse(spec, context);
        return key -> {
            BsonValue count = n.evaluate(key);
            if (!Numbers.isLong(count) || Numbers.truncate(requireNonNull(count)) <= 0) {
                throw Operands.mismatch(Problem.BAD_GROUP_N, "'n' of " + name, "a positive whole number", count);
            }
            return Numbers.truncate(requireNonNull(count));
        };
    }

    /** The input pairs each output with the top-level fields that the sort reads. */
    private static Aggregate ranked(String name, BsonValue spec, QueryContext context) {
        boolean single = !name.endsWith("N");
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.TOP_NOT_OBJECT,
                Problem.TOP_UNKNOWN,
                single ? new String[] {OUTPUT, "sortBy"} : new String[] {OUTPUT, "sortBy", "n"});
        ToLongFunction<BsonDocument> count =
                count(name, single ? new BsonInt32(1) : arguments.require("n", Problem.TOP_NO_N), context);
        BsonValue output = arguments.require(OUTPUT, Problem.TOP_NO_OUTPUT);
        SortOrder order = SortOrder.parse(
                Operands.document(
                        arguments.require("sortBy", Problem.TOP_NO_SORT),
                        Problem.SORT_NOT_OBJECT,
                        arguments.describe("sortBy")),
                context);
        BsonDocument sortFields = new BsonDocument();
        order.fields()
                .forEach(field -> sortFields.put(
                        field.path().part(0), new BsonString("$" + field.path().part(0))));
        Selection.End end = name.startsWith("$top") ? Selection.End.FRONT : Selection.End.BACK;
        Function<Stream<BsonValue>, BsonValue> finish = pairs -> {
            Stream<BsonValue> outputs =
                    pairs.map(pair -> Values.orNull(pair.asDocument().get(OUTPUT)));
            return single ? outputs.findFirst().orElse(BsonNull.VALUE) : Selection.toArray(outputs);
        };
        return new Aggregate(
                new BsonDocument(OUTPUT, output).append(SORT_FIELDS, sortFields),
                key -> new Selection(
                        count.applyAsLong(key),
                        end,
                        pair -> order.key(pair.asDocument().getDocument(SORT_FIELDS)),
                        finish));
    }

    private enum Problem implements Coded {
        MERGE_OPERAND_TYPE(40400),
        MERGE_INPUT_TYPE(5911200),
        SORT_NOT_OBJECT(10065),
        ENDS_NOT_OBJECT(5787801),
        EXTREMES_NOT_OBJECT(5787900),
        UNKNOWN_ARGUMENT(5787901),
        N_NOT_NUMBER(5787902),
        N_NOT_WHOLE(5787903),
        NO_N(5787906),
        NO_INPUT(5787907),
        N_NOT_POSITIVE(5787908),
        TOP_NOT_OBJECT(5788001),
        TOP_UNKNOWN(5788002),
        TOP_NO_N(5788003),
        TOP_NO_OUTPUT(5788004),
        TOP_NO_SORT(5788005),
        BAD_GROUP_N(7548606);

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
