package org.ostraca.query.accumulator;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** The table of accumulators. */
public final class Accumulators {
    private static final byte[] SAME_RANK = {};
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

    public static boolean isPlain(String name) {
        return PLAIN.containsKey(name);
    }

    /** A new state of {@code $mergeObjects} in a group, which has an error code of its own. */
    public static Accumulator mergedObjects() {
        return new MergedObjects(Problem.MERGE_INPUT_TYPE);
    }

    /** A new state that keeps the values of the first or the last ranks. */
    public static Accumulator ranked(
            long n,
            boolean first,
            Function<BsonValue, byte @Nullable []> rank,
            Function<Stream<BsonValue>, BsonValue> finish) {
        return new Selection(n, first ? Selection.End.FRONT : Selection.End.BACK, rank, finish);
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
        long count = Operands.int64(Operands.withinLongs(n, Problem.N_NOT_NUMBER, what), Problem.N_NOT_WHOLE, what);
        if (count <= 0) {
            throw Operands.mismatch(Problem.N_NOT_POSITIVE, what, "positive", n);
        }
        return count;
    }

    private enum Problem implements Coded {
        MERGE_OPERAND_TYPE(40400),
        MERGE_INPUT_TYPE(5911200),
        ENDS_NOT_OBJECT(5787801),
        EXTREMES_NOT_OBJECT(5787900),
        UNKNOWN_ARGUMENT(5787901),
        N_NOT_NUMBER(5787902),
        N_NOT_WHOLE(5787903),
        NO_N(5787906),
        NO_INPUT(5787907),
        N_NOT_POSITIVE(5787908);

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
