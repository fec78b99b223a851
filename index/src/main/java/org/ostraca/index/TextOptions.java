package org.ostraca.index;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.text.TextFields;

/**
 * The options of text indexes. Whatever fields the client marks as text, the key pattern has the two fields {@code _fts} and
 * {@code _ftsx} in their place, for a term and its score, and the weights name the fields.
 */
final class TextOptions {
    static final String TERM = "_fts";
    private static final String SCORE = "_ftsx";
    static final List<String> OPTIONS = List.of("weights", "default_language", "language_override");
    private static final BsonString TEXT = new BsonString("text");
    private static final BsonInt32 ONE = new BsonInt32(1);
    private static final int MAX_WEIGHT = 99_999;
    private static final int VERSION = 3;
    private static final int ASCII_VERSION = 2;

    private TextOptions() {}

    /** Gives the options of a text index their stored form. */
    static void complete(BsonDocument options) {
        BsonDocument given = options.getDocument("key");
        if (!given.containsValue(TEXT)) {
            if (options.containsKey("weights")) {
                throw invalid("Only a text index has weights");
            }
            return;
        }
        Map<String, BsonValue> weights = new TreeMap<>();
        options.put("key", pattern(given, weights));
        BsonValue named = options.get("weights", new BsonDocument());
        if (named instanceof BsonDocument byPath) {
            weights.putAll(byPath);
        } else if (named.equals(new BsonString(TextFields.ALL))) {
            weights.put(TextFields.ALL, ONE);
        } else {
            throw invalid("The weights of a text index are a document, such as {title: 10}");
        }
        if (weights.isEmpty()) {
            throw invalid("A text index needs a field to read");
        }
        BsonDocument checked = new BsonDocument();
        weights.forEach((path, weight) -> checked.put(path, weight(path, weight)));
        options.put("weights", checked);
        options.putIfAbsent("default_language", new BsonString("english"));
        options.putIfAbsent("language_override", new BsonString("language"));
        if (!options.getString("language_override").getValue().matches("[^$.][^.]*")) {
            throw invalid("language_override is the name of a field, without dots or a leading '$'");
        }
        double version = Numbers.toDouble(options.get("textIndexVersion", new BsonInt32(VERSION)));
        if (version != VERSION && version != ASCII_VERSION) {
            throw invalid("textIndexVersion is 2 or 3: leave the option out");
        }
        options.put("textIndexVersion", new BsonInt32((int) version));
    }

    private static BsonDocument pattern(BsonDocument given, Map<String, BsonValue> weights) {
        boolean stored = TEXT.equals(given.get(TERM));
        BsonDocument pattern = new BsonDocument();
        boolean past = false;
        for (Map.Entry<String, BsonValue> field : given.entrySet()) {
            String name = field.getKey();
            if (!stored && (name.equals(TERM) || name.equals(SCORE))) {
                throw invalid("A text index keeps the names " + TERM + " and " + SCORE + " for itself");
            }
            if (field.getValue().equals(TEXT)) {
                if (past) {
                    throw invalid("The text fields of an index must stand together");
                }
                pattern.append(TERM, TEXT).append(SCORE, ONE);
                if (!name.equals(TERM)) {
                    weights.put(name, ONE);
                }
            } else if (!name.equals(SCORE)) {
                past = pattern.containsKey(TERM);
                pattern.put(name, field.getValue());
            }
        }
        return pattern;
    }

    private static BsonValue weight(String path, BsonValue weight) {
        if (!path.equals(TextFields.ALL)
                && FieldPath.of(path).parts().stream().anyMatch(part -> part.isEmpty() || part.startsWith("$"))) {
            throw invalid("Cannot index the text of '" + path + "': a field name is empty or starts with '$'");
        }
        if (!Numbers.isNumber(weight) || Numbers.truncate(weight) < 1 || Numbers.truncate(weight) > MAX_WEIGHT) {
            throw invalid("The weight of '" + path + "' is a number from 1 to " + MAX_WEIGHT);
        }
        return Numbers.narrowest(Numbers.truncate(weight));
    }

    private static OstracaException invalid(String message) {
        return ErrorCode.CANNOT_CREATE_INDEX.error(message);
    }
}
