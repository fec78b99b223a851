package org.ostraca.query.expression;

import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Operators that tell and change the type of a value. */
final class TypeOperators {
    private static final int LAST_STANDARD_SUBTYPE = 8;
    private static final int FIRST_USER_SUBTYPE = 128;
    private static final int LAST_USER_SUBTYPE = 255;

    /** The subtype matters to binary data alone. */
    private record Target(BsonType type, byte subtype) {}

    private TypeOperators() {}

    static void register(Operators operators) {
        operators.unary("$type", (name, value) -> new BsonString(TypeNames.of(value)));
        operators.unary("$isNumber", (name, value) -> BsonBoolean.valueOf(Numbers.isNumber(value)));
        operators.add("$convert", TypeOperators::convert);
        shorthand(operators, "$toBool", BsonType.BOOLEAN);
        shorthand(operators, "$toInt", BsonType.INT32);
        shorthand(operators, "$toLong", BsonType.INT64);
        shorthand(operators, "$toDouble", BsonType.DOUBLE);
        shorthand(operators, "$toDecimal", BsonType.DECIMAL128);
        shorthand(operators, "$toDate", BsonType.DATE_TIME);
        shorthand(operators, "$toObjectId", BsonType.OBJECT_ID);
        shorthand(operators, "$toString", BsonType.STRING);
        shorthand(operators, "$toUUID", new Target(BsonType.BINARY, BinaryFormat.UUID_SUBTYPE), BinaryFormat.UUID);
    }

    private static void shorthand(Operators operators, String name, BsonType type) {
        shorthand(operators, name, new Target(type, (byte) 0), BinaryFormat.AUTO);
    }

    private static void shorthand(Operators operators, String name, Target target, BinaryFormat format) {
        operators.add(name, (unused, spec, parser) -> {
            List<Node> operands = parser.parseOperands(spec);
            if (operands.size() != 1) {
                throw Problem.OPERAND_COUNT.error(name + " takes one operand, not " + operands.size());
            }
            return frame -> {
                BsonValue value = operands.get(0).evaluate(frame);
                return value == null || Values.isNullish(value) ? BsonNull.VALUE : convert(value, target, format);
            };
        });
    }

    private static Node convert(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name,
                spec,
                ErrorCode.FAILED_TO_PARSE,
                ErrorCode.FAILED_TO_PARSE,
                "input",
                "to",
                "format",
                "onError",
                "onNull");
        Node input = parser.parse(arguments.require("input", ErrorCode.FAILED_TO_PARSE));
        Node to = parser.parse(arguments.require("to", ErrorCode.FAILED_TO_PARSE));
        Node format = parser.parse(arguments.fields().get("format", BsonNull.VALUE));
        Node onNull = parser.parse(arguments.fields().get("onNull", BsonNull.VALUE));
        Node onError = parser.parseOptional(arguments.get("onError"));
        return frame -> {
            Target target = target(to.evaluate(frame));
            BsonValue value = input.evaluate(frame);
            if (value == null || Values.isNullish(value)) {
                return onNull.evaluate(frame);
            }
            if (target == null) {
                return BsonNull.VALUE;
            }
            BinaryFormat binaryFormat = format(format.evaluate(frame));
            return orOnError(() -> convert(value, target, binaryFormat), onError, frame);
        };
    }

    /** Gives the value of {@code onError}, if there is one, when a conversion fails. */
    static @Nullable BsonValue orOnError(Supplier<BsonValue> conversion, @Nullable Node onError, Frame frame) {
        try {
            return conversion.get();
        } catch (OstracaException failure) {
            if (onError == null || !failure.is(ErrorCode.CONVERSION_FAILURE)) {
                throw failure;
            }
            return onError.evaluate(frame);
        }
    }

    private static BsonValue convert(BsonValue value, Target target, @Nullable BinaryFormat format) {
        if (target.type() == BsonType.BINARY
                && value instanceof BsonBinary binary
                && binary.getType() == target.subtype()) {
            return value;
        }
        if (target.type() == BsonType.BINARY && value instanceof BsonString text) {
            return required(format).read(text, target.subtype());
        }
        if (target.type() == BsonType.STRING && value instanceof BsonBinary binary) {
            return new BsonString(required(format).write(binary));
        }
        return Conversions.convert(value, target.type());
    }

    private static BinaryFormat required(@Nullable BinaryFormat format) {
        if (format == null) {
            throw Problem.NO_FORMAT.error("$convert needs a 'format' between strings and binary data");
        }
        return format;
    }

    private static @Nullable BinaryFormat format(@Nullable BsonValue value) {
        String name = Operands.nullableString(value, Problem.FORMAT_TYPE, "'format' of $convert");
        BinaryFormat format = name == null ? null : BinaryFormat.byName(name);
        if (name != null && format == null) {
            throw Problem.FORMAT_UNKNOWN.error(
                    "'format' of $convert is one of auto, base64, base64url, hex, utf8 and uuid");
        }
        return format;
    }

    private static @Nullable Target target(@Nullable BsonValue to) {
        BsonValue type = to instanceof BsonDocument detailed ? detailed.get("type") : to;
        if (Values.isNullish(to)) {
            return null;
        }
        BsonType target = type(type);
        BsonValue subtype =
                to instanceof BsonDocument detailed && target == BsonType.BINARY ? detailed.get("subtype") : null;
        if (subtype == null || Values.isNullish(subtype)) {
            return new Target(target, (byte) 0);
        }
        int code = Operands.int32(subtype, Problem.SUBTYPE_TYPE, Problem.SUBTYPE_NOT_WHOLE, "The subtype of $convert");
        if (code < 0 || code > LAST_USER_SUBTYPE || (code > LAST_STANDARD_SUBTYPE && code < FIRST_USER_SUBTYPE)) {
            throw Problem.SUBTYPE_UNKNOWN.error("There is no binary subtype " + code);
        }
        return new Target(target, (byte) code);
    }

    private static BsonType type(@Nullable BsonValue spec) {
        if (spec instanceof BsonString name) {
            BsonType type =
                    name.getValue().equals("missing") ? BsonType.END_OF_DOCUMENT : TypeNames.byName(name.getValue());
            if (type == null) {
                throw ErrorCode.BAD_VALUE.error("There is no type called '" + name.getValue() + "'");
            }
            return type;
        }
        int code = Operands.int32(spec, ErrorCode.FAILED_TO_PARSE, "'to' of $convert, unless it names a type,");
        BsonType type = code == 0 ? BsonType.END_OF_DOCUMENT : TypeNames.byCode(code);
        if (type == null) {
            throw ErrorCode.FAILED_TO_PARSE.error("There is no type numbered " + code);
        }
        return type;
    }

    private enum Problem implements Coded {
        OPERAND_COUNT(50723),
        SUBTYPE_NOT_WHOLE(4341106),
        SUBTYPE_UNKNOWN(4341107),
        SUBTYPE_TYPE(4341108),
        FORMAT_TYPE(4341114),
        NO_FORMAT(4341115),
        FORMAT_UNKNOWN(4341125);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
