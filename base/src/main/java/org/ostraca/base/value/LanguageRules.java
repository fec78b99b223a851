package org.ostraca.base.value;

import com.ibm.icu.text.Collator;
import com.ibm.icu.text.RawCollationKey;
import com.ibm.icu.text.RuleBasedCollator;
import com.ibm.icu.util.ULocale;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;

/** A collation other than the simple one. This is the only class that sees ICU's collators. */
final class LanguageRules {
    /** What MongoDB reports, and so what its dumps ask for when they are restored. */
    private static final BsonString VERSION = new BsonString("57.1");

    private static final Set<String> LOCALES = Arrays.stream(Collator.getAvailableULocales())
            .map(ULocale::getName)
            .collect(Collectors.toUnmodifiableSet());
    private static final List<Integer> STRENGTHS =
            List.of(Collator.PRIMARY, Collator.SECONDARY, Collator.TERTIARY, Collator.QUATERNARY, Collator.IDENTICAL);

    private final RuleBasedCollator collator;
    private final BsonDocument options;

    private LanguageRules(String locale, RuleBasedCollator collator) {
        this.collator = collator;
        this.options = new BsonDocument("locale", new BsonString(locale))
                .append("caseLevel", BsonBoolean.valueOf(collator.isCaseLevel()))
                .append("caseFirst", new BsonString(caseFirst(collator)))
                .append("strength", new BsonInt32(STRENGTHS.indexOf(collator.getStrength()) + 1))
                .append("numericOrdering", BsonBoolean.valueOf(collator.getNumericCollation()))
                .append(
                        "alternate",
                        new BsonString(collator.isAlternateHandlingShifted() ? "shifted" : "non-ignorable"))
                .append(
                        "maxVariable",
                        new BsonString(collator.getMaxVariable() == Collator.ReorderCodes.SPACE ? "space" : "punct"))
                .append(
                        "normalization",
                        BsonBoolean.valueOf(collator.getDecomposition() == Collator.CANONICAL_DECOMPOSITION))
                .append("backwards", BsonBoolean.valueOf(collator.isFrenchCollation()))
                .append("version", VERSION);
    }

    /** Builds the rules for a spec that {@link CollationOptions} has checked. */
    static LanguageRules of(BsonDocument spec) {
        String locale = spec.getString("locale").getValue();
        RuleBasedCollator collator = (RuleBasedCollator) Collator.getInstance(knownLocale(locale));
        spec.forEach((name, value) -> {
            if (!Values.isNullish(value)) {
                set(collator, name, value);
            }
        });
        boolean primary = collator.getStrength() == Collator.PRIMARY;
        if (primary && BsonBoolean.TRUE.equals(spec.get("backwards"))) {
            throw ErrorCode.BAD_VALUE.error("backwards orders accents, so it needs a strength of 2 or more");
        }
        boolean seesCase = collator.isCaseLevel() || collator.getStrength() >= Collator.TERTIARY;
        if (!seesCase && spec.isString("caseFirst") && !caseFirst(collator).equals("off")) {
            throw ErrorCode.BAD_VALUE.error("caseFirst needs caseLevel or a strength of 3 or more");
        }
        collator.freeze();
        return new LanguageRules(locale, collator);
    }

    private static ULocale knownLocale(String name) {
        String[] parts = name.split("@collation=", -1);
        boolean known = parts.length <= 2 && LOCALES.contains(parts[0]);
        if (known && parts.length == 2) {
            String[] variants = Collator.getKeywordValuesForLocale("collation", new ULocale(parts[0]), false);
            known = Arrays.asList(variants).contains(parts[1]);
        }
        if (!known) {
            throw ErrorCode.BAD_VALUE.error("Unknown collation locale '" + name + "': use one like 'en' or 'fr_CA'");
        }
        return new ULocale(name);
    }

    private static void set(RuleBasedCollator collator, String name, BsonValue value) {
        boolean on = BsonBoolean.TRUE.equals(value);
        String choice = value instanceof BsonString text ? text.getValue() : "";
        switch (name) {
            case "caseLevel" -> collator.setCaseLevel(on);
            case "caseFirst" -> {
                collator.setUpperCaseFirst(choice.equals("upper"));
                if (!choice.equals("upper")) {
                    collator.setLowerCaseFirst(choice.equals("lower"));
                }
            }
            case "strength" -> collator.setStrength(STRENGTHS.get((int) Numbers.truncate(value) - 1));
            case "numericOrdering" -> collator.setNumericCollation(on);
            case "alternate" -> collator.setAlternateHandlingShifted(choice.equals("shifted"));
            case "maxVariable" ->
                collator.setMaxVariable(
                        choice.equals("space") ? Collator.ReorderCodes.SPACE : Collator.ReorderCodes.PUNCTUATION);
            case "normalization" ->
                collator.setDecomposition(on ? Collator.CANONICAL_DECOMPOSITION : Collator.NO_DECOMPOSITION);
            case "backwards" -> collator.setFrenchCollation(on);
            case "version" -> {
                if (!VERSION.equals(value)) {
                    throw ErrorCode.INCOMPATIBLE_COLLATION_VERSION.error(
                            "The only collation version is " + VERSION.getValue());
                }
            }
            default -> {}
        }
    }

    private static String caseFirst(RuleBasedCollator collator) {
        if (collator.isUpperCaseFirst()) {
            return "upper";
        }
        return collator.isLowerCaseFirst() ? "lower" : "off";
    }

    BsonDocument options() {
        return options;
    }

    int compare(String left, String right) {
        return collator.compare(left, right);
    }

    byte[] sortKey(String text) {
        RawCollationKey key = collator.getRawCollationKey(text, null);
        return Arrays.copyOf(key.bytes, key.size);
    }
}
