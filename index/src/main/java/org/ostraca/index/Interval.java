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
        byte[] position(byte[] earlierFields, KeyField field) {
            byte[] bytes = KeyEncoding.concat(earlierFields, field.directed(prefix));
            return isAfter != field.descending() ? KeyRange.successor(bytes) : bytes;
        }

        private byte[] position() {
            return isAfter ? KeyRange.successor(prefix) : prefix;
        }

        @Override
        public int compareTo(Edge other) {
            return Arrays.compareUnsigned(position(), other.position());
        }
    }

    static Interval point(BsonValue value, Collation collation) {
        Edge before = Edge.before(value, collation);
        return new Interval(before, before.opposite(), true);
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

    /** The same values under one path of a wildcard field. */
    Interval under(byte[] pathKey) {
        return new Interval(
                new Edge(KeyEncoding.concat(pathKey, low.prefix), low.isAfter, low.label),
                new Edge(KeyEncoding.concat(pathKey, high.prefix), high.isAfter, high.label),
                isPoint);
    }

    KeyRange toRange(byte[] earlierFields, KeyField field) {
        byte[] lowEnd = low.position(earlierFields, field);
        byte[] highEnd = high.position(earlierFields, field);
        return field.descending() ? new KeyRange(highEnd, lowEnd) : new KeyRange(lowEnd, highEnd);
    }

    String describe() {
        return (low.isAfter ? "(" : "[") + low.label.get() + ", " + high.label.get() + (high.isAfter ? "]" : ")");
    }
}
