package org.ostraca.base.value;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** The names, types and ranges of a collation's options. */
final class CollationOptions {
    private static final int MAX_STRENGTH = 5;

    private CollationOptions() {}

    static void check(BsonDocument spec) {
        spec.forEach(CollationOptions::checkOption);
        if (Values.isNullish(spec.get("locale"))) {
            throw ErrorCode.IDL_FAILED_TO_PARSE.error("A collation needs a locale, such as {locale: 'en'}");
        }
    }

    private static void checkOption(String name, BsonValue value) {
        switch (name) {
            case "locale", "version" -> hasType(name, value, BsonType.STRING);
            case "caseLevel", "numericOrdering", "normalization" -> hasType(name, value, BsonType.BOOLEAN);
            case "backwards" -> {
                if (!value.isBoolean()) {
                    throw wrongType(name, value, "bool");
                }
            }
            case "caseFirst" -> checkChoice(name, value, List.of("upper", "lower", "off"));
            case "alternate" -> checkChoice(name, value, List.of("non-ignorable", "shifted"));
            case "maxVariable" -> checkChoice(name, value, List.of("punct", "space"));
            case "strength" -> checkStrength(value);
            default -> throw ErrorCode.IDL_UNKNOWN_FIELD.error("A collation has no option '" + name + "'");
        }
    }

    private static void checkStrength(BsonValue value) {
        if (Values.isNullish(value)) {
            return;
        }
        if (!Numbers.isNumber(value)) {
            throw wrongType("strength", value, "number");
        }
        long strength = Numbers.truncate(value);
        if (strength < 1 || strength > MAX_STRENGTH) {
            throw ErrorCode.BAD_VALUE.error("A collation's strength is from 1 to 5, not " + strength);
        }
    }

    private static void checkChoice(String name, BsonValue value, List<String> choices) {
        if (hasType(name, value, BsonType.STRING)
                && !choices.contains(value.asString().getValue())) {
            throw ErrorCode.BAD_VALUE.error("A collation's " + name + " is one of " + choices);
        }
    }

    /** False for null, which stands for an option left out. */
    private static boolean hasType(String name, BsonValue value, BsonType type) {
        if (value.getBsonType() != type && !Values.isNullish(value)) {
            throw wrongType(name, value, TypeNames.of(type));
        }
        return value.getBsonType() == type;
    }

    private static OstracaException wrongType(String name, BsonValue value, String wanted) {
        return ErrorCode.TYPE_MISMATCH.error(
                "A collation's " + name + " must be a " + wanted + ", not " + TypeNames.of(value));
    }
}
