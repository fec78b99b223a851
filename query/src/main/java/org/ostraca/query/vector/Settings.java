package org.ostraca.query.vector;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** The options of a vector index or a search. Whatever is wrong with one is a {@code BadValue}. */
public record Settings(Arguments arguments) {
    public static Settings of(String owner, @Nullable BsonValue spec, String... allowed) {
        Arguments arguments = Arguments.of(owner, spec, ErrorCode.BAD_VALUE, ErrorCode.BAD_VALUE, allowed);
        arguments.fields().values().removeIf(Values::isNullish);
        return new Settings(arguments);
    }

    public boolean has(String name) {
        return arguments.has(name);
    }

    public BsonValue value(String name) {
        return arguments.require(name, ErrorCode.BAD_VALUE);
    }

    public String string(String name) {
        return Operands.string(value(name), ErrorCode.BAD_VALUE, arguments.describe(name));
    }

    public boolean flag(String name) {
        return has(name) && Operands.bool(value(name), ErrorCode.BAD_VALUE, arguments.describe(name));
    }

    /** Empty if it is absent. */
    public BsonDocument document(String name) {
        return has(name)
                ? Operands.document(value(name), ErrorCode.BAD_VALUE, arguments.describe(name))
                : RawDocument.EMPTY;
    }

    public int integer(String name, int least, int most) {
        BsonValue value = value(name);
        if (!Numbers.isInt(value) || Numbers.truncate(value) < least || Numbers.truncate(value) > most) {
            throw mismatch(name, "a whole number from " + least + " to " + most);
        }
        return (int) Numbers.truncate(value);
    }

    public int integer(String name, int least, int most, int absent) {
        return has(name) ? integer(name, least, most) : absent;
    }

    public String choice(String name, String... choices) {
        String chosen = string(name);
        if (!List.of(choices).contains(chosen)) {
            throw mismatch(name, "one of " + List.of(choices));
        }
        return chosen;
    }

    /** By the names that a dialect has for the three. */
    public Similarity similarity(String cosine, String dotProduct, String euclidean) {
        String chosen = choice("similarity", cosine, dotProduct, euclidean);
        return chosen.equals(cosine)
                ? Similarity.COSINE
                : chosen.equals(dotProduct) ? Similarity.DOT_PRODUCT : Similarity.EUCLIDEAN;
    }

    public OstracaException mismatch(String name, String wanted) {
        return Operands.mismatch(ErrorCode.BAD_VALUE, arguments.describe(name), wanted, arguments.get(name));
    }
}
