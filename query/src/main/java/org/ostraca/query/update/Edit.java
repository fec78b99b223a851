package org.ostraca.query.update;

import java.util.Collections;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.value.Collation;
import org.ostraca.query.value.FieldPath;
import org.ostraca.query.value.TypeNames;
import org.ostraca.query.value.Values;
import org.ostraca.wire.bson.RawDocument;
import org.ostraca.wire.error.ErrorCode;

/** One operator at one path. Edits apply in the order of their paths, which is the order of the fields they add. */
record Edit(List<String> path, Modifier modifier, Kind kind) implements Comparable<Edit> {
    private static final int MAX_PADDING = 1_500_000;

    /** When an edit runs, and what it does about a path that leads into a value without fields. */
    enum Kind {
        ALWAYS,
        ON_INSERT,
        WHERE_POSSIBLE
    }

    /** What an operator makes of a value. Null is a missing value, in and out. */
    interface Modifier {
        @Nullable
        BsonValue apply(@Nullable BsonValue current);

        /** Whether MongoDB counts this as a modification even if the value stays the same. */
        default boolean rewrites(@Nullable BsonValue current) {
            return false;
        }
    }

    /** Changes a document, and the arrays in it, in place. Raw documents on the way are replaced by copies. */
    void applyTo(BsonDocument document) {
        edit(document, 0);
    }

    private @Nullable BsonValue edit(@Nullable BsonValue value, int depth) {
        if (depth == path.size()) {
            return modifier.apply(value);
        }
        String name = path.get(depth);
        if (value == null) {
            BsonValue created = edit(null, depth + 1);
            return created == null ? null : new BsonDocument(name, created);
        }
        if (value instanceof BsonDocument document) {
            return editField(document instanceof RawDocument raw ? raw.unpack() : document, name, depth);
        }
        if (value instanceof BsonArray array && FieldPath.isDigits(name)) {
            return editElement(array, position(name), depth);
        }
        if (kind == Kind.WHERE_POSSIBLE) {
            return value;
        }
        throw ErrorCode.PATH_NOT_VIABLE.error("Cannot update '" + this + "': a value of type " + TypeNames.of(value)
                + " has no field '" + name + "'");
    }

    private BsonDocument editField(BsonDocument document, String name, int depth) {
        BsonValue result = edit(document.get(name), depth + 1);
        if (result == null) {
            document.remove(name);
        } else {

            document.put(name, result);
        }
        return document;
    }

    private BsonArray editElement(BsonArray array, int position, int depth) {
        BsonValue result = edit(position < array.size() ? array.get(position) : null, depth + 1);
        if (position < array.size()) {
            array.set(position, Values.orNull(result));
        } else if (result != null) {
            if (position - array.size() > MAX_PADDING) {
                throw ErrorCode.CANNOT_BACKFILL_ARRAY.error(
                        "Updating '" + this + "' would pad the array with more than " + MAX_PADDING + " nulls");
            }
            array.addAll(Collections.nCopies(position - array.size(), BsonNull.VALUE));
            array.add(result);
        }
        return array;
    }

    boolean rewrites(BsonDocument document) {
        BsonValue value = document;
        for (String name : path) {
            value = OperatorUpdate.child(value, name);
        }
        return modifier.rewrites(value);
    }

    static int position(String digits) {
        return (int) Double.parseDouble(digits);
    }

    Edit at(List<String> concretePath) {
        return new Edit(concretePath, modifier, kind);
    }

    /** Numbers come in numeric order, and before other names. */
    @Override
    public int compareTo(Edit other) {
        for (int i = 0; i < Math.min(path.size(), other.path.size()); i++) {
            int order = compareNames(path.get(i), other.path.get(i));
            if (order != 0) {
                return order;
            }
        }
        return Integer.compare(path.size(), other.path.size());
    }

    private static int compareNames(String left, String right) {
        int order = Integer.compare(numericLength(left), numericLength(right));
        return order != 0 ? order : Collation.SIMPLE.compare(left, right);
    }

    private static int numericLength(String name) {
        return FieldPath.isDigits(name) ? name.length() : Integer.MAX_VALUE;
    }

    @Override
    public String toString() {
        return String.join(".", path);
    }
}
