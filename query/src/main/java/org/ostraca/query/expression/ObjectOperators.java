package org.ostraca.query.expression;

import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Operators on the fields of objects. */
final class ObjectOperators {
    private ObjectOperators() {}

    static void register(Operators operators) {
        operators.add("$getField", ObjectOperators::getField);
        operators.add("$setField", ObjectOperators::setField);
        operators.add("$unsetField", ObjectOperators::setField);
        operators.strictUnary(
                "$objectToArray",
                (name, value) -> new BsonArray(
                        Operands.document(value, Problem.TO_ARRAY_TYPE, "The operand of $objectToArray")
                                .entrySet()
                                .stream()
                                .map(field -> new BsonDocument("k", new BsonString(field.getKey()))
                                        .append("v", field.getValue()))
                                .toList()));
        operators.strictUnary(
                "$arrayToObject",
                (name, value) ->
                        arrayToObject(Operands.array(value, Problem.TO_OBJECT_TYPE, "The operand of $arrayToObject")));
    }

    private static Node getField(String name, BsonValue spec, Parser parser) {
        boolean shorthand = !(spec instanceof BsonDocument named)
                || (!named.isEmpty() && named.getFirstKey().startsWith("$"));
        Arguments arguments = Arguments.of(
                name,
                shorthand ? new BsonDocument("field", spec).append("input", new BsonString("$$CURRENT")) : spec,
                Problem.GET_UNKNOWN,
                Problem.GET_UNKNOWN,
                "field",
                "input");
        Node field = parser.parse(arguments.require("field", Problem.GET_NO_FIELD));
        Node input = parser.parse(arguments.require("input", Problem.GET_NO_INPUT));
        return frame -> {
            String key = Operands.string(field.evaluate(frame), Problem.GET_FIELD_TYPE, "'field' of $getField");
            BsonValue value = input.evaluate(frame);
            if (value instanceof BsonDocument document) {
                return document.get(key);
            }
            return value != null && Values.isNullish(value) ? BsonNull.VALUE : null;
        };
    }

    private static Node setField(String name, BsonValue spec, Parser parser) {
        boolean unset = name.equals("$unsetField");
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.SET_NOT_OBJECT,
                Problem.SET_UNKNOWN,
                unset ? new String[] {"field", "input"} : new String[] {"field", "input", "value"});
        BsonValue fieldSpec = arguments.require("field", Problem.SET_NO_FIELD);
        Node value = unset ? new Node.Constant(null) : parser.parse(arguments.require("value", Problem.SET_NO_VALUE));
        Node input = parser.parse(arguments.require("input", Problem.SET_NO_INPUT));
        Node field = parser.parse(fieldSpec);
        if (fieldSpec instanceof BsonString path && path.getValue().startsWith("$")) {
            throw Problem.SET_FIELD_PATH.error(
                    arguments.describe("field") + " cannot be a path: use $literal for a name that starts with '$'");
        }
        boolean computed = fieldSpec.isArray()
                || (fieldSpec instanceof BsonDocument call
                        && !call.isEmpty()
                        && !call.containsKey("$literal")
                        && !call.containsKey("$const"));
        if (computed || !(field instanceof Node.Constant constant)) {
            throw Problem.SET_FIELD_VARIES.error(arguments.describe("field") + " must be a literal string");
        }
        String key = fieldName(constant.value(), Problem.SET_FIELD_TYPE, Problem.SET_NULL_BYTE);
        return frame -> {
            BsonValue original = input.evaluate(frame);
            if (Values.isNullish(original)) {
                return BsonNull.VALUE;
            }
            BsonDocument copy = Values.shallowCopy(
                    Operands.document(original, Problem.SET_INPUT_TYPE, arguments.describe("input")));
            BsonValue replacement = value.evaluate(frame);
            if (replacement == null) {
                copy.remove(key);
            } else {
                copy.put(key, replacement);
            }
            return copy;
        };
    }

    private static String fieldName(@Nullable BsonValue value, Coded notString, Coded nullByte) {
        String name = Operands.string(value, notString, "A field name");
        if (name.indexOf(0) >= 0) {
            throw nullByte.error("A field name cannot contain a null byte");
        }
        return name;
    }

    private static BsonValue arrayToObject(BsonArray entries) {
        BsonDocument result = new BsonDocument();
        for (BsonValue entry : entries) {
            if (entries.get(0).isArray()) {
                BsonArray pair =
                        Operands.array(entry, Problem.MIXED_AFTER_PAIR, "Like the first, each entry of $arrayToObject");
                if (pair.size() != 2) {
                    throw Problem.PAIR_SIZE.error("An entry of $arrayToObject has two elements, not " + pair.size());
                }
                result.put(fieldName(pair.get(0), Problem.PAIR_KEY_TYPE, Problem.PAIR_NULL_BYTE), pair.get(1));
            } else {
                BsonDocument pair = Operands.document(
                        entry,
                        entries.get(0).isDocument() ? Problem.MIXED_AFTER_OBJECT : Problem.ENTRY_TYPE,
                        "An entry of $arrayToObject");
                BsonValue value = pair.get("v");
                if (pair.size() != 2 || value == null || !pair.containsKey("k")) {
                    throw (pair.size() == 2 ? Problem.ENTRY_FIELDS : Problem.ENTRY_SIZE)
                            .error("An entry of $arrayToObject has exactly the fields k and v");
                }
                result.put(fieldName(pair.get("k"), Problem.ENTRY_KEY_TYPE, Problem.ENTRY_NULL_BYTE), value);
            }
        }
        return result;
    }

    private enum Problem implements Coded {
        TO_OBJECT_TYPE(40386),
        TO_ARRAY_TYPE(40390),
        MIXED_AFTER_OBJECT(40391),
        ENTRY_SIZE(40392),
        ENTRY_FIELDS(40393),
        ENTRY_KEY_TYPE(40394),
        PAIR_KEY_TYPE(40395),
        MIXED_AFTER_PAIR(40396),
        PAIR_SIZE(40397),
        ENTRY_TYPE(40398),
        GET_UNKNOWN(3041701),
        GET_NO_FIELD(3041702),
        GET_NO_INPUT(3041703),
        GET_FIELD_TYPE(3041704),
        SET_NOT_OBJECT(4161100),
        SET_UNKNOWN(4161101),
        SET_NO_FIELD(4161102),
        SET_NO_VALUE(4161103),
        SET_INPUT_TYPE(4161105),
        SET_FIELD_VARIES(4161106),
        SET_FIELD_TYPE(4161107),
        SET_FIELD_PATH(4161108),
        SET_NO_INPUT(4161109),
        PAIR_NULL_BYTE(4940400),
        ENTRY_NULL_BYTE(4940401),
        SET_NULL_BYTE(9534700);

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
