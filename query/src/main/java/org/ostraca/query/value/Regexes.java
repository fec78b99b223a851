package org.ostraca.query.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** Regular expressions in MongoDB's dialect, PCRE, run by {@code java.util.regex}. */
public final class Regexes {
    private static final int MAX_PATTERN_BYTES = 32_764;
    private static final int READS_BETWEEN_CHECKS = 1 << 14;
    private static final long DEEP_STACK_BYTES = 64L << 20;

    private Regexes() {}

    /** Compiles a pattern for {@link #contains}, which does not ask where a match starts. */
    public static Pattern compile(String pattern, String options) {
        return compile(pattern, options, RegexError.INVALID_PATTERN, false);
    }

    /** Compiles a pattern with options out of "imsxu", and reports a malformed one under the caller's code. */
    public static Pattern compile(String pattern, String options, Coded malformed) {
        return compile(pattern, options, malformed, true);
    }

    private static Pattern compile(String pattern, String options, Coded malformed, boolean needsStart) {
        if (pattern.indexOf(0) >= 0) {
            throw ErrorCode.BAD_VALUE.error("A regular expression cannot contain a null byte: write \\x00");
        }
        int flags = flags(options);
        if (pattern.getBytes(UTF_8).length > MAX_PATTERN_BYTES) {
            throw malformed.error("A regular expression has at most " + MAX_PATTERN_BYTES + " bytes");
        }
        try {
            return Pattern.compile(PcreSyntax.toJava(pattern, needsStart), flags);
        } catch (PatternSyntaxException invalid) {
            throw malformed.error("Invalid regular expression: " + invalid.getDescription());
        }
    }

    private static int flags(String options) {
        int flags = Pattern.UNIX_LINES | Pattern.UNICODE_CASE;
        for (int i = 0; i < options.length(); i++) {
            flags |= switch (options.charAt(i)) {
                case 'i' -> Pattern.CASE_INSENSITIVE;
                case 'm' -> Pattern.MULTILINE;
                case 's' -> Pattern.DOTALL;
                case 'x' -> Pattern.COMMENTS;
                case 'u' -> 0;
                default ->
                    throw RegexError.INVALID_OPTION.error(
                            "Unknown regular expression option '" + options.charAt(i) + "': use i, m, s, u or x");
            };
        }
        return flags;
    }

    /** A matcher that runs the check now and then while it works. Advance it with {@link #find}. */
    public static Matcher matcher(Pattern pattern, String text, Runnable interruptCheck) {
        return pattern.matcher(new WatchedText(text, interruptCheck));
    }

    /** Whether the pattern occurs in the text. */
    public static boolean contains(Pattern pattern, String text, Runnable interruptCheck) {
        return find(matcher(pattern, text, interruptCheck), 0);
    }

    /** {@link Matcher#find(int)}, safe from stack overflow. */
    public static boolean find(Matcher matcher, int from) {
        try {
            return matcher.find(from);
        } catch (StackOverflowError shallow) {
            return findOnDeepStack(matcher, from);
        }
    }

    /** The JDK recurses once for each repetition of a group, so (a|b)* overflows on a few kilobytes of text. */
    private static boolean findOnDeepStack(Matcher matcher, int from) {
        FutureTask<Boolean> search = new FutureTask<>(() -> matcher.find(from));
        Thread thread = new Thread(null, search, "deep-regex", DEEP_STACK_BYTES);
        thread.setDaemon(true);
        thread.start();
        try {
            return search.get();
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
            throw ErrorCode.INTERRUPTED.error("The operation was interrupted");
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof StackOverflowError) {
                throw RegexError.TOO_COMPLEX.error("The regular expression repeats a group too often for this text");
            }
            throw OstracaException.from(failure);
        }
    }

    /** Backtracking reads characters all the time, which makes reading the place to stop it. */
    private static final class WatchedText implements CharSequence {
        private final String text;
        private final Runnable check;
        private int reads;

        WatchedText(String text, Runnable check) {
            this.text = text;
            this.check = check;
        }

        @Override
        public char charAt(int index) {
            if (++reads % READS_BETWEEN_CHECKS == 0) {
                check.run();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }

    private enum RegexError implements Coded {
        INVALID_PATTERN(51091),
        INVALID_OPTION(51108),
        TOO_COMPLEX(51156);

        private final int code;

        RegexError(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
