package org.ostraca.query.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Operators on text. Those named for bytes count UTF-8, and the others count code points. */
final class StringOperators {
    private static final String WHITESPACE =
            "\0 \t\n\013\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a";
    private static final int COERCED_DIGITS = 6;

    private StringOperators() {}

    static void register(Operators operators) {
        operators.building("$concat", 0, Integer.MAX_VALUE, StringOperators::concat);
        operators.unary("$toLower", (name, value) -> new BsonString(shiftCase(coerce(value), 'A', 'a')));
        operators.unary("$toUpper", (name, value) -> new BsonString(shiftCase(coerce(value), 'a', 'A')));
        operators.binary(
                "$strcasecmp",
                (left, right, context) -> new BsonInt32(Integer.signum(Collation.SIMPLE.compare(
                        shiftCase(coerce(left), 'a', 'A'), shiftCase(coerce(right), 'a', 'A')))));
        operators.unary(
                "$strLenBytes",
                (name, value) -> new BsonInt32(Operands.string(value, Problem.BYTES_TYPE, "The operand of $strLenBytes")
                        .getBytes(UTF_8)
                        .length));
        operators.unary(
                "$strLenCP",
                (name, value) -> new BsonInt32(
                        codePoints(Operands.string(value, Problem.CODE_POINTS_TYPE, "The operand of $strLenCP"))));
        operators.variadic("$substr", 3, 3, (operands, context) -> substringBytes(operands));
        operators.variadic("$substrBytes", 3, 3, (operands, context) -> substringBytes(operands));
        operators.variadic("$substrCP", 3, 3, (operands, context) -> substringCodePoints(operands));
        operators.variadic("$indexOfBytes", 2, 4, (operands, context) -> indexOfBytes(operands));
        operators.variadic("$indexOfCP", 2, 4, (operands, context) -> indexOfCodePoints(operands));
        operators.building("$split", 2, 2, StringOperators::split);
        for (String name : List.of("$trim", "$ltrim", "$rtrim")) {
            operators.add(name, StringOperators::trim);
        }
        operators.add("$replaceOne", StringOperators::replace);
        operators.add("$replaceAll", StringOperators::replace);
    }

    /** The lenient conversion of the oldest operators, which differs from that of {@code $toString}. */
    private static String coerce(@Nullable BsonValue value) {
        if (value == null || Values.isNullish(value)) {
            return "";
        }
        return switch (value.getBsonType()) {
            case STRING, SYMBOL -> Values.text(value);
            case JAVASCRIPT -> value.asJavaScript().getCode();
            case INT32, INT64, DECIMAL128 -> NumberText.format(value);
            case DOUBLE -> NumberText.format(value.asDouble().getValue(), COERCED_DIGITS);
            case DATE_TIME -> DateFormat.iso(value.asDateTime().getValue());
            case TIMESTAMP -> DateFormat.timestamp(value.asTimestamp());
            default -> throw Operands.mismatch(Problem.NOT_TEXT, "The operand", "a string, a number or a date", value);
        };
    }

