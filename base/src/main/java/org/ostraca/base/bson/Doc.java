package org.ostraca.base.bson;

import java.util.Collection;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Builds a document from Java values, in the order given. */
public final class Doc {
    private final BsonDocument document = new BsonDocument();

    private Doc() {}

    public static Doc doc() {
        return new Doc();
    }

    /** A count as MongoDB reports one: an int where it fits. */
    public static BsonNumber count(long value) {
        return value == (int) value ? new BsonInt32((int) value) : new BsonInt64(value);
    }

    public static BsonArray strings(Collection<String> values) {
        return new BsonArray(values.stream().map(BsonString::new).toList());
    }

    /** Adds the field unless the value is missing. */
    public Doc add(String name, @Nullable BsonValue value) {
        if (value != null) {
            document.put(name, value);
        }
        return this;
    }

    public Doc add(String name, Doc value) {
        return add(name, value.document);
    }

    public Doc add(String name, String value) {
        return add(name, new BsonString(value));
    }

    public Doc add(String name, int value) {
        return add(name, new BsonInt32(value));
    }

    public Doc add(String name, long value) {
        return add(name, new BsonInt64(value));
    }

    public Doc add(String name, double value) {
        return add(name, new BsonDouble(value));
    }

    public Doc add(String name, boolean value) {
        return add(name, BsonBoolean.valueOf(value));
    }

    public Doc addCount(String name, long value) {
        return add(name, count(value));
    }

    public Doc addArray(String name, List<? extends BsonValue> values) {
        return add(name, new BsonArray(values));
    }

    public Doc addAll(BsonDocument fields) {
        document.putAll(fields);
        return this;
    }

    public BsonDocument build() {
        return document;
    }
}
