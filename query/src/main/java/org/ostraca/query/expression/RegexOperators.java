package org.ostraca.query.expression;

import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.query.value.Regexes;

/** {@code $regexMatch}, {@code $regexFind} and {@code $regexFindAll}. */
final class RegexOperators {

    private RegexOperators() {}

    private interface Search {
        BsonValue apply(Matcher matcher, String text, Reservation memory);
    }

    static void register(Operators operators) {
        search(
                operators,
                "$regexMatch",
                () -> BsonBoolean.FALSE,
                (matcher, text, memory) -> BsonBoolean.valueOf(Regexes.find(matcher, 0)));
        search(
                operators,
                "$regexFind",
                () -> BsonNull.VALUE,
                (matcher, text, memory) -> Regexes.find(matcher, 0)
                        ? describe(matcher, text.codePointCount(0, matcher.start()))
                        : BsonNull.VALUE);
        search(operators, "$regexFindAll", BsonArray::new, RegexOperators::findAll);
    }

    private static void search(Operators operators, String name, Supplier<BsonValue> ifNull, Search search) {
        operators.add(name, (unused, spec, parser) -> {
            Arguments arguments =
                    Arguments.of(name, spec, Problem.NOT_OBJECT, Problem.UNKNOWN, "input", "regex", "options");
            Node input = parser.parse(arguments.require("input", Problem.NO_INPUT));
            Node regex = parser.parse(arguments.require("regex", Problem.NO_REGEX));
            Node options = parser.parse(arguments.fields().get("options", BsonNull.VALUE));
            Pattern fixed = regex instanceof Node.Constant pattern && options instanceof Node.Constant flags
                    ? compile(pattern.value(), flags.value())
                    : null;
            QueryContext context = parser.context();
            Reservation memory = parser.reserve(name);
            return frame -> {
                String text =
                        Operands.nullableString(input.evaluate(frame), Problem.INPUT_TYPE, "The input of a search");
                Pattern pattern = fixed != null ? fixed : compile(regex.evaluate(frame), options.evaluate(frame));
                return text == null || pattern == null
                        ? ifNull.get()
                        : search.apply(Regexes.matcher(pattern, text, context::checkInterrupt), text, memory);
            };
        });
    }

    private static @Nullable Pattern compile(@Nullable BsonValue regex, @Nullable BsonValue options) {
        String pattern = regex instanceof BsonRegularExpression literal
                ? literal.getPattern()
                : Operands.nullableString(regex, Problem.REGEX_TYPE, "A pattern");
        String flags = Operands.nullableString(options, Problem.OPTIONS_TYPE, "The options of a pattern");
        if (regex instanceof BsonRegularExpression literal
                && !literal.getOptions().isEmpty()) {
            if (flags != null) {
                throw Problem.OPTIONS_TWICE.error(
                        "Give options in the regular expression or in 'options', not in both");
            }
            flags = literal.getOptions();
        }
        if (pattern != null && pattern.indexOf(0) >= 0) {
            throw Problem.REGEX_NULL_BYTE.error("A pattern cannot contain a null byte");
        }
        if (flags != null && flags.indexOf(0) >= 0) {
            throw Problem.OPTIONS_NULL_BYTE.error("The options of a pattern cannot contain a null byte");
        }
        return pattern == null ? null : Regexes.compile(pattern, flags == null ? "" : flags, Problem.MALFORMED);
    }

    private static BsonValue describe(Matcher matcher, int index) {
        BsonArray captures = new BsonArray();
        for (int group = 1; group <= matcher.groupCount(); group++) {
            String capture = matcher.group(group);
            captures.add(capture == null ? BsonNull.VALUE : new BsonString(capture));
        }
        return new BsonDocument("match", new BsonString(matcher.group()))
                .append("idx", new BsonInt32(index))
                .append("captures", captures);
    }

    private static BsonValue findAll(Matcher matcher, String text, Reservation reserved) {
        ValueBudget memory = new ValueBudget(reserved, Problem.TOO_LARGE);
        BsonArray matches = new BsonArray();
        int from = 0;
        int counted = 0;
        int index = 0;
        while (Regexes.find(matcher, from)) {
            index += text.codePointCount(counted, matcher.start());
            counted = matcher.start();
            BsonValue match = describe(matcher, index);
            memory.add(match);
            matches.add(match);
            from = matcher.end();
            if (from == matcher.start() && from < text.length()) {
                from = text.offsetByCodePoints(from, 1);
            }
            if (from == text.length()) {
                break;
            }
        }
        return matches;
    }

    private enum Problem implements Coded {
        NO_INPUT(31022),
        NO_REGEX(31023),
        UNKNOWN(31024),
        NOT_OBJECT(51103),
        INPUT_TYPE(51104),
        REGEX_TYPE(51105),
        OPTIONS_TYPE(51106),
        OPTIONS_TWICE(51107),
        REGEX_NULL_BYTE(51109),
        OPTIONS_NULL_BYTE(51110),
        MALFORMED(51111),
        TOO_LARGE(51151);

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
