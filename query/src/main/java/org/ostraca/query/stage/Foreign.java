package org.ostraca.query.stage;

import java.util.Collection;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** The collection that a stage reads besides its input. A null database is that of the command. */
public record Foreign(@Nullable String database, String collection) {
    /** The collection of the pipeline itself. */
    public static final Foreign OWN = new Foreign(null, "");

    /** Reads a name, or one of the few {@code {db, coll}} pairs that may be read across databases. */
    static Foreign parse(BsonValue spec, String what) {
        if (spec instanceof BsonDocument pair) {
            Arguments arguments = Arguments.of(what, pair, ErrorCode.FAILED_TO_PARSE, List.of("db", "coll"));
            arguments
                    .fields()
                    .forEach((name, part) -> Operands.string(part, ErrorCode.TYPE_MISMATCH, arguments.describe(name)));
            if (arguments.get("db") instanceof BsonString database
                    && database.getValue().equals("config")
                    && arguments.get("coll") instanceof BsonString collection) {
                return new Foreign(database.getValue(), collection.getValue());
            }
            throw ErrorCode.FAILED_TO_PARSE.error(what + " names a collection of the same database, as a string");
        }
        return new Foreign(null, checkName(Operands.string(spec, ErrorCode.FAILED_TO_PARSE, what)));
    }

    static String checkName(String collection) {
        if (collection.isEmpty() || collection.startsWith(".") || collection.indexOf(0) >= 0) {
            throw ErrorCode.INVALID_NAMESPACE.error("'" + collection + "' is not a collection name");
        }
        return collection;
    }

    /** Checks that stages start with {@code $documents} exactly if there is no collection for them to read. */
    static void checkSource(@Nullable Foreign from, List<BsonDocument> stages, String stage) {
        boolean ownDocuments = !stages.isEmpty() && stages.get(0).containsKey("$documents");
        if (from != null && ownDocuments) {
            throw ErrorCode.INVALID_NAMESPACE.error(
                    stage + " takes no collection when its pipeline starts with $documents");
        }
        if (from == null && !ownDocuments) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    stage + " needs a collection, or a pipeline that starts with $documents");
        }
    }

    /** A filter for documents whose field equals one of the values. A regular expression is a value like any other. */
    public static BsonDocument equalToAny(FieldPath path, Collection<BsonValue> values) {
        BsonArray plain = new BsonArray();
        BsonArray choices = new BsonArray();
        for (BsonValue value : values) {
            if (value.isRegularExpression() || value.isDocument()) {
                choices.add(new BsonDocument(path.toString(), new BsonDocument("$eq", value)));
            } else {
                plain.add(value);
            }
        }
        BsonDocument in = new BsonDocument(path.toString(), new BsonDocument("$in", plain));
        if (choices.isEmpty()) {
            return in;
        }
        choices.add(in);
        return new BsonDocument("$or", choices);
    }
}
