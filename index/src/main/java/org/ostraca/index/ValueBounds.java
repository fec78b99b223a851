package org.ostraca.index;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonRegularExpression;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.ValueKey;
import org.ostraca.index.Interval.Edge;
import org.ostraca.query.filter.Comparison;
import org.ostraca.query.filter.ValueTest;

/** Says which keys a document must have one of, if a value at the field passes a test. */
final class ValueBounds {
    private static final String REGEX_SYNTAX = "\\^$.|?*+()[]{}";
    private static final String OPTIONAL_QUANTIFIERS = "?*{";

    private ValueBounds() {}

    /** Null if the test does not narrow the keys of an index with this collation. */
    static @Nullable Bounds of(ValueTest test, Collation collation) {
        if (test instanceof Comparison comparison) {
            return comparable(comparison.operand(), comparison.collation(), collation)
                    ? comparison(comparison, collation)
                    : null;
        }
        if (test instanceof ValueTest.Ordering ordering) {
            return comparable(ordering.operand(), ordering.collation(), collation)
                    ? ordering(ordering, collation)
                    : null;
        }
        if (test instanceof ValueTest.In in) {
            return in(in, collation);
        }
        if (test instanceof ValueTest.Regex regex) {
            return regex(regex.source(), collation);
        }
        if (test instanceof ValueTest.Type type && !type.types().contains(BsonType.ARRAY)) {
            return Bounds.union(type.types().stream().map(Interval::ofRank).toList(), false);
        }
        return test instanceof ValueTest.Mod ? Bounds.of(Interval.ofRank(BsonType.DOUBLE), false) : null;
    }

    /** The values that certainly have one of the types. A key does not tell an int from a double. */
    static Bounds ofWholeRanks(Set<BsonType> types) {
        Set<Integer> partly = EnumSet.complementOf(EnumSet.copyOf(types)).stream()
                .map(BsonOrder::rankOf)
                .collect(Collectors.toSet());
        return Bounds.union(
                types.stream()
                        .filter(type -> !partly.contains(BsonOrder.rankOf(type)))
                        .map(Interval::ofRank)
                        .toList(),
                true);
    }

    private static boolean comparable(BsonValue operand, Collation query, Collation index) {
        return query.equals(index)
                || !(operand.isString() || operand.isSymbol() || operand.isDocument() || operand.isArray());
    }

    private static @Nullable Bounds comparison(Comparison test, Collation collation) {
        BsonValue operand = test.operand();
        Comparison.Operator operator = test.operator();
        if (operator == Comparison.Operator.EQ) {
            return equalTo(operand, collation);
        }
        if (operand.isArray() || test.spansTypes()) {
            return null;
        }
        if (operand.isNull() || Numbers.isNaN(operand)) {
            return operator.accepts(0) ? equalTo(operand, collation) : new Bounds(List.of(), true);
        }
        Interval rank = Interval.ofRank(operand.getBsonType());
        Edge before = Edge.before(operand, collation);
        if (operator.accepts(1)) {
            return Bounds.of(new Interval(operator.accepts(0) ? before : before.opposite(), rank.high(), false), true);
        }
        Edge least = Numbers.isNumber(operand)
                ? Edge.before(new BsonDouble(Double.NEGATIVE_INFINITY), collation)
                : rank.low();
        return Bounds.of(new Interval(least, operator.accepts(0) ? before.opposite() : before, false), true);
    }

    /** A missing value is stored as null, but is below it in this order. */
    private static Bounds ordering(ValueTest.Ordering test, Collation collation) {
        Edge before = Edge.before(test.operand(), collation);
        Interval values = test.operator().accepts(1)
                ? new Interval(test.operator().accepts(0) ? before : before.opposite(), Interval.ALL.high(), false)
                : new Interval(Interval.ALL.low(), test.operator().accepts(0) ? before.opposite() : before, false);
        boolean exact = test.test(null) == test.test(BsonNull.VALUE);
        return exact || !test.test(null)
                ? Bounds.of(values, exact)
                : Bounds.union(List.of(values, Interval.point(BsonNull.VALUE, collation)), false);
    }

    /** An array is found by its first element, or whole where it is an element of another. */
    private static Bounds equalTo(BsonValue value, Collation collation) {
        Interval whole = Interval.point(value, collation);
        if (!(value instanceof BsonArray array)) {
            return Bounds.of(whole, true);
        }
        BsonValue first = array.isEmpty() ? new BsonUndefined() : array.get(0);
        return Bounds.union(List.of(whole, Interval.point(first, collation)), false);
    }

    private static @Nullable Bounds in(ValueTest.In test, Collation collation) {
        boolean hasArrays = false;
        for (ValueKey key : test.values()) {
            if (!comparable(key.value(), test.collation(), collation)) {
                return null;
            }
            hasArrays |= key.value().isArray();
        }
        if (!hasArrays && test.patterns().isEmpty()) {
            return Bounds.ofValues(test.values());
        }
        List<Bounds> parts = new ArrayList<>();
        test.values().forEach(key -> parts.add(equalTo(key.value(), collation)));
        test.patterns().forEach(pattern -> parts.add(regex(pattern.source(), collation)));
        return Bounds.union(
                parts.stream().flatMap(part -> part.intervals().stream()).toList(),
                parts.stream().allMatch(Bounds::exact));
    }

    private static Bounds regex(BsonRegularExpression regex, Collation collation) {
        String prefix = collation.isSimple() ? literalPrefix(regex) : "";
        Interval strings = Interval.startingWith(KeyEncoding.stringPrefix(prefix), "\"" + prefix + "...\"");
        return Bounds.union(List.of(strings, Interval.point(regex, collation)), false);
    }

    /** Text that every match starts with. */
    private static String literalPrefix(BsonRegularExpression regex) {
        String pattern = regex.getPattern();
        boolean plainOptions = regex.getOptions().chars().allMatch(option -> option == 's' || option == 'u');
        if (!plainOptions || !pattern.startsWith("^") || pattern.contains("|") || pattern.contains("(?#")) {
            return "";
        }
        StringBuilder prefix = new StringBuilder();
        int at = 1;
        while (at < pattern.length()) {
            int next = pattern.codePointAt(at);
            if (next == '\\' && at + 1 < pattern.length() && isPunctuation(pattern.charAt(at + 1))) {
                next = pattern.charAt(++at);
            } else if (REGEX_SYNTAX.indexOf(next) >= 0) {
                break;
            }
            at += Character.charCount(next);
            if (pattern.startsWith("\\Q\\E", at)
                    || (at < pattern.length() && OPTIONAL_QUANTIFIERS.indexOf(pattern.charAt(at)) >= 0)) {
                break;
            }
            prefix.appendCodePoint(next);
        }
        return prefix.toString();
    }

    private static boolean isPunctuation(char character) {
        return character <= '~' && !Character.isLetterOrDigit(character);
    }
}
