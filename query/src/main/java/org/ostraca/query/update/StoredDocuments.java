package org.ostraca.query.update;

import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;

/** The rules that a document obeys before it is stored. */
public final class StoredDocuments {
    private static final String ID = "_id";
    private static final BsonTimestamp EMPTY_TIMESTAMP = new BsonTimestamp(0);

    private StoredDocuments() {}

    /**
     * The document with a valid {@code _id} as its first field, and the current time in place of each top-level
     * {@code Timestamp(0, 0)}. It is the same object if it needs no change.
     */
    public static RawDocument prepareInsert(RawDocument document, Supplier<BsonValue> newId, Env env) {
        RawDocument prepared = withValidId(document, newId);
        if (!prepared.hasFieldOfType(BsonType.TIMESTAMP)) {
            return prepared;
        }
        BsonDocument fields = prepared.unpack();
        return fillEmptyTimestamps(fields, env) ? RawDocument.of(fields) : prepared;
    }

    /** The document with a valid {@code _id} as its first field. */
    public static RawDocument withValidId(RawDocument document, Supplier<BsonValue> newId) {
        checkDepth(document);
        BsonValue id = document.get(ID);
        if (id != null) {
            checkId(id);
            if (document.getFirstKey().equals(ID)) {
                return document;
            }
        }
        BsonDocument reordered = new BsonDocument(ID, id == null ? newId.get() : id);
        reordered.putAll(document);
        return RawDocument.of(reordered);
    }

    private static void checkId(BsonValue id) {
        if (id.isArray() || id.isRegularExpression() || id instanceof BsonUndefined) {
            throw ErrorCode.INVALID_ID_FIELD.error("_id cannot be of type " + TypeNames.of(id));
        }
        checkNamesInId(id);
    }

    private static void checkNamesInId(BsonValue value) {
        if (value instanceof BsonArray array) {
            array.forEach(StoredDocuments::checkNamesInId);
        } else if (value instanceof BsonDocument document) {
            document.forEach((name, field) -> {
                if (FieldPath.isOperator(name)) {
                    throw ErrorCode.DOLLAR_PREFIXED_FIELD_NAME.error("A field in _id cannot start with '$': " + name);
                }
                checkNamesInId(field);
            });
        }
    }

    static void checkSameId(BsonDocument current, BsonDocument next, BiPredicate<BsonValue, @Nullable BsonValue> same) {
        BsonValue before = current.get(ID);
        BsonValue after = next.get(ID);
        if (before != null && !same.test(before, after)) {
            throw ErrorCode.IMMUTABLE_FIELD.error("An update cannot modify the immutable field '_id', here from "
                    + Values.show(before) + " to " + Values.show(after));
        }
    }

    public static void checkTopLevelName(String name) {
        if (FieldPath.isOperator(name)) {
            throw ErrorCode.DOLLAR_PREFIXED_FIELD_NAME.error(
                    "This update cannot write the top-level field '" + name + "': use a pipeline with $setField");
        }
    }

    public static void checkDepth(RawDocument document) {
        if (!Values.nestsWithin(document, BsonLimits.MAX_STORED_DEPTH)) {
            throw ErrorCode.OVERFLOW.error(
                    "A stored document has at most " + BsonLimits.MAX_STORED_DEPTH + " levels of nesting");
        }
    }

    /** Returns whether it changed a field. */
    static boolean fillEmptyTimestamps(BsonDocument fields, Env env) {
        boolean changed = false;
        for (Map.Entry<String, BsonValue> field : fields.entrySet()) {
            if (EMPTY_TIMESTAMP.equals(field.getValue()) && !field.getKey().equals(ID)) {
                field.setValue(env.newTimestamp());
                changed = true;
            }
        }
        return changed;
    }
}
