package org.ostraca.query.text;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.WordlistLoader;
import org.apache.lucene.analysis.da.DanishAnalyzer;
import org.apache.lucene.analysis.de.GermanAnalyzer;
import org.apache.lucene.analysis.es.SpanishAnalyzer;
import org.apache.lucene.analysis.fi.FinnishAnalyzer;
import org.apache.lucene.analysis.fr.FrenchAnalyzer;
import org.apache.lucene.analysis.hu.HungarianAnalyzer;
import org.apache.lucene.analysis.it.ItalianAnalyzer;
import org.apache.lucene.analysis.nl.DutchAnalyzer;
import org.apache.lucene.analysis.no.NorwegianAnalyzer;
import org.apache.lucene.analysis.pt.PortugueseAnalyzer;
import org.apache.lucene.analysis.ro.RomanianAnalyzer;
import org.apache.lucene.analysis.ru.RussianAnalyzer;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.sv.SwedishAnalyzer;
import org.apache.lucene.analysis.tr.TurkishAnalyzer;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.tartarus.snowball.SnowballStemmer;
import org.tartarus.snowball.ext.DanishStemmer;
import org.tartarus.snowball.ext.DutchStemmer;
import org.tartarus.snowball.ext.EnglishStemmer;
import org.tartarus.snowball.ext.FinnishStemmer;
import org.tartarus.snowball.ext.FrenchStemmer;
import org.tartarus.snowball.ext.GermanStemmer;
import org.tartarus.snowball.ext.HungarianStemmer;
import org.tartarus.snowball.ext.ItalianStemmer;
import org.tartarus.snowball.ext.NorwegianStemmer;
import org.tartarus.snowball.ext.PortugueseStemmer;
import org.tartarus.snowball.ext.RomanianStemmer;
import org.tartarus.snowball.ext.RussianStemmer;
import org.tartarus.snowball.ext.SpanishStemmer;
import org.tartarus.snowball.ext.SwedishStemmer;
import org.tartarus.snowball.ext.TurkishStemmer;

/** The languages of text search, each with its stemmer and the words that it leaves out. */
@SuppressWarnings("ImmutableEnumChecker") // Nothing changes the suppliers or their sets.
enum Language {
    NONE("none", null, () -> CharArraySet.EMPTY_SET),
    DANISH("da", DanishStemmer::new, DanishAnalyzer::getDefaultStopSet),
    DUTCH("nl", DutchStemmer::new, DutchAnalyzer::getDefaultStopSet),
    ENGLISH("en", EnglishStemmer::new, () -> English.STOP_WORDS),
    FINNISH("fi", FinnishStemmer::new, FinnishAnalyzer::getDefaultStopSet),
    FRENCH("fr", FrenchStemmer::new, FrenchAnalyzer::getDefaultStopSet),
    GERMAN("de", GermanStemmer::new, GermanAnalyzer::getDefaultStopSet),
    HUNGARIAN("hu", HungarianStemmer::new, HungarianAnalyzer::getDefaultStopSet),
    ITALIAN("it", ItalianStemmer::new, ItalianAnalyzer::getDefaultStopSet),
    NORWEGIAN("nb", NorwegianStemmer::new, NorwegianAnalyzer::getDefaultStopSet),
    PORTUGUESE("pt", PortugueseStemmer::new, PortugueseAnalyzer::getDefaultStopSet),
    ROMANIAN("ro", RomanianStemmer::new, RomanianAnalyzer::getDefaultStopSet),
    RUSSIAN("ru", RussianStemmer::new, RussianAnalyzer::getDefaultStopSet),
    SPANISH("es", SpanishStemmer::new, SpanishAnalyzer::getDefaultStopSet),
    SWEDISH("sv", SwedishStemmer::new, SwedishAnalyzer::getDefaultStopSet),
    TURKISH("tr", TurkishStemmer::new, TurkishAnalyzer::getDefaultStopSet);

    private final String code;
    private final @Nullable Supplier<SnowballStemmer> stemmers;
    private final Supplier<CharArraySet> stopWords;

    Language(String code, @Nullable Supplier<SnowballStemmer> stemmers, Supplier<CharArraySet> stopWords) {
        this.code = code;
        this.stemmers = stemmers;
        this.stopWords = stopWords;
    }

    /** Reads an English name or a two-letter code, in any case. */
    static Language parse(String name, Coded unknown) {
        for (Language language : values()) {
            if (language.name().equalsIgnoreCase(name) || language.code.equalsIgnoreCase(name)) {
                return language;
            }
        }
        throw unknown.error("Text search has no language '" + name + "': use one of "
                + List.of(values()).toString().toLowerCase(Locale.ROOT));
    }

    boolean isStopWord(String lowercase) {
        return stopWords.get().contains(lowercase);
    }

    /** A stemmer for one thread. */
    UnaryOperator<String> stemmer() {
        if (stemmers == null) {
            return UnaryOperator.identity();
        }
        SnowballStemmer stemmer = stemmers.get();
        return word -> {
            stemmer.setCurrent(word);
            stemmer.stem();
            return stemmer.getCurrent();
        };
    }

    /** Snowball's list, which MongoDB's follows. Lucene's analyzer for English has a much shorter one. */
    private static final class English {
        static final CharArraySet STOP_WORDS = load();

        private static CharArraySet load() {
            try (InputStream list = requireNonNull(SnowballFilter.class.getResourceAsStream("english_stop.txt"))) {
                return WordlistLoader.getSnowballWordSet(list);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
