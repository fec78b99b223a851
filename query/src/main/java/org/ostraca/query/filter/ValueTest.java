package org.ostraca.query.filter;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonNumber;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonSymbol;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeySort;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Regexes;
import org.ostraca.query.value.RequiredText;

/** A condition on one value. */
public interface ValueTest {
    boolean test(@Nullable BsonValue value);

    /** The position of the first element that makes an array at the end of a path match, or -1. */
    default int firstMatchIn(BsonArray array) {
        for (int i = 0; i < array.size(); i++) {
            if (test(array.get(i))) {
                return i;
            }
        }
        return -1;
    }

    /** {@code $exists: true}. */
    record Exists() implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            return value != null;
        }
    }

    /** {@code $type}. */
    record Type(Set<BsonType> types) implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            return value != null && types.contains(value.getBsonType());
        }
    }

    /** {@code $in}. The values are ascending and distinct. */
    record In(List<ValueKey> values, List<Regex> patterns, Collation collation) implements ValueTest {
        static In of(List<ValueKey> given, List<Regex> patterns, Collation collation) {
            return new In(KeySort.distinct(given), patterns, collation);
        }

        @Override
        public boolean test(@Nullable BsonValue value) {
            if (Collections.binarySearch(values, ValueKey.of(Values.orNull(value), collation)) >= 0) {
                return true;
            }
            for (Regex pattern : patterns) {
                if (pattern.test(value)) {
                    return true;
                }
            }
            return false;
        }
    }

    /** An order comparison of {@code $expr}: across types, with an array taken whole and missing below null. */
    record Ordering(Comparison.Operator operator, BsonValue operand, Collation collation) implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            return operator.accepts(BsonOrder.compare(value, operand, collation));
        }
    }

    /** {@code $regex}, which finds the pattern in text and also equals a stored copy of itself. */
    record Regex(BsonRegularExpression source, Pattern pattern, RequiredText required, Runnable interruptCheck)
            implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            if (value instanceof BsonString || value instanceof BsonSymbol) {
                String text = Values.text(value);
                return required.mayOccurIn(text) && Regexes.contains(pattern, text, interruptCheck);
            }
            return source.equals(value);
        }
    }

    /** {@code $size}, which never looks at the arrays inside an array. */
    record Size(int size) implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            return value instanceof BsonArray array && array.size() == size;
        }

        @Override
        public int firstMatchIn(BsonArray array) {
            return -1;
        }
    }

    /** {@code $mod}, on numbers rounded toward zero. */
    record Mod(long divisor, long remainder) implements ValueTest {
        @Override
        public boolean test(@Nullable BsonValue value) {
            return value instanceof BsonNumber
                    && (Numbers.isIntegerType(value) || Numbers.isWithinLongs(value))
                    && Numbers.truncate(value) % divisor == remainder;
        }
    }
}
