package org.ostraca.query.value;

import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;

/** Checks of evaluated operands. In each, {@code what} names the operand for the error message. */
public final class Operands {

    private Operands() {}

    public static OstracaException mismatch(Coded code, String what, String wanted, @Nullable BsonValue found) {
        return code.error(what + " must be " + wanted + ", but is "
                + (found == null ? "missing" : TypeNames.of(found) + " " + Values.show(found)));
    }

    public static BsonArray array(@Nullable BsonValue value, Coded code, String what) {
        if (value instanceof BsonArray array) {
            return array;
        }
        throw mismatch(code, what, "an array", value);
    }

    public static BsonDocument document(@Nullable BsonValue value, Coded code, String what) {
        if (value instanceof BsonDocument document) {
            return document;
        }
        throw mismatch(code, what, "an object", value);
    }

    public static String string(@Nullable BsonValue value, Coded code, String what) {
        if (value instanceof BsonString string) {
            return string.getValue();
        }
        throw mismatch(code, what, "a string", value);
    }

    /** Null if the value is missing, null or undefined. */
    public static @Nullable String nullableString(@Nullable BsonValue value, Coded code, String what) {
        return Values.isNullish(value) ? null : string(value, code, what);
    }

    public static BsonValue code(@Nullable BsonValue value, Coded code, String what) {
        if (value != null && (value.isString() || value.isJavaScript())) {
            return value;
        }
        throw mismatch(code, what, "a string or code", value);
    }

    public static boolean bool(@Nullable BsonValue value, Coded code, String what) {
        if (value instanceof BsonBoolean bool) {
            return bool.getValue();
        }
        throw mismatch(code, what, "a boolean", value);
    }

    public static BsonValue number(@Nullable BsonValue value, Coded code, String what) {
        if (value instanceof BsonNumber) {
            return value;
        }
        throw mismatch(code, what, "a number", value);
    }

    public static int int32(@Nullable BsonValue value, Coded code, String what) {
        if (value != null && Numbers.isInt(value)) {
            return (int) Numbers.truncate(value);
        }
        throw mismatch(code, what, "a whole number of 32 bits", value);
    }

    /** For the operators that have one code for a wrong type and another for a wrong number. */
    public static int int32(@Nullable BsonValue value, Coded notNumber, Coded notInt, String what) {
        return int32(number(value, notNumber, what), notInt, what);
    }

    public static long int64(@Nullable BsonValue value, Coded code, String what) {
        if (value != null && Numbers.isLong(value)) {
            return Numbers.truncate(value);
        }
        throw mismatch(code, what, "a whole number of 64 bits", value);
    }

    /** A number, and if it is a double, one that a long can hold the whole part of. */
    public static BsonValue withinLongs(@Nullable BsonValue value, Coded notNumber, String what) {
        BsonValue number = number(value, notNumber, what);
        if (number.isDouble() && !Numbers.isWithinLongs(number)) {
            throw mismatch(() -> 31109, what, "a finite number", number);
        }
        return number;
    }
}
