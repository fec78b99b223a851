package org.ostraca.query.text;

import com.ibm.icu.lang.UCharacter;
import com.ibm.icu.text.Normalizer2;
import com.ibm.icu.text.UnicodeSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** One way to turn text into terms. An index holds those that keep neither case nor diacritics.
 *
 * @param ascii whether only ASCII has cases and delimiters, and nothing diacritics, as in an index of version 2
 */
record Analysis(Language language, boolean ascii, boolean keepsCase, boolean keepsDiacritics) {
    private static final UnicodeSet DELIMITERS = new UnicodeSet(
                    "[[:Dash:][:Hyphen:][:Pattern_Syntax:][:Quotation_Mark:][:Terminal_Punctuation:][:White_Space:]]")
            .freeze();
    private static final UnicodeSet ENGLISH_DELIMITERS =
            DELIMITERS.cloneAsThawed().remove('\'').freeze();
    private static final UnicodeSet ASCII_DELIMITERS = new UnicodeSet()
            .addAll(" \f\u000b\t\r\n\\~`!@#$%^&*()-=+[]{}|;:\"'<>,./?")
            .freeze();
    private static final UnicodeSet ENGLISH_ASCII_DELIMITERS =
            ASCII_DELIMITERS.cloneAsThawed().remove('\'').freeze();
    private static final UnicodeSet DIACRITICS = new UnicodeSet("[:Diacritic:]").freeze();

    private static final UnicodeSet LETTERS_WITHOUT_DIACRITICS = new UnicodeSet("[a-zA-Z0-9]").freeze();

    static Analysis ofIndex(Language language, boolean ascii) {
        return new Analysis(language, ascii, false, false);
    }

    Analysis in(Language other) {
        return new Analysis(other, ascii, keepsCase, keepsDiacritics);
    }

    /** The stems of the words that are not stop words, in order. As in MongoDB, a null character ends the text. */
    List<String> terms(String text) {
        UnicodeSet delimiters = delimiters();
        UnaryOperator<String> stemmer = language.stemmer();
        String read = text.indexOf(0) < 0 ? text : text.substring(0, text.indexOf(0));
        List<String> terms = new ArrayList<>();
        int start = delimiters.span(read, UnicodeSet.SpanCondition.SIMPLE);
        while (start < read.length()) {
            int end = delimiters.span(read, start, UnicodeSet.SpanCondition.NOT_CONTAINED);
            String word = read.substring(start, end);
            String lowercase = lowercase(word);
            if (!language.isStopWord(lowercase)) {
                terms.add(foldDiacritics(stemmer.apply(keepsCase ? word : lowercase)));
            }
            start = delimiters.span(read, end, UnicodeSet.SpanCondition.SIMPLE);
        }
        return terms;
    }

    private UnicodeSet delimiters() {
        if (ascii) {
            return language == Language.ENGLISH ? ENGLISH_ASCII_DELIMITERS : ASCII_DELIMITERS;
        }
        return language == Language.ENGLISH ? ENGLISH_DELIMITERS : DELIMITERS;
    }

    /** The form in which phrases are compared. */
    String fold(String text) {
        return foldDiacritics(keepsCase ? text : lowercase(text));
    }

    private String lowercase(String text) {
        StringBuilder folded = new StringBuilder(text.length());
        text.codePoints()
                .forEach(letter -> folded.appendCodePoint(
                        ascii && letter > 'Z'
                                ? letter
                                : UCharacter.foldCase(letter, ascii || language != Language.TURKISH)));
        return folded.toString();
    }

    private String foldDiacritics(String text) {
        if (ascii || keepsDiacritics || LETTERS_WITHOUT_DIACRITICS.containsAll(text)) {
            return text;
        }
        StringBuilder bare = new StringBuilder(text.length());
        Normalizer2.getNFDInstance()
                .normalize(text)
                .codePoints()
                .filter(letter -> !DIACRITICS.contains(letter))
                .forEach(bare::appendCodePoint);
        return Normalizer2.getNFCInstance().normalize(bare);
    }
}
