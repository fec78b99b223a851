package org.ostraca.query.value;

import java.util.Arrays;

/** ASCII text that every match of a regular expression contains. Looking for it is many times quicker than matching. */
public final class RequiredText {
    private static final char LAST_ASCII = 0x7f;
    private static final int CASE_BIT = 0x20;

    /** A longer one rules out no more, and would make the search quadratic. */
    private static final int MAX_LENGTH = 16;

    private final String text;
    private final boolean ignoresCase;

    /** By the last character under the text, how far the text can move on: Horspool's search, for either case. */
    private final byte[] shifts = new byte[LAST_ASCII + 1];

    private RequiredText(String text, boolean ignoresCase) {
        this.text = text;
        this.ignoresCase = ignoresCase;
        Arrays.fill(shifts, (byte) text.length());
        for (int at = 0; at < text.length() - 1; at++) {
            shifts[text.charAt(at) | CASE_BIT] = (byte) (text.length() - 1 - at);
        }
    }

    public String text() {
        return text;
    }

    /** The longest run of plain characters ahead of the pattern's first group or class. It may be empty. */
    public static RequiredText of(String pattern, String options) {
        boolean plain = !options.contains("x")
                && !pattern.contains("|")
                && !pattern.contains("(?#")
                && !pattern.contains("\\Q")
                && !pattern.contains("\\E");
        String longest = "";
        StringBuilder run = new StringBuilder();
        for (int at = 0; plain && at < pattern.length(); at++) {
            char next = pattern.charAt(at);
            boolean escaped = next == '\\' && at + 1 < pattern.length();
            next = escaped ? pattern.charAt(++at) : next;
            if (next <= LAST_ASCII && (escaped ? !Character.isLetterOrDigit(next) : "^$.*+?()[]{}".indexOf(next) < 0)) {
                run.append(next);
                continue;
            }
            if (!escaped && "*?{".indexOf(next) >= 0) {
                run.setLength(Math.max(0, run.length() - 1));
            } else if (!escaped
                    && next == '+'
                    && at + 1 < pattern.length()
                    && "*?{".indexOf(pattern.charAt(at + 1)) >= 0) {
                run.setLength(0);
            }
            longest = run.length() > longest.length() ? run.toString() : longest;
            run.setLength(0);
            plain = escaped ? "bBdDsSwW".indexOf(next) >= 0 : "([{".indexOf(next) < 0;
        }
        longest = run.length() > longest.length() ? run.toString() : longest;
        return new RequiredText(longest.substring(0, Math.min(longest.length(), MAX_LENGTH)), options.contains("i"));
    }

    /** False only if the pattern cannot match. */
    public boolean mayOccurIn(String searched) {
        if (!ignoresCase || text.isEmpty()) {
            return searched.contains(text);
        }
        int last = text.length() - 1;
        int ending = text.charAt(last) | CASE_BIT;
        for (int at = last, end = searched.length(); at < end; ) {
            int next = searched.charAt(at) | CASE_BIT;
            // A few other letters, such as the Kelvin sign, have an ASCII letter for their other case.
            if ((next == ending || next > LAST_ASCII) && searched.regionMatches(true, at - last, text, 0, last + 1)) {
                return true;
            }
            at += next > LAST_ASCII ? 1 : shifts[next];
        }
        return false;
    }
}
