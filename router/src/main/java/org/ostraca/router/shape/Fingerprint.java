package org.ostraca.router.shape;

import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;

/**
 * A number that stands for a command's {@link QueryShape} and hint, and is worked out from its bytes without decoding
 * them. Commands with the same one have the same shape. One shape may have several.
 */
final class Fingerprint {
    /** For a command that has none. */
    static final long NONE = 0;

    private static final long ODD = 0x9E3779B97F4A7C15L;

    private Fingerprint() {}

    /** A command has one if it has a filter, and all its statements have the same, or if it searches vectors. */
    static long of(String database, BsonDocument command) {
        String name = command.getFirstKey();
        String filter = QueryShape.filterField(name);
        if (!(command.get(name) instanceof BsonString collection) || (filter == null && !name.equals("aggregate"))) {
            return NONE;
        }
        long subject = text(text(name.hashCode(), database), collection.getValue());
        if (filter == null) {
            return ofVectorSearch(subject, command);
        }
        long first = NONE;
        for (BsonDocument search : QueryShape.searches(name, command)) {
            long next = ofSearch(subject, filter, search);
            if (first != NONE && next != first) {
                return NONE;
            }
            first = next;
        }
        return first;
    }

    /** Its shape would be made of every element of the vector. The stages after the search count byte for byte. */
    private static long ofVectorSearch(long subject, BsonDocument command) {
        if (!(command.get("pipeline") instanceof BsonArray stages)
                || stages.isEmpty()
                || !(stages.get(0) instanceof RawDocument first)
                || !(first.containsKey("$vectorSearch") || first.containsKey("$search"))) {
            return NONE;
        }
        long hash = mix(ofSearch(subject, "", command), outline(first));
        for (BsonValue stage : stages.subList(1, stages.size())) {
            hash = mix(hash, exactly(stage));
        }
        return hash;
    }

    private static long ofSearch(long subject, String filter, BsonDocument search) {
        long hash = subject;
        for (Map.Entry<String, BsonValue> field : search.entrySet()) {
            String name = field.getKey();
            BsonValue value = field.getValue();
            long part =
                    switch (name) {
                        case "limit", "skip" -> 1;
                        case "sort", "projection", "collation", "hint", "key", "min", "max" -> exactly(value);
                        default ->
                            name.equals(filter) && value instanceof BsonDocument conditions
                                    ? outline(RawDocument.of(conditions))
                                    : NONE;
                    };
            hash = part == NONE ? hash : mix(mix(hash, name.hashCode()), part);
        }
        return hash;
    }

    private static long exactly(BsonValue value) {
        if (value instanceof BsonDocument fields) {
            RawDocument raw = RawDocument.of(fields);
            return bytes(1, raw.array(), raw.offset(), raw.offset() + raw.byteLength());
        }
        return value instanceof BsonString string ? text(2, string.getValue()) : 3;
    }

    private static long outline(RawDocument filter) {
        return outline(filter, filter.offset(), false);
    }

    /** Of the names and types in the document or array that starts here. Like elements in a row count once. */
    private static long outline(RawDocument whole, int start, boolean array) {
        byte[] bytes = whole.array();
        long hash = 1;
        long last = 0;
        for (int element = start + Integer.BYTES; bytes[element] != 0; element = whole.endOf(element)) {
            int value = element + 1;
            while (bytes[value] != 0) {
                value++;
            }
            value++;
            BsonType type = BsonType.findByValue(bytes[element]);
            long own = array ? type.getValue() : bytes(0, bytes, element, value);
            if (type.isContainer()) {
                own = mix(own, outline(whole, value, type == BsonType.ARRAY));
            } else if (type == BsonType.STRING && bytes[value + Integer.BYTES] == '$') {
                own = bytes(own, bytes, value, whole.endOf(element));
            }
            hash = own == last ? hash : mix(hash, own);
            last = own;
        }
        return hash;
    }

    private static long bytes(long seed, byte[] bytes, int from, int to) {
        long hash = seed;
        for (int at = from; at < to; at++) {
            hash = mix(hash, bytes[at]);
        }
        return hash;
    }

    private static long text(long seed, String text) {
        long hash = mix(seed, text.length());
        for (int at = 0; at < text.length(); at++) {
            hash = mix(hash, text.charAt(at));
        }
        return hash;
    }

    private static long mix(long hash, long next) {
        return (Long.rotateLeft(hash, 29) + next + 1) * ODD;
    }
}
