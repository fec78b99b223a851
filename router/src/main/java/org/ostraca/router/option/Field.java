package org.ostraca.router.option;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BiConsumer;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;

/**
 * One field that a document of options may have.
 *
 * @param expected names the types in a message
 * @param nullIsAbsent whether a null stands for a field that is left out, as it does for most of MongoDB's options
 * @param rule a further check of a value of the right type; it is given the field's full name
 */
public record Field(
        String name,
        Set<BsonType> types,
        String expected,
        boolean mandatory,
        boolean nullIsAbsent,
        BiConsumer<String, BsonValue> rule) {
    private static final Set<BsonType> NUMBERS =
            Set.of(BsonType.INT32, BsonType.INT64, BsonType.DOUBLE, BsonType.DECIMAL128);

    public static Field of(String name, String expected, BsonType... types) {
        return new Field(name, Set.of(types), expected, false, true, (path, value) -> {});
    }

    /** Any value, or a field that cannot change a result. */
    public static Field any(String name) {
        return of(name, "any value", BsonType.values());
    }

    public static Field document(String name) {
        return of(name, "a document", BsonType.DOCUMENT);
    }

    public static Field string(String name) {
        return of(name, "a string", BsonType.STRING);
    }

    public static Field bool(String name) {
        return of(name, "a boolean", BsonType.BOOLEAN);
    }

    /** A boolean for which a number will do. */
    public static Field flag(String name) {
        return of(
                name,
                "a boolean",
                BsonType.BOOLEAN,
                BsonType.INT32,
                BsonType.INT64,
                BsonType.DOUBLE,
                BsonType.DECIMAL128);
    }

    public static Field number(String name) {
        return new Field(name, NUMBERS, "a number", false, true, (path, value) -> {});
    }

    /** A number that is not negative. */
    public static Field count(String name) {
        return number(name).atLeast(0);
    }

    public static Field positive(String name) {
        return number(name).atLeast(1);
    }

    public static Field array(String name, BsonType elements) {
        return array(name, elements, false);
    }

    public static Field array(String name, BsonType elements, boolean skipNulls) {
        return of(name, "an array", BsonType.ARRAY).where((path, value) -> {
            for (BsonValue element : value.asArray()) {
                if (element.getBsonType() != elements && !(element.isNull() && skipNulls)) {
                    throw ErrorCode.TYPE_MISMATCH.error("Every element of '" + path + "' must be of type "
                            + describe(elements) + ", not " + describe(element.getBsonType()));
                }
            }
        });
    }

    public static Field documents(String name) {
        return array(name, BsonType.DOCUMENT);
    }

    /** An index's name or key pattern. */
    public static Field hint() {
        return any("hint").notNull().where((path, value) -> {
            if (!value.isString() && !value.isDocument()) {
                throw ErrorCode.FAILED_TO_PARSE.error("'" + path + "' must be an index's name or key pattern");
            }
        });
    }

    /** An option of MongoDB's that would change the result, and is not built. Turning it off is allowed. */
    public static Field unsupported(String name) {
        return any(name).refused();
    }

    public Field refused() {
        return where((path, value) -> {
            if (Arguments.isTrue(value)) {
                throw ErrorCode.NOT_IMPLEMENTED.error("The option '" + path + "' is not supported");
            }
        });
    }

    public Field required() {
        return new Field(name, types, expected, true, nullIsAbsent, rule);
    }

    /** A null is checked like any other value. */
    public Field notNull() {
        return new Field(name, types, expected, mandatory, false, rule);
    }

    public Field where(BiConsumer<String, BsonValue> another) {
        return new Field(name, types, expected, mandatory, nullIsAbsent, rule.andThen(another));
    }

    /** A document with fields of its own. */
    public Field holding(Fields inner) {
        return where((path, value) -> inner.check(path, value.asDocument()));
    }

    public Field oneOf(Coded code, String... allowed) {
        return where((path, value) -> {
            if (!List.of(allowed).contains(value.asString().getValue())) {
                throw code.error("'" + path + "' must be one of " + List.of(allowed) + ", not '"
                        + value.asString().getValue() + "'");
            }
        });
    }

    public Field atMost(long most) {
        return where((path, value) -> {
            if (Arguments.toLong(value) > most) {
                throw ErrorCode.BAD_VALUE.error("'" + path + "' must be at most " + most);
            }
        });
    }

    private Field atLeast(long least) {
        return where((path, value) -> {
            if (Arguments.toLong(value) < least) {
                throw ErrorCode.BAD_VALUE.error(
                        "'" + path + "' must be at least " + least + ", not " + Arguments.toLong(value));
            }
        });
    }

    void check(String owner, BsonValue value) {
        String path = owner + "." + name;
        if (!types.contains(value.getBsonType())) {
            throw ErrorCode.TYPE_MISMATCH.error(
                    "'" + path + "' must be " + expected + ", not of type " + describe(value.getBsonType()));
        }
        rule.accept(path, value);
    }

    private static String describe(BsonType type) {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
