package org.ostraca.query.text;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.value.Operands;
import org.ostraca.query.value.PathSet;

/** The strings of a document that a text index reads, and what each term in them is worth. */
public final class TextFields {
    /** In the weights, every string of the document. */
    public static final String ALL = "$**";

    private static final double WHOLE_STRING_BONUS = 1.1;

    private final NavigableMap<String, Double> weights = new TreeMap<>();
    private final boolean all;
    private final Language language;
    private final String languageField;
    private final boolean ascii;

    record Passage(String text, Language language, double weight) {}

    /** Reads the options of an index, once they are complete. */
    public TextFields(BsonDocument options) {
        options.getDocument("weights").forEach((path, weight) -> weights.put(path, Numbers.toDouble(weight)));
        all = weights.containsKey(ALL);
        language = Language.parse(options.getString("default_language").getValue(), ErrorCode.CANNOT_CREATE_INDEX);
        languageField = options.getString("language_override").getValue();
        ascii = new BsonInt32(2).equals(options.get("textIndexVersion"));
    }

    /** The top-level fields that a document's terms depend on. */
    public PathSet reads() {
        // A name with a dot in it matches a weight's path too.
        return all || languageField.contains(".") || weights.keySet().stream().anyMatch(path -> path.contains("."))
                ? PathSet.ALL
                : PathSet.of(Stream.concat(weights.keySet().stream(), Stream.of(languageField))
                        .map(FieldPath::of)
                        .toList());
    }

    Language language() {
        return language;
    }

    boolean isAscii() {
        return ascii;
    }

    /** The score of each term. A repeat adds half as much as the one before, and a term counts more in a short string. */
    public Map<String, Double> scores(BsonDocument document) {
        return scores(passages(document));
    }

    Map<String, Double> scores(List<Passage> passages) {
        Map<String, Double> scores = new HashMap<>();
        for (Passage passage : passages) {
            List<String> terms = Analysis.ofIndex(passage.language, ascii).terms(passage.text);
            Map<String, Integer> counts = new HashMap<>();
            terms.forEach(term -> counts.merge(term, 1, Integer::sum));
            counts.forEach((term, count) -> {
                double frequency = 2 - Math.scalb(1.0, 1 - count);
                double share = 0.5 * count / terms.size() + 0.5;
                double bonus = equalInAscii(passage.text, term) ? WHOLE_STRING_BONUS : 1;
                scores.merge(term, passage.weight * frequency * share * bonus, Double::sum);
            });
        }
        return scores;
    }

    /** Whether the text is the term, but for the case of its ASCII letters. */
    private static boolean equalInAscii(String text, String term) {
        return text.equalsIgnoreCase(term)
                && IntStream.range(0, text.length())
                        .allMatch(i -> text.charAt(i) <= 'z' || text.charAt(i) == term.charAt(i));
    }

    List<Passage> passages(BsonDocument document) {
        List<Passage> passages = new ArrayList<>();
        visitFields(document, "", language, passages);
        return passages;
    }

    private void visitFields(BsonDocument document, String prefix, Language inherited, List<Passage> passages) {
        BsonValue named = document.get(languageField);
        Language own = named == null
                ? inherited
                : Language.parse(
                        Operands.string(
                                named,
                                Problem.LANGUAGE_NOT_STRING,
                                "With a text index, the field '" + languageField + "'"),
                        Problem.UNKNOWN_LANGUAGE);
        document.forEach((name, value) -> {
            if (!all || !name.equals(languageField)) {
                visit(value, prefix + name, own, passages);
            }
        });
    }

    private void visit(BsonValue value, String path, Language spoken, List<Passage> passages) {
        if (value instanceof BsonString text && (all || weights.containsKey(path))) {
            passages.add(new Passage(text.getValue(), spoken, weights.getOrDefault(path, 1.0)));
        } else if (value instanceof BsonDocument document && (all || hasFieldsBelow(path))) {
            visitFields(document, path + ".", spoken, passages);
        } else if (value instanceof BsonArray array) {
            array.stream()
                    .filter(element -> all || !element.isArray())
                    .forEach(element -> visit(element, path, spoken, passages));
        }
    }

    private boolean hasFieldsBelow(String path) {
        String next = weights.ceilingKey(path + ".");
        return next != null && next.startsWith(path + ".");
    }

    private enum Problem implements Coded {
        LANGUAGE_NOT_STRING(17261),
        UNKNOWN_LANGUAGE(17262);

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
