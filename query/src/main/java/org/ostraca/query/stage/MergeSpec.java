package org.ostraca.query.stage;

import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;

/**
 * A validated {@code $merge}.
 *
 * @param database null for that of the command
 * @param on the fields that identify a document; empty for the default, which is {@code _id} and the shard key
 * @param let for a pipeline, the expressions of its variables over each new document; {@code new} is among them
 * @param pipeline the update, if {@code whenMatched} is {@code PIPELINE}
 */
public record MergeSpec(
        @Nullable String database,
        String collection,
        List<FieldPath> on,
        WhenMatched whenMatched,
        WhenNotMatched whenNotMatched,
        BsonDocument let,
        List<BsonDocument> pipeline) {
    /** What to do with a document that the target has already. */
    public enum WhenMatched {
        REPLACE,
        KEEP_EXISTING,
        MERGE,
        FAIL,
        PIPELINE
    }

    /** What to do with a document that the target lacks. */
    public enum WhenNotMatched {
        INSERT,
        DISCARD,
        FAIL
    }

    /** The evaluated variables that {@link #pipeline} needs for one new document. */
    public BsonDocument variablesFor(BsonDocument document, QueryContext context) {
        return Let.parse(let, context).valuesFor(document);
    }

    /** The equality filter on the {@code on} fields, or {@code _id} by default, that finds a document's match. */
    public BsonDocument filterFor(BsonDocument document) {
        BsonDocument filter = new BsonDocument();
        for (FieldPath path : on.isEmpty() ? List.of(FieldPath.of("_id")) : on) {
            BsonValue value = path.get(document);
            boolean throughArray = IntStream.rangeClosed(1, path.size())
                    .anyMatch(length -> path.slice(0, length).get(document) instanceof BsonArray);
            if (throughArray) {
                throw Problem.ON_ARRAY.error("The 'on' field '" + path + "' of $merge cannot be or lie in an array");
            }
            if (value == null || Values.isNullish(value)) {
                throw Problem.ON_NULLISH.error("The 'on' field '" + path + "' of $merge cannot be null or missing");
            }
            filter.put(path.toString(), new BsonDocument("$eq", value));
        }
        return filter;
    }

    private enum Problem implements Coded {
        ON_NULLISH(51132),
        ON_ARRAY(51185);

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
