package org.ostraca.query.expression;

import java.math.BigInteger;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNumber;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;

/** Converts values that are not null from one type to another. A failure has the code that {@code onError} catches. */
final class Conversions {

    private Conversions() {}

    static BsonValue convert(BsonValue value, BsonType target) {
        if (value.getBsonType() == target && isTarget(target)) {
            return value;
        }
        BsonValue converted =
                switch (target) {
                    case BOOLEAN -> BsonBoolean.valueOf(Values.isTruthy(value));
                    case INT32, INT64 -> toInteger(value, target);
                    case DOUBLE -> toDouble(value);
                    case DECIMAL128 -> toDecimal(value);
                    case DATE_TIME -> toDate(value);
                    case STRING -> toText(value);
                    case OBJECT_ID ->
                        value instanceof BsonString hex && ObjectId.isValid(hex.getValue())
                                ? new BsonObjectId(new ObjectId(hex.getValue()))
                                : null;
                    default -> null;
                };
        if (converted == null) {
            throw failure(value, target);
        }
        return converted;
    }

    private static boolean isTarget(BsonType type) {
        return switch (type) {
            case BOOLEAN, INT32, INT64, DOUBLE, DECIMAL128, DATE_TIME, STRING, OBJECT_ID -> true;
            default -> false;
        };
    }

    static OstracaException failure(BsonValue value, BsonType target) {
        return ErrorCode.CONVERSION_FAILURE.error("Cannot convert the " + TypeNames.of(value) + " " + Values.show(value)
                + " to " + TypeNames.of(target) + ": give $convert an onError for such values");
    }

    private static @Nullable BsonValue asNumber(BsonValue value) {
        if (value instanceof BsonBoolean bool) {
            return new BsonInt32(bool.getValue() ? 1 : 0);
        }
        if (value instanceof BsonDateTime date) {
            return new BsonInt64(date.getValue());
        }
        return value instanceof BsonNumber ? value : null;
    }

    private static @Nullable BsonValue toInteger(BsonValue value, BsonType target) {
        BsonValue number =
                value instanceof BsonString text ? NumberText.parseInteger(text.getValue()) : asNumber(value);
        if (number == null || !Numbers.isFinite(number) || (value.isDateTime() && target == BsonType.INT32)) {
            return null;
        }
        BigInteger whole = Numbers.toBigDecimal(number).toBigInteger();
        if (whole.bitLength() >= (target == BsonType.INT32 ? Integer.SIZE : Long.SIZE)) {
            return null;
        }
        return Numbers.integer(target, whole.longValue());
    }

    private static @Nullable BsonValue toDouble(BsonValue value) {
        if (value instanceof BsonString text) {
            return new BsonDouble(NumberText.parseDouble(text.getValue()));
        }
        BsonValue number = asNumber(value);
        if (number == null) {
            return null;
        }
        double converted = Numbers.toDouble(number);
        boolean lost = Numbers.isFinite(number)
                && !Numbers.isZero(number)
                && (Double.isInfinite(converted) || Math.abs(converted) < Double.MIN_NORMAL);
        return lost ? null : new BsonDouble(converted);
    }

    private static @Nullable BsonValue toDecimal(BsonValue value) {
        if (value instanceof BsonString text) {
            return new BsonDecimal128(NumberText.parseDecimal(text.getValue()));
        }
        BsonValue number = asNumber(value);
        return number == null ? null : new BsonDecimal128(Numbers.toDecimal(number));
    }

    private static @Nullable BsonValue toDate(BsonValue value) {
        return switch (value.getBsonType()) {
            case STRING -> new BsonDateTime(DateParser.parse(value.asString().getValue(), null, null));
            case OBJECT_ID, TIMESTAMP -> new BsonDateTime(Dates.millis(value, ErrorCode.CONVERSION_FAILURE));
            case INT64, DOUBLE, DECIMAL128 ->
                toInteger(value, BsonType.INT64) instanceof BsonInt64 millis
                        ? new BsonDateTime(millis.getValue())
                        : null;
            default -> null;
        };
    }

    private static @Nullable BsonValue toText(BsonValue value) {
        return switch (value.getBsonType()) {
            case INT32, INT64, DOUBLE, DECIMAL128 -> new BsonString(NumberText.format(value));
            case BOOLEAN -> new BsonString(Boolean.toString(value.asBoolean().getValue()));
            case OBJECT_ID -> new BsonString(value.asObjectId().getValue().toHexString());
            case DATE_TIME -> new BsonString(DateFormat.iso(value.asDateTime().getValue()));
            default -> null;
        };
    }
}
