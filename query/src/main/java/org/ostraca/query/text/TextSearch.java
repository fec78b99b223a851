package org.ostraca.query.text;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** A parsed {@code $text}: any of its terms, all of its phrases, and nothing that it negates. */
public final class TextSearch {
    private final @Nullable TextFields fields;
    private final Analysis analysis;
    private final SearchString search;
    private final Set<String> indexTerms;
    private final Set<String> wanted;
    private final Set<String> unwanted;

    /** The filter, the sort and the projection each ask for the score of one document. */
    private @Nullable Scored latest;

    private record Scored(WeakReference<RawDocument> document, OptionalDouble score) {}

    /** Without the fields of a text index, the search can be checked but not run. */
    public TextSearch(BsonValue spec, @Nullable TextFields fields) {
        this.fields = fields;
        Arguments arguments = Arguments.of(
                "$text",
                spec,
                ErrorCode.BAD_VALUE,
                ErrorCode.BAD_VALUE,
                "$search",
                "$language",
                "$caseSensitive",
                "$diacriticSensitive");
        search = SearchString.parse(Operands.string(
                arguments.require("$search", ErrorCode.NO_SUCH_KEY),
                ErrorCode.TYPE_MISMATCH,
                arguments.describe("$search")));
        String named = Operands.string(
                arguments.fields().get("$language", new BsonString("")),
                ErrorCode.TYPE_MISMATCH,
                arguments.describe("$language"));
        Language usual = fields == null ? Language.NONE : fields.language();
        Language language = named.isEmpty() ? usual : Language.parse(named, ErrorCode.BAD_VALUE);
        boolean ascii = fields != null && fields.isAscii();
        analysis = new Analysis(
                language, ascii, flag(arguments, "$caseSensitive"), flag(arguments, "$diacriticSensitive"));
        indexTerms = new TreeSet<>(Analysis.ofIndex(language, ascii).terms(search.wanted()));
        wanted = Set.copyOf(analysis.terms(search.wanted()));
        unwanted = Set.copyOf(analysis.terms(search.unwanted()));
    }

    private static boolean flag(Arguments arguments, String name) {
        return Operands.bool(
                arguments.fields().get(name, BsonBoolean.FALSE), ErrorCode.TYPE_MISMATCH, arguments.describe(name));
    }

    /** Every match is in the index under one of these. */
    public Set<String> indexTerms() {
        return indexTerms;
    }

    /** The collection's text index reads these. Throws if it has none. */
    public TextFields fields() {
        if (fields == null) {
            throw ErrorCode.INDEX_NOT_FOUND.error("text index required for $text query, such as {title: 'text'}");
        }
        return fields;
    }

    public boolean matches(BsonDocument document) {
        return score(document).isPresent();
    }

    /** Spares the analysis of a document whose score the index has told, unless that does not settle the match. */
    public void assume(RawDocument document, double score) {
        if (!analysis.keepsCase()
                && !analysis.keepsDiacritics()
                && unwanted.isEmpty()
                && search.phrases().isEmpty()
                && search.unwantedPhrases().isEmpty()) {
            latest = new Scored(new WeakReference<>(document), OptionalDouble.of(score));
        }
    }

    /** Empty if the document does not match. */
    @SuppressWarnings("ReferenceEquality") // Comparing the contents would cost what this saves.
    public OptionalDouble score(BsonDocument document) {
        if (!(document instanceof RawDocument raw)) {
            return analyze(document);
        }
        Scored known = latest;
        if (known == null || known.document.get() != raw) {
            known = new Scored(new WeakReference<>(raw), analyze(raw));
            latest = known;
        }
        return known.score;
    }

    private OptionalDouble analyze(BsonDocument document) {
        List<TextFields.Passage> passages = fields().passages(document);
        Map<String, Double> scores = fields().scores(passages);
        Set<String> terms = analysis.keepsCase() || analysis.keepsDiacritics()
                ? passages.stream()
                        .flatMap(passage -> analysis.in(passage.language()).terms(passage.text()).stream())
                        .collect(Collectors.toSet())
                : scores.keySet();
        double score = 0;
        for (String term : indexTerms) {
            score += scores.getOrDefault(term, 0.0);
        }
        boolean matches = score > 0
                && wanted.stream().anyMatch(terms::contains)
                && unwanted.stream().noneMatch(terms::contains)
                && search.phrases().stream().allMatch(phrase -> occurs(phrase, passages))
                && search.unwantedPhrases().stream().noneMatch(phrase -> occurs(phrase, passages));
        return matches ? OptionalDouble.of(score) : OptionalDouble.empty();
    }

    private boolean occurs(String phrase, List<TextFields.Passage> passages) {
        return passages.stream().anyMatch(passage -> {
            Analysis own = analysis.in(passage.language());
            return own.fold(passage.text()).contains(own.fold(phrase));
        });
    }
}
