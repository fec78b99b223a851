package org.ostraca.query.update;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;

/** The update operators that treat an array as a set, or take elements out of it. */
final class ArrayModifiers {
    private static final String ELEMENT = "element";

    private ArrayModifiers() {}

    static Modifier addToSet(BsonValue operand, QueryContext context) {
        List<ValueKey> additions = candidates(operand).stream()
                .map(value -> ValueKey.of(value, context.collation()))
                .toList();
        return new AddToSet(additions, context);
    }

    private record AddToSet(List<ValueKey> additions, QueryContext context) implements Modifier {
        @Override
        public BsonValue apply(@Nullable BsonValue current) {
            BsonArray result = copyOf("$addToSet", current);
            Set<ValueKey> present = keys(result, context);
            for (ValueKey addition : additions) {
                if (present.add(addition)) {
                    result.add(addition.value());
                }
            }
            return result;
        }

        @Override
        public boolean appends(BsonArray current, BsonArray result) {
            return true;
        }
    }

    private static List<BsonValue> candidates(BsonValue operand) {
        if (!(operand instanceof BsonDocument options)
                || options.isEmpty()
                || !options.getFirstKey().equals("$each")) {
            return List.of(operand);
        }
        if (!(options.get("$each") instanceof BsonArray each)) {
            throw ErrorCode.TYPE_MISMATCH.error("$each takes an array");
        }
        if (options.size() > 1) {
            throw ErrorCode.BAD_VALUE.error("$addToSet takes nothing beside $each");
        }
        return each;
    }

    static Modifier pop(BsonValue operand) {
        if (!Numbers.isInt(operand) || Math.abs(Numbers.truncate(operand)) != 1) {
            throw ErrorCode.FAILED_TO_PARSE.error("$pop takes 1 for the last element or -1 for the first");
        }
        boolean first = Numbers.truncate(operand) < 0;
        return current -> {
            if (current == null) {
                return null;
            }
            if (!(current instanceof BsonArray array)) {
                throw ErrorCode.TYPE_MISMATCH.error("$pop works on an array, not on " + TypeNames.of(current));
            }
            if (array.isEmpty()) {
                return array;
            }
            return new BsonArray(first ? array.subList(1, array.size()) : array.subList(0, array.size() - 1));
        };
    }

    static Modifier pull(BsonValue operand, QueryContext context) {
        if (operand instanceof BsonDocument condition
                && !condition.isEmpty()
                && condition.getFirstKey().equals("$not")) {
            throw ErrorCode.BAD_VALUE.error("The condition of $pull cannot start with $not: use $ne or $nin");
        }
        if (operand instanceof BsonDocument condition && !Filter.startsWithValueOperator(condition)) {
            Filter filter = Filter.parsePlain(condition, context);
            return removing("$pull", element -> element instanceof BsonDocument document && filter.matches(document));
        }
        if (operand.isDocument() || operand.isRegularExpression()) {
            Filter filter = Filter.parsePlain(new BsonDocument(ELEMENT, operand), context);
            return removing("$pull", element -> filter.matches(new BsonDocument(ELEMENT, element)));
        }
        return removing("$pull", element -> BsonOrder.equal(element, operand, context.collation()));
    }

    static Modifier pullAll(BsonValue operand, QueryContext context) {
        if (!(operand instanceof BsonArray values)) {
            throw ErrorCode.BAD_VALUE.error("$pullAll takes an array, not " + TypeNames.of(operand));
        }
        Set<ValueKey> unwanted = keys(values, context);
        return removing("$pullAll", element -> unwanted.contains(ValueKey.of(element, context.collation())));
    }

    private static Modifier removing(String operator, Predicate<BsonValue> unwanted) {
        return current -> current == null
                ? null
                : new BsonArray(copyOf(operator, current).stream()
                        .filter(unwanted.negate())
                        .toList());
    }

    private static Set<ValueKey> keys(BsonArray values, QueryContext context) {
        return values.stream()
                .map(value -> ValueKey.of(value, context.collation()))
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** A missing value gives an empty array. */
    static BsonArray copyOf(String operator, @Nullable BsonValue current) {
        if (current != null && !current.isArray()) {
            throw ErrorCode.BAD_VALUE.error(operator + " works on an array, not on " + TypeNames.of(current));
        }
        return current == null ? new BsonArray() : new BsonArray(current.asArray());
    }
}
