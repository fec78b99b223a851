package org.ostraca.query.group;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulators;
import org.ostraca.query.accumulator.Aggregate;
import org.ostraca.query.accumulator.Percentiles;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Reads the uses of accumulators. */
public final class Aggregates {

    private static final String OUTPUT = "output";
    private static final String SORT_FIELDS = "sortFields";

    private Aggregates() {}

    /** Parses {@code {name: spec}}. Returns null if no accumulator has that name. */
    public static @Nullable Aggregate parse(String name, BsonValue spec, QueryContext context) {
        return switch (name) {
            case "$count" -> {
                if (!(spec instanceof BsonDocument options) || !options.isEmpty()) {
                    throw ErrorCode.TYPE_MISMATCH.error("$count takes no arguments: write {$count: {}}");
                }
                yield new Aggregate(new BsonInt32(1), key -> Accumulators.plain("$sum", context.collation()));
            }
            case "$firstN", "$lastN", "$minN", "$maxN" -> {
                Arguments arguments = Accumulators.selectionArguments(name, spec);
                ToLongFunction<BsonDocument> count = count(name, arguments.require("n"), context);
                yield new Aggregate(
                        arguments.require("input"),
                        key -> Accumulators.selection(name, count.applyAsLong(key), context.collation()));
            }
            case "$top", "$bottom", "$topN", "$bottomN" -> ranked(name, spec, context);
            case "$mergeObjects" -> new Aggregate(spec, key -> Accumulators.mergedObjects());
            case "$percentile", "$median" -> Percentiles.parse(name, spec, p -> Expression.foldOrNull(p, context));
            case "$accumulator" -> ScriptAccumulator.parse(spec, context);
            case "$_reduce" -> Reducer.parse(spec, context);
            default ->
                Accumulators.isPlain(name)
                        ? new Aggregate(spec, key -> Accumulators.plain(name, context.collation()))
                        : null;
        };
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
                        context)
                .byElements();
        BsonDocument sortFields = new BsonDocument();
        order.fields()
                .forEach(field -> sortFields.put(
                        field.path().part(0), new BsonString("$" + field.path().part(0))));
        Function<Stream<BsonValue>, BsonValue> finish = pairs -> {
            Stream<BsonValue> outputs =
                    pairs.map(pair -> Values.orNull(pair.asDocument().get(OUTPUT)));
            return single ? outputs.findFirst().orElse(BsonNull.VALUE) : new BsonArray(outputs.toList());
        };
        return new Aggregate(
                new BsonDocument(OUTPUT, output).append(SORT_FIELDS, sortFields),
                key -> Accumulators.ranked(
                        count.applyAsLong(key),
                        name.startsWith("$top"),
                        pair -> order.key(pair.asDocument().getDocument(SORT_FIELDS)),
                        finish));
    }

    private enum Problem implements Coded {
        SORT_NOT_OBJECT(10065),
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
