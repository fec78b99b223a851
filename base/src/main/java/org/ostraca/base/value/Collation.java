package org.ostraca.base.value;

import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** How strings compare: by their UTF-8 bytes, or by the rules of a language. */
public final class Collation {
    public static final Collation SIMPLE = new Collation(null);

    private static final BsonString SIMPLE_LOCALE = new BsonString("simple");

    /** Null for the simple collation, which so never loads ICU. */
    private final @Nullable LanguageRules rules;

    private Collation(@Nullable LanguageRules rules) {
        this.rules = rules;
    }

    /** Reads a {@code collation} option. An empty document is the simple collation. */
    public static Collation parse(BsonDocument spec) {
        if (spec.isEmpty()) {
            return SIMPLE;
        }
        CollationOptions.check(spec);
        return SIMPLE_LOCALE.equals(spec.get("locale")) ? SIMPLE : new Collation(LanguageRules.of(spec));
    }

    public boolean isSimple() {
        return rules == null;
    }

    public int compare(String left, String right) {
        return rules == null ? compareCodePoints(left, right) : rules.compare(left, right);
    }

    /** Every option spelled out, as {@code listIndexes} shows it. */
    public BsonDocument toDocument() {
        return rules == null
                ? new BsonDocument("locale", SIMPLE_LOCALE)
                : rules.options().clone();
    }

    /** Bytes that sort as the text does and whose only zero is the last, or null for the simple collation. */
    byte @Nullable [] sortKey(String text) {
        return rules == null ? null : rules.sortKey(text);
    }

    /** The order of UTF-8 bytes. {@link String#compareTo} puts surrogate pairs before U+E000 instead. */
    private static int compareCodePoints(String left, String right) {
        int shared = Math.min(left.length(), right.length());
        for (int i = 0; i < shared; i++) {
            if (left.charAt(i) != right.charAt(i)) {
                return Integer.compare(left.codePointAt(i), right.codePointAt(i));
            }
        }
        return Integer.compare(left.length(), right.length());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof Collation that)) {
            return false;
        }
        if (rules == null || that.rules == null) {
            return isSimple() == that.isSimple();
        }
        return rules.options().equals(that.rules.options());
    }

    @Override
    public int hashCode() {
        return rules == null ? 0 : rules.options().hashCode();
    }

    @Override
    public String toString() {
        return toDocument().toJson();
    }
}