    /** Changes the case of ASCII letters alone. */
    private static String shiftCase(String text, char fromA, char toA) {
        char[] letters = text.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            if (letters[i] >= fromA && letters[i] <= fromA + ('z' - 'a')) {
                letters[i] = (char) (letters[i] - fromA + toA);
            }
        }
        return new String(letters);
    }

    private static int codePoints(String text) {
        return text.codePointCount(0, text.length());
    }

    /** A builder takes up to twice its length, and the string is a copy. */
    private static void count(long characters, ValueBudget budget) {
        budget.add(characters, 3 * characters);
    }

    private static BsonValue concat(List<@Nullable BsonValue> operands, ValueBudget budget) {
        StringBuilder all = new StringBuilder();
        for (BsonValue operand : operands) {
            if (Values.isNullish(operand)) {
                return BsonNull.VALUE;
            }
            String part = Operands.string(operand, Problem.CONCAT_TYPE, "An operand of $concat");
            count(part.length(), budget);
            all.append(part);
        }
        return new BsonString(all.toString());
    }

    private static BsonValue substringBytes(List<@Nullable BsonValue> operands) {
        byte[] bytes = coerce(operands.get(0)).getBytes(UTF_8);
        long start =
                byteCount(Operands.withinLongs(operands.get(1), Problem.BYTE_START_TYPE, "The start of $substrBytes"));
        long length = byteCount(
                Operands.withinLongs(operands.get(2), Problem.BYTE_LENGTH_TYPE, "The length of $substrBytes"));
        if (start < 0) {
            throw Problem.BYTE_START_NEGATIVE.error("The start of $substrBytes cannot be negative");
        }
        int from = (int) Math.min(start, bytes.length);
        int to = length < 0 ? bytes.length : from + (int) Math.min(length, bytes.length - from);
        if (isInsideCharacter(bytes, from) || isInsideCharacter(bytes, to)) {
            throw (isInsideCharacter(bytes, from) ? Problem.START_INSIDE : Problem.END_INSIDE)
                    .error("$substrBytes would cut a character in two: use $substrCP");
        }
        return new BsonString(new String(bytes, from, to - from, UTF_8));
    }

    /** A double is cut and a decimal rounded. What no long can hold counts as negative. */
    private static long byteCount(BsonValue number) {
        if (!Numbers.isWithinLongs(number)) {
            return -1;
        }
        return number.isDecimal128()
                ? Numbers.toBigDecimal(number)
                        .setScale(0, RoundingMode.HALF_EVEN)
                        .longValue()
                : Numbers.truncate(number);
    }

    private static boolean isInsideCharacter(byte[] bytes, int at) {
        return at < bytes.length && (bytes[at] & 0xC0) == 0x80;
    }

    private static BsonValue substringCodePoints(List<@Nullable BsonValue> operands) {
        String text = coerce(operands.get(0));
        int start = Operands.int32(operands.get(1), Problem.START_TYPE, Problem.START_RANGE, "The start of $substrCP");
        int length =
                Operands.int32(operands.get(2), Problem.LENGTH_TYPE, Problem.LENGTH_RANGE, "The length of $substrCP");
        if (length < 0 || start < 0) {
            throw (length < 0 ? Problem.LENGTH_NEGATIVE : Problem.START_NEGATIVE)
                    .error("The start and length of $substrCP cannot be negative");
        }
        return new BsonString(text.substring(offset(text, start), offset(text, (long) start + length)));
    }

    private static int offset(String text, long codePoints) {
        return text.offsetByCodePoints(0, (int) Math.min(codePoints, codePoints(text)));
    }

    private static BsonValue indexOfBytes(List<@Nullable BsonValue> operands) {
        if (Values.isNullish(operands.get(0))) {
            return BsonNull.VALUE;
        }
        String text =
                asBytes(Operands.string(operands.get(0), Problem.BYTE_TEXT_TYPE, "The first operand of $indexOfBytes"));
        String wanted = asBytes(
                Operands.string(operands.get(1), Problem.BYTE_WANTED_TYPE, "The second operand of $indexOfBytes"));
        int start = ArrayOperators.searchBound(operands, 2, 0);
        int end = Math.min(text.length(), ArrayOperators.searchBound(operands, 3, text.length()));
        return new BsonInt32(start > end ? -1 : text.substring(0, end).indexOf(wanted, start));
    }

    /** One char for each byte of the text. */
    private static String asBytes(String text) {
        return new String(text.getBytes(UTF_8), StandardCharsets.ISO_8859_1);
    }

    private static BsonValue indexOfCodePoints(List<@Nullable BsonValue> operands) {
        if (Values.isNullish(operands.get(0))) {
            return BsonNull.VALUE;
        }
        String text = Operands.string(operands.get(0), Problem.TEXT_TYPE, "The first operand of $indexOfCP");
        String wanted = Operands.string(operands.get(1), Problem.WANTED_TYPE, "The second operand of $indexOfCP");
        int start = ArrayOperators.searchBound(operands, 2, 0);
        int end = Math.min(codePoints(text), ArrayOperators.searchBound(operands, 3, Integer.MAX_VALUE));
        int found = text.indexOf(wanted, offset(text, start));
        // Unlike $indexOfBytes, a match only has to start before the end.
        boolean inRange = found >= 0 && (found < offset(text, end) || (text.isEmpty() && start == 0));
        return new BsonInt32(inRange ? text.codePointCount(0, found) : -1);
    }

    private static BsonValue split(List<@Nullable BsonValue> operands, ValueBudget budget) {
        BsonValue input = operands.get(0);
        BsonValue by = operands.get(1);
        if (Values.isNullish(input) || Values.isNullish(by)) {
            return BsonNull.VALUE;
        }
        String text = Operands.string(input, Problem.SPLIT_TYPE, "The first operand of $split");
        String separator = Operands.string(by, Problem.SEPARATOR_TYPE, "The separator of $split");
        if (separator.isEmpty()) {
            throw Problem.SEPARATOR_EMPTY.error("The separator of $split cannot be empty");
        }
        BsonArray parts = new BsonArray();
        int from = 0;
        for (int at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, from)) {
            budget.add(0, ValueSize.STRING_BYTES + (long) (at - from));
            parts.add(new BsonString(text.substring(from, at)));
            from = at + separator.length();
        }
        parts.add(new BsonString(text.substring(from)));
        return parts;
    }

    private static Node trim(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(name, spec, Problem.TRIM_NOT_OBJECT, Problem.TRIM_UNKNOWN, "input", "chars");
        Node input = parser.parse(arguments.require("input", Problem.TRIM_NO_INPUT));
        Node chars = parser.parse(arguments.fields().get("chars", new BsonString(WHITESPACE)));
        boolean left = !name.equals("$rtrim");
        boolean right = !name.equals("$ltrim");
        return frame -> {
            String text = Operands.nullableString(input.evaluate(frame), Problem.TRIM_TYPE, "The input to trim");
            String unwanted = text == null
                    ? null
                    : Operands.nullableString(chars.evaluate(frame), Problem.CHARS_TYPE, "The characters to trim");
            if (text == null || unwanted == null) {
                return BsonNull.VALUE;
            }
            int from = 0;
            int to = text.length();
            while (left && from < to && unwanted.indexOf(text.codePointAt(from)) >= 0) {
                from = text.offsetByCodePoints(from, 1);
            }
            while (right && from < to && unwanted.indexOf(text.codePointBefore(to)) >= 0) {
                to = text.offsetByCodePoints(to, -1);
            }
            return new BsonString(text.substring(from, to));
        };
    }

    private static Node replace(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name, spec, Problem.REPLACE_NOT_OBJECT, Problem.REPLACE_UNKNOWN, "input", "find", "replacement");
        Node input = parser.parse(arguments.require("input", Problem.REPLACE_NO_INPUT));
        Node find = parser.parse(arguments.require("find", Problem.REPLACE_NO_FIND));
        Node replacement = parser.parse(arguments.require("replacement", Problem.NO_REPLACEMENT));
        Reservation memory = parser.reserve(name);
        return frame -> {
            String text =
                    Operands.nullableString(input.evaluate(frame), Problem.REPLACE_TYPE, "The input of a replacement");
            String old = Operands.nullableString(find.evaluate(frame), Problem.FIND_TYPE, "The text to find");
            String fresh =
                    Operands.nullableString(replacement.evaluate(frame), Problem.REPLACEMENT_TYPE, "The replacement");
            return text == null || old == null || fresh == null
                    ? BsonNull.VALUE
                    : new BsonString(replace(
                            text,
                            old,
                            fresh,
                            name.equals("$replaceAll"),
                            new ValueBudget(memory, ErrorCode.EXCEEDED_MEMORY_LIMIT)));
        };
    }

    private static String replace(String text, String old, String fresh, boolean all, ValueBudget budget) {
        StringBuilder result = new StringBuilder();
        int copied = 0;
        int at = text.indexOf(old);
        while (at >= 0) {
            count((long) (at - copied) + fresh.length(), budget);
            result.append(text, copied, at).append(fresh);
            copied = at + old.length();
            at = !all || at == text.length()
                    ? -1
                    : text.indexOf(old, old.isEmpty() ? text.offsetByCodePoints(at, 1) : copied);
        }
        return result.append(text, copied, text.length()).toString();
    }

    private enum Problem implements Coded {
        NOT_TEXT(16007),
        BYTE_START_TYPE(16034),
        BYTE_LENGTH_TYPE(16035),
        CONCAT_TYPE(16702),
        START_INSIDE(28656),
        END_INSIDE(28657),
        START_TYPE(34450),
        START_RANGE(34451),
        LENGTH_TYPE(34452),
        LENGTH_RANGE(34453),
        LENGTH_NEGATIVE(34454),
        START_NEGATIVE(34455),
        CODE_POINTS_TYPE(34471),
        BYTES_TYPE(34473),
        SPLIT_TYPE(40085),
        SEPARATOR_TYPE(40086),
        SEPARATOR_EMPTY(40087),
        BYTE_TEXT_TYPE(40091),
        BYTE_WANTED_TYPE(40092),
        TEXT_TYPE(40093),
        WANTED_TYPE(40094),
        TRIM_UNKNOWN(50694),
        TRIM_NO_INPUT(50695),
        TRIM_NOT_OBJECT(50696),
        TRIM_TYPE(50699),
        CHARS_TYPE(50700),
        BYTE_START_NEGATIVE(50752),
        REPLACEMENT_TYPE(51744),
        FIND_TYPE(51745),
        REPLACE_TYPE(51746),
        NO_REPLACEMENT(51747),
        REPLACE_NO_FIND(51748),
        REPLACE_NO_INPUT(51749),
        REPLACE_UNKNOWN(51750),
        REPLACE_NOT_OBJECT(51751);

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
