package org.ostraca.base.value;

import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The names and numbers by which {@code $type} knows the BSON types. */
public final class TypeNames {
    private static final int MIN_KEY_CODE = -1;
    private static final Map<String, BsonType> BY_NAME = new HashMap<>();
    private static final Map<Long, BsonType> BY_CODE = new HashMap<>();

    static {
        for (BsonType type : EnumSet.complementOf(EnumSet.of(BsonType.END_OF_DOCUMENT))) {
            BY_NAME.put(of(type), type);
            BY_CODE.put((long) (type == BsonType.MIN_KEY ? MIN_KEY_CODE : type.getValue()), type);
        }
    }

    private TypeNames() {}

    /** The name of the value's type, or "missing". */
    public static String of(@Nullable BsonValue value) {
        return of(value == null ? BsonType.END_OF_DOCUMENT : value.getBsonType());
    }

    public static String of(BsonType type) {
        return switch (type) {
            case END_OF_DOCUMENT -> "missing";
            case DOUBLE -> "double";
            case STRING -> "string";
            case DOCUMENT -> "object";
            case ARRAY -> "array";
            case BINARY -> "binData";
            case UNDEFINED -> "undefined";
            case OBJECT_ID -> "objectId";
            case BOOLEAN -> "bool";
            case DATE_TIME -> "date";
            case NULL -> "null";
            case REGULAR_EXPRESSION -> "regex";
            case DB_POINTER -> "dbPointer";
            case JAVASCRIPT -> "javascript";
            case SYMBOL -> "symbol";
            case JAVASCRIPT_WITH_SCOPE -> "javascriptWithScope";
            case INT32 -> "int";
            case TIMESTAMP -> "timestamp";
            case INT64 -> "long";
            case DECIMAL128 -> "decimal";
            case MIN_KEY -> "minKey";
            case MAX_KEY -> "maxKey";
        };
    }

    /** The type with this name, or null. Neither "number" nor "missing" names one. */
    public static @Nullable BsonType byName(String name) {
        return BY_NAME.get(name);
    }

    public static @Nullable BsonType byCode(long code) {
        return BY_CODE.get(code);
    }
}
