package org.ostraca.query.projection;

import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.expression.Term;

/** What a projection says about one field. */
sealed interface Rule permits Rule.Named, Rule.Computed, Rule.Slice, Level {
    Rule NAMED = new Named();

    /** Kept by an inclusion, dropped by an exclusion. */
    record Named() implements Rule {}

    /** Set from the whole input document, or removed if that gives nothing. */
    record Computed(Function<BsonDocument, @Nullable BsonValue> value, Term term) implements Rule {
        Computed(Expression expression) {
            this(expression::evaluate, expression.term());
        }
    }

    /** Kept, but an array only in part. A negative skip counts from the end. */
    record Slice(long skip, long limit) implements Rule {
        BsonValue apply(BsonValue value) {
            if (!(value instanceof BsonArray array)) {
                return value;
            }
            long from = skip < 0 ? Math.max(0, array.size() + skip) : Math.min(skip, array.size());
            return new BsonArray(array.subList((int) from, (int) Math.min(array.size(), from + limit)));
        }
    }
}
