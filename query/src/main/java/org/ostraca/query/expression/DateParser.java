package org.ostraca.query.expression;

import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Values;
import org.ostraca.query.expression.Dates.Zone;

/**
 * Reads a date from text, in a given format or in any of the common notations.
 *
 * <p>Both ways fill the same fields, which go by their format specifiers. Besides those, y is a year that may have
 * two digits, J a day of the year counted from one, and p the half of the day.
 */
final class DateParser {
    static final String SPECIFIERS = "%bBdGHjLmMSuVYzZ";

    private static final String MONTH =
            "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
    private static final String ZONE = "(?:gmt|utc)?[+-]\\d\\d?(?::?\\d\\d)?|[a-z]+(?:[/_][a-z]+)*+";
    private static final String DAY = "(\\d\\d?)(?:st|nd|rd|th)?";
    private static final Pattern OFFSET = pattern("(?:gmt|utc)?([+-])(\\d\\d??):?(\\d\\d)?");
    private static final Pattern FILLER =
            pattern("[\\s\\x00\\u00a0,.]++|(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?\\b");
    private static final int MAX_CHARACTERS = 1000;
    private static final int FIRST_TWO_DIGIT_YEAR = 70;

    /** A piece of a date, with the field that each of its groups fills. */
    private record Notation(String fields, Pattern pattern) {
        Notation(String fields, String regex) {
            this(fields, DateParser.pattern(regex));
        }
    }

    private static final List<Notation> NOTATIONS = List.of(
            new Notation("Ymd", "([+-]\\d{4,9}|\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)(?!\\d)"),
            new Notation("GVu", "(\\d{4})-?W(\\d\\d)(?:-?(\\d))?"),
            new Notation("Ymd", "(\\d{4})(\\d\\d)(\\d\\d)(?!\\d)"),
            new Notation("YmdHMS", "(\\d{4})(\\d\\d)(\\d\\d)(\\d\\d)(\\d\\d)(\\d\\d)(?!\\d)"),
            new Notation("Ybd", "(\\d{4})-(" + MONTH + ")-(\\d\\d)"),
            new Notation("YJ", "(\\d{4})[-.]?(\\d{3})(?!\\d)"),
            new Notation("Ym", "(\\d{4})-(\\d\\d)(?![\\d-])"),
            new Notation("dmY", "(\\d\\d?)[.-](\\d\\d?)[.-](\\d{4})"),
            new Notation("mdy", "(\\d\\d?)/(\\d\\d?)/(\\d{4}|\\d\\d)"),
            new Notation("ymd", "(\\d\\d)-(\\d\\d?)-(\\d\\d?)(?!\\d)"),
            new Notation("dby", DAY + "[ .-]*(" + MONTH + ")[ ,.-]*(\\d{4}|\\d\\d)"),
            new Notation("bdY", "(" + MONTH + ")[ .-]*" + DAY + "[ ,.-]+(\\d{4})"),
            new Notation("bY", "(" + MONTH + ")[ .-]*(\\d{4})"),
            new Notation("bd", "(" + MONTH + ")[ .-]*" + DAY),
            new Notation("HMSLp", "t?(\\d\\d?)[:.](\\d\\d?)(?:[:.](\\d\\d?)(?:[.,](\\d+))?)?(?: ?([ap])\\.?m\\b)?"),
            new Notation("Hp", "(\\d\\d?) ?([ap])\\.?m\\b"),
            new Notation("HMS", "t(\\d\\d)(?:(\\d\\d)(\\d\\d)?)?"),
            new Notation("Y", "(\\d{4})(?!\\d)"),
            new Notation("z", "\\(?(" + ZONE + ")\\)?"));

    /** Abbreviations that name one offset, in minutes, whatever the season. */
    private static final Map<String, Integer> ABBREVIATIONS = Map.ofEntries(
            Map.entry("UTC", 0),
            Map.entry("UT", 0),
            Map.entry("GMT", 0),
            Map.entry("Z", 0),
            Map.entry("WET", 0),
            Map.entry("WEST", 60),
            Map.entry("BST", 60),
            Map.entry("CET", 60),
            Map.entry("CEST", 120),
            Map.entry("EET", 120),
            Map.entry("EEST", 180),
            Map.entry("MSK", 180),
            Map.entry("JST", 540),
            Map.entry("KST", 540),
            Map.entry("AEST", 600),
            Map.entry("AEDT", 660),
            Map.entry("EST", -300),
            Map.entry("EDT", -240),
            Map.entry("CST", -360),
            Map.entry("CDT", -300),
            Map.entry("MST", -420),
            Map.entry("MDT", -360),
            Map.entry("PST", -480),
            Map.entry("PDT", -420),
            Map.entry("HST", -600));

    private final String text;
    private final Map<Character, String> fields = new HashMap<>();
    private int at;

    private DateParser(String text) {
        this.text = text;
    }

    private static Pattern pattern(String regex) {
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    }

    static long parse(String text, @Nullable String format, @Nullable Zone zone) {
        DateParser parser = new DateParser(text);
        if (text.length() > MAX_CHARACTERS) {
            throw parser.failure("it is too long");
        }
        if (format == null) {
            parser.readAnyNotation();
        } else {
            parser.readFormat(format);
        }
        try {
            return parser.zone(zone == null ? Zone.UTC : zone)
                    .millis(parser.date().atStartOfDay().plus(parser.time()));
        } catch (DateTimeException | ArithmeticException invalid) {
            throw parser.failure("there is no such date");
        }
    }

