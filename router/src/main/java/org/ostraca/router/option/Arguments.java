package org.ostraca.router.option;

import static java.util.Objects.requireNonNull;

import java.math.RoundingMode;
import java.util.List;
import java.util.Objects;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Numbers;

/** Options that have passed their {@link Fields}, read by type. */
public final class Arguments {
    private final BsonDocument values;

    Arguments(BsonDocument values) {
        this.values = values;
    }

    public boolean has(String name) {
        return value(name) != null;
    }

    public @Nullable BsonValue value(String name) {
        BsonValue value = values.get(name);
        return value == null || isAbsent(value) ? null : value;
    }

    public BsonValue required(String name) {
        return requireNonNull(value(name));
    }

    public @Nullable BsonDocument document(String name) {
        return (BsonDocument) value(name);
    }

    public BsonDocument documentOrEmpty(String name) {
        return Objects.requireNonNullElse(document(name), RawDocument.EMPTY);
    }

    /** The document, unless it is missing or empty. */
    public @Nullable BsonDocument nonEmpty(String name) {
        BsonDocument document = document(name);
        return document == null || document.isEmpty() ? null : document;
    }

    public List<BsonDocument> documents(String name) {
        return value(name) instanceof BsonArray array
                ? array.stream()
                        .filter(element -> !element.isNull())
                        .map(BsonValue::asDocument)
                        .toList()
                : List.of();
    }

    public String string(String name) {
        return required(name).asString().getValue();
    }

    public boolean flag(String name, boolean otherwise) {
        BsonValue value = value(name);
        return value == null ? otherwise : isTrue(value);
    }

    public boolean flag(String name) {
        return flag(name, false);
    }

    public long number(String name, long otherwise) {
        BsonValue value = value(name);
        return value == null ? otherwise : toLong(value);
    }

    static boolean isAbsent(BsonValue value) {
        return value.isNull() || value.getBsonType() == BsonType.UNDEFINED;
    }

    static boolean isTrue(BsonValue value) {
        if (value instanceof BsonNumber number) {
            return number.doubleValue() != 0;
        }
        return !value.equals(BsonBoolean.FALSE);
    }

    /** As in MongoDB, a decimal is rounded and a double cut off. It stops at the ends of a long, and NaN is zero. */
    public static long toLong(BsonValue number) {
        if (number.isDecimal128() && Math.abs(Numbers.toDouble(number)) < 0x1p53) {
            return Numbers.toBigDecimal(number)
                    .setScale(0, RoundingMode.HALF_EVEN)
                    .longValue();
        }
        return Numbers.truncate(number);
    }
}
