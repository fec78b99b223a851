package org.ostraca.index;

import java.util.Arrays;
import java.util.function.Supplier;
import org.bson.BsonDouble;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;

/** A run of the ascending keys of one field. */
record Interval(Edge low, Edge high, boolean isPoint) {
    static final Interval ALL = new Interval(
            Edge.before(new BsonMinKey(), Collation.SIMPLE), Edge.after(new BsonMaxKey(), Collation.SIMPLE), false);

    /**
     * A place between keys: just before or just after all those that start with some bytes.
     *
     * @param label the value there, for explain
     */
    record Edge(byte[] prefix, boolean isAfter, Supplier<String> label) implements Comparable<Edge> {
        static Edge before(BsonValue value, Collation collation) {
            return new Edge(KeyEncoding.encode(value, collation), false, () -> show(value));
        }

        static Edge after(BsonValue value, Collation collation) {
            return before(value, collation).opposite();
        }

        private static String show(BsonValue value) {
            if (value instanceof BsonMinKey || value instanceof BsonMaxKey) {
                return value instanceof BsonMinKey ? "MinKey" : "MaxKey";
            }
            return value instanceof BsonDouble number ? Double.toString(number.getValue()) : Values.show(value);
        }

        Edge opposite() {
            return new Edge(prefix, !isAfter, label);
        }

        /** This place in an index where the field follows the given bytes. */
        byte[] position(byte[] earlierFields, boolean descending) {
            byte[] bytes = KeyEncoding.concat(earlierFields, descending ? KeyEncoding.invert(prefix) : prefix);
            return isAfter != descending ? KeyRange.successor(bytes) : bytes;
        }

        /** Whether this place is below the value whose key starts at {@code at}. */
        boolean isBelow(byte[] key, int at, boolean descending) {
            int flip = descending ? 0xFF : 0;
            for (int i = 0; i < prefix.length; i++) {
                int order = (prefix[i] & 0xFF) - ((key[at + i] ^ flip) & 0xFF);
                if (order != 0) {
                    return order < 0;
                }
            }
            return !isAfter;
        }

        @Override
        public int compareTo(Edge other) {
            int at = Arrays.mismatch(prefix, other.prefix);
            if (at < 0) {
                return Boolean.compare(isAfter, other.isAfter);
            }
            if (at == prefix.length) {
                return isAfter ? 1 : -1;
            }
            return at == other.prefix.length
                    ? (other.isAfter ? -1 : 1)
                    : Byte.compareUnsigned(prefix[at], other.prefix[at]);
        }
    }

    static Interval point(BsonValue value, Collation collation) {
        return point(KeyEncoding.encode(value, collation), () -> Edge.show(value));
    }

    static Interval point(ValueKey value) {
        return point(value.bytes(), () -> Edge.show(value.value()));
    }

    static Interval point(byte[] key, Supplier<String> label) {
        return new Interval(new Edge(key, false, label), new Edge(key, true, label), true);
    }

    static Interval startingWith(byte[] prefix, String label) {
        Edge before = new Edge(prefix, false, () -> label);
        return new Interval(before, before.opposite(), false);
    }

    /** All the values that share a type's place in the order. */
    static Interval ofRank(BsonType type) {
        if (BsonOrder.rankOf(type) == BsonOrder.rankOf(BsonType.DOUBLE)) {
            return new Interval(
                    Edge.before(new BsonDouble(Double.NaN), Collation.SIMPLE),
                    Edge.after(new BsonDouble(Double.POSITIVE_INFINITY), Collation.SIMPLE),
                    false);
        }
        return startingWith(new byte[] {(byte) BsonOrder.rankOf(type)}, "any " + TypeNames.of(type));
    }

    boolean isEmpty() {
        return !isPoint && low.compareTo(high) >= 0;
    }

    KeyRange toRange(byte[] earlierFields, boolean descending) {
        byte[] lowEnd = low.position(earlierFields, descending);
        byte[] highEnd = high.position(earlierFields, descending);
        return descending ? new KeyRange(highEnd, lowEnd) : new KeyRange(lowEnd, highEnd);
    }

    String describe() {
        return (low.isAfter ? "(" : "[") + low.label.get() + ", " + high.label.get() + (high.isAfter ? "]" : ")");
    }
}
