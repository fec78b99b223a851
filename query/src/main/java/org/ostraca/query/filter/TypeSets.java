package org.ostraca.query.filter;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;

/** Reads the operands that name types. */
final class TypeSets {
    private static final Set<BsonType> NUMBERS =
            EnumSet.of(BsonType.INT32, BsonType.INT64, BsonType.DOUBLE, BsonType.DECIMAL128);
    private static final Map<String, String> JSON_TYPES = Map.of(
            "object", "object", "array", "array", "number", "number", "boolean", "bool", "string", "string", "null",
            "null");

    private TypeSets() {}

    /** The operand of {@code $type}: a name, a number or an array of them. */
    static Set<BsonType> parse(BsonValue operand) {
        Set<BsonType> types = EnumSet.noneOf(BsonType.class);
        for (BsonValue type : operand instanceof BsonArray array ? array : List.of(operand)) {
            types.addAll(type instanceof BsonString name ? named(name.getValue()) : Set.of(numbered(type)));
        }
        return types;
    }

    static Set<BsonType> named(String name) {
        if (name.equals("number")) {
            return NUMBERS;
        }
        BsonType type = TypeNames.byName(name);
        if (type == null) {
            throw ErrorCode.BAD_VALUE.error("Unknown type name '" + name + "'");
        }
        return Set.of(type);
    }

    static Set<BsonType> namedInJson(String name) {
        if (name.equals("integer")) {
            throw ErrorCode.FAILED_TO_PARSE.error("$jsonSchema has no type 'integer': use bsonType 'int' or 'long'");
        }
        String bsonName = JSON_TYPES.get(name);
        if (bsonName == null) {
            throw ErrorCode.BAD_VALUE.error("Unknown JSON type '" + name + "': for BSON's types, use bsonType");
        }
        return named(bsonName);
    }

    private static BsonType numbered(BsonValue code) {
        if (!Numbers.isNumber(code)) {
            throw ErrorCode.TYPE_MISMATCH.error("A type is given by name or number, not as " + TypeNames.of(code));
        }
        BsonType type = Numbers.isInt(code) ? TypeNames.byCode(Numbers.truncate(code)) : null;
        if (type == null) {
            throw ErrorCode.BAD_VALUE.error("Unknown type number " + Values.show(code));
        }
        return type;
    }
}
