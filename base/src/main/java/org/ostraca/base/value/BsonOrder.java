package org.ostraca.base.value;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The total order of BSON values. {@link KeyEncoding} gives the same order in bytes. */
public final class BsonOrder {
    private BsonOrder() {}

    /** Compares by type, then by value. A missing value equals undefined, just below null. */
    public static int compare(@Nullable BsonValue left, @Nullable BsonValue right, Collation collation) {
        if (left instanceof BsonInt32 a && right instanceof BsonInt32 b) {
            return Integer.compare(a.getValue(), b.getValue());
        }
        int byType = Integer.compare(rank(left), rank(right));
        return byType != 0 || left == null || right == null ? byType : compareWithinRank(left, right, collation);
    }

    public static boolean equal(@Nullable BsonValue left, @Nullable BsonValue right, Collation collation) {
        if (left instanceof BsonString a && right instanceof BsonString b && collation.isSimple()) {
            return a.getValue().equals(b.getValue());
        }
        return compare(left, right, collation) == 0;
    }

    public static Comparator<BsonValue> comparator(Collation collation) {
        return (left, right) -> compare(left, right, collation);
    }

    /** The place of the value's type in the order. All numbers share one, as do strings and symbols. */
    public static int rank(@Nullable BsonValue value) {
        return rankOf(value == null ? BsonType.UNDEFINED : value.getBsonType());
    }

    /** Ranks are also the tags of stored keys, so they never change. */
    public static int rankOf(BsonType type) {
        return switch (type) {
            case MIN_KEY -> 0x08;
            case UNDEFINED, END_OF_DOCUMENT -> 0x10;
            case NULL -> 0x18;
            case INT32, INT64, DOUBLE, DECIMAL128 -> 0x20;
            case STRING, SYMBOL -> 0x40;
            case DOCUMENT -> 0x48;
            case ARRAY -> 0x50;
            case BINARY -> 0x58;
            case OBJECT_ID -> 0x60;
            case BOOLEAN -> 0x68;
            case DATE_TIME -> 0x70;
            case TIMESTAMP -> 0x78;
            case REGULAR_EXPRESSION -> 0x80;
            case DB_POINTER -> 0x88;
            case JAVASCRIPT -> 0x90;
            case JAVASCRIPT_WITH_SCOPE -> 0x98;
            case MAX_KEY -> 0xF0;
        };
    }

    private static int compareWithinRank(BsonValue left, BsonValue right, Collation collation) {
        return switch (left.getBsonType()) {
            case MIN_KEY, UNDEFINED, END_OF_DOCUMENT, NULL, MAX_KEY -> 0;
            case INT32, INT64, DOUBLE, DECIMAL128 -> Numbers.compare(left, right);
            case STRING, SYMBOL -> collation.compare(Values.text(left), Values.text(right));
            case DOCUMENT -> compareDocuments(left.asDocument(), right.asDocument(), collation);
            case ARRAY -> compareArrays(left.asArray(), right.asArray(), collation);
            case BINARY -> compareBinaries(left.asBinary(), right.asBinary());
            case OBJECT_ID -> left.asObjectId().compareTo(right.asObjectId());
            case BOOLEAN -> left.asBoolean().compareTo(right.asBoolean());
            case DATE_TIME -> left.asDateTime().compareTo(right.asDateTime());
            case TIMESTAMP ->
                Long.compareUnsigned(
                        left.asTimestamp().getValue(), right.asTimestamp().getValue());
            case JAVASCRIPT ->
                Collation.SIMPLE.compare(
                        left.asJavaScript().getCode(), right.asJavaScript().getCode());
            // Too rare to deserve a second statement of their order.
            case REGULAR_EXPRESSION, DB_POINTER, JAVASCRIPT_WITH_SCOPE ->
                Arrays.compareUnsigned(KeyEncoding.encode(left, collation), KeyEncoding.encode(right, collation));
        };
    }

    private static int compareDocuments(BsonDocument left, BsonDocument right, Collation collation) {
        Iterator<Map.Entry<String, BsonValue>> lefts = left.entrySet().iterator();
        Iterator<Map.Entry<String, BsonValue>> rights = right.entrySet().iterator();
        while (lefts.hasNext() && rights.hasNext()) {
            Map.Entry<String, BsonValue> a = lefts.next();
            Map.Entry<String, BsonValue> b = rights.next();
            int order = Integer.compare(rank(a.getValue()), rank(b.getValue()));
            if (order == 0) {
                order = Collation.SIMPLE.compare(a.getKey(), b.getKey());
            }
            if (order == 0) {
                order = compareWithinRank(a.getValue(), b.getValue(), collation);
            }
            if (order != 0) {
                return order;
            }
        }
        return Boolean.compare(lefts.hasNext(), rights.hasNext());
    }

    private static int compareArrays(BsonArray left, BsonArray right, Collation collation) {
        int shared = Math.min(left.size(), right.size());
        for (int i = 0; i < shared; i++) {
            int order = compare(left.get(i), right.get(i), collation);
            if (order != 0) {
                return order;
            }
        }
        return Integer.compare(left.size(), right.size());
    }

    private static int compareBinaries(BsonBinary left, BsonBinary right) {
        int order = Integer.compare(left.getData().length, right.getData().length);
        if (order == 0) {
            order = Byte.compareUnsigned(left.getType(), right.getType());
        }
        return order != 0 ? order : Arrays.compareUnsigned(left.getData(), right.getData());
    }
}