    private void readAnyNotation() {
        while (at < text.length()) {
            if (!read(FILLER, "")
                    && NOTATIONS.stream().noneMatch(notation -> read(notation.pattern(), notation.fields()))) {
                throw failure("position " + at + " is not understood");
            }
        }
        if (fields.containsKey('m') || fields.containsKey('b')) {
            fields.putIfAbsent('d', "1");
        }
    }

    private void readFormat(String format) {
        int position = 0;
        while (position < format.length()) {
            char next = format.charAt(position++);
            char specifier = next == '%' ? format.charAt(position++) : '%';
            if (specifier == '%' && at < text.length() && text.charAt(at) == next) {
                at++;
            } else if (specifier == '%'
                    || !read(
                            pattern((specifier == 'z' || specifier == 'Z' ? "[ \\t]*" : "") + "(" + syntaxOf(specifier)
                                    + ")"),
                            specifier == 'B' ? "b" : String.valueOf(specifier))) {
                throw failure("position " + at + " does not fit the format");
            }
        }
        if (at < text.length()) {
            throw failure("it is longer than the format");
        }
    }

    private static String syntaxOf(char specifier) {
        return switch (specifier) {
            case 'Y', 'G' -> "\\d{1,4}";
            case 'j', 'L' -> "\\d{1,3}";
            case 'M', 'S' -> "\\d\\d";
            case 'u' -> "\\d";
            case 'b', 'B' -> MONTH;
            case 'z' -> ZONE;
            case 'Z' -> "[+-]\\d{1,4}";
            default -> "\\d\\d?";
        };
    }

    private boolean read(Pattern pattern, String names) {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            return false;
        }
        for (int i = 0; i < names.length(); i++) {
            String value = matcher.group(i + 1);
            if (value != null && fields.put(names.charAt(i), value) != null) {
                throw failure("it gives one part twice");
            }
        }
        at = matcher.end();
        return true;
    }

    private int number(char field, int fallback) {
        String digits = fields.get(field);
        return digits == null ? fallback : Integer.parseInt(digits);
    }

    private int required(char field) {
        if (!fields.containsKey(field)) {
            throw failure("it needs a year, a month and a day");
        }
        return number(field, 0);
    }

    private LocalDate date() {
        if (fields.containsKey('G') || fields.containsKey('V') || fields.containsKey('u')) {
            if ("Ymdbj".chars().anyMatch(field -> fields.containsKey((char) field))) {
                throw failure("it mixes calendar and ISO week parts");
            }
            int week = IsoFields.WEEK_OF_WEEK_BASED_YEAR
                    .range()
                    .checkValidIntValue(number('V', 1), IsoFields.WEEK_OF_WEEK_BASED_YEAR);
            return Dates.isoDate(
                    required('G'), week, DayOfWeek.of(number('u', 1)).getValue());
        }
        String shortYear = fields.get('y');
        int year = shortYear == null ? required('Y') : number('y', 0);
        if (shortYear != null && shortYear.length() == 2) {
            year += year < FIRST_TWO_DIGIT_YEAR ? 2000 : 1900;
        }
        // Unlike the one that is written, the day of the year that is read counts from zero.
        if (fields.containsKey('j')) {
            return LocalDate.ofYearDay(year, required('j') + 1);
        }
        if (fields.containsKey('J')) {
            return LocalDate.ofYearDay(year, required('J'));
        }
        String name = fields.get('b');
        Month month = name == null
                ? Month.of(required('m'))
                : Stream.of(Month.values())
                        .filter(candidate -> candidate.name().startsWith(name.toUpperCase(Locale.ROOT)))
                        .findFirst()
                        .orElseThrow();
        return LocalDate.of(year, month, required('d'));
    }

    private Duration time() {
        int hour = number('H', 0);
        String half = fields.get('p');
        if (half != null) {
            hour = ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12 + (half.equalsIgnoreCase("p") ? 12 : 0);
        }
        int millis = Integer.parseInt((fields.getOrDefault('L', "") + "000").substring(0, 3));
        return Duration.ofSeconds(
                        LocalTime.of(hour, number('M', 0), number('S', 0)).toSecondOfDay())
                .plusMillis(millis);
    }

    private Zone zone(Zone given) {
        String name = fields.get('z');
        if (name == null && !fields.containsKey('Z')) {
            return given;
        }
        if (!given.isUtc()) {
            throw failure("it has a time zone of its own, so 'timezone' cannot be given");
        }
        if (name == null) {
            return Zone.offset(60 * number('Z', 0));
        }
        Matcher offset = OFFSET.matcher(name);
        if (offset.matches()) {
            return Dates.offset(offset.group(1), offset.group(2), offset.group(3));
        }
        String upper = name.toUpperCase(Locale.ROOT);
        Integer minutes = ABBREVIATIONS.get(upper);
        if (minutes != null) {
            return Zone.offset(60 * minutes);
        }
        // The military zones: one letter for each hour east, then for each hour west.
        int east = "ABCDEFGHIKLM".indexOf(upper) + 1;
        int west = "NOPQRSTUVWXY".indexOf(upper) + 1;
        if (upper.length() > 1 || east == west) {
            throw failure("its time zone is neither an offset nor a known abbreviation");
        }
        return Zone.offset(3600 * (east - west));
    }

    private OstracaException failure(String reason) {
        return ErrorCode.CONVERSION_FAILURE.error(
                "Cannot read " + Values.show(new BsonString(text)) + " as a date: " + reason);
    }
}
