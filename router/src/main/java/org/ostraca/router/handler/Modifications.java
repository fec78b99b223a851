package org.ostraca.router.handler;

import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.routing.Operation;

/** Reads the statements of update, delete, findAndModify and bulkWrite into one form. */
final class Modifications {
    static final Field KEEP_EMPTY_TIMESTAMPS = Field.bool("bypassEmptyTsReplacement");

    private static final Field ARRAY_FILTERS = Field.documents("arrayFilters");
    private static final Fields SEARCH = Fields.of(Field.hint(), Field.document("collation"));
    private static final Fields CHANGE =
            SEARCH.and(ARRAY_FILTERS, Field.bool("multi"), Field.bool("upsert"), Field.document("sort"));

    private static final Fields UPDATE =
            CHANGE.and(Field.document("q").required(), change("u").required(), Field.document("c"));
    private static final Fields DELETE =
            SEARCH.and(Field.document("q").required(), Field.any("limit").required());

    static final Fields BULK_UPDATE = CHANGE.and(
            Field.count("update").required(),
            Field.document("filter").required(),
            change("updateMods").required(),
            Field.document("constants"));
    static final Fields BULK_DELETE = SEARCH.and(
            Field.count("delete").required(), Field.document("filter").required(), Field.bool("multi"));

    static final List<Field> FIND_AND_MODIFY = List.of(
            Field.document("query"),
            Field.document("sort"),
            Field.document("fields"),
            change("update"),
            ARRAY_FILTERS,
            Field.flag("remove"),
            Field.flag("new"),
            Field.flag("upsert"),
            Field.hint(),
            Field.document("collation"),
            Field.document("let"),
            Field.flag("bypassDocumentValidation"),
            KEEP_EMPTY_TIMESTAMPS);

    private static final Coded CONSTANTS_WITHOUT_PIPELINE = () -> 51198;

    private Modifications() {}

    private static Field change(String name) {
        return Field.any(name).notNull().where((path, value) -> {
            if (!value.isDocument() && !value.isArray()) {
                throw ErrorCode.FAILED_TO_PARSE.error("'" + path + "' must be a document or a pipeline");
            }
        });
    }

    /** Checks the statement's fields now, and the rest when the statement's turn comes. */
    static Supplier<Statement.Modification> update(BsonDocument statement, Arguments command, Operation operation) {
        Arguments arguments = UPDATE.check("update.updates", statement);
        return () -> update(
                arguments,
                arguments.documentOrEmpty("q"),
                arguments.required("u"),
                arguments.document("c"),
                command,
                operation);
    }

    static Statement.Modification bulkUpdate(Arguments arguments, Arguments command, Operation operation) {
        return update(
                arguments,
                arguments.documentOrEmpty("filter"),
                arguments.required("updateMods"),
                arguments.document("constants"),
                command,
                operation);
    }

    private static Statement.Modification update(
            Arguments arguments,
            BsonDocument filter,
            BsonValue change,
            @Nullable BsonDocument constants,
            Arguments command,
            Operation operation) {
        if (constants != null && !change.isArray()) {
            throw CONSTANTS_WITHOUT_PIPELINE.error("Only a pipeline update can use constants");
        }
        Operation own = constants == null ? operation : operation.withVariables(constants);
        return new Statement.Modification(
                filter,
                change,
                arguments.documents("arrayFilters"),
                arguments.nonEmpty("sort"),
                ReadCommands.hint(arguments),
                arguments.flag("multi"),
                arguments.flag("upsert"),
                Statement.Image.NONE,
                null,
                null,
                command.flag(KEEP_EMPTY_TIMESTAMPS.name()),
                own.withCollation(arguments.nonEmpty("collation")).evaluation());
    }

    static Statement.Modification delete(BsonDocument statement, Operation operation) {
        Arguments arguments = DELETE.check("delete.deletes", statement);
        double limit = arguments.required("limit") instanceof BsonNumber number ? number.doubleValue() : Double.NaN;
        if (limit != 0 && limit != 1) {
            throw ErrorCode.FAILED_TO_PARSE.error("A delete's limit is 1 for one document, or 0 for all that match");
        }
        return delete(arguments, arguments.documentOrEmpty("q"), limit == 0, operation);
    }

    static Statement.Modification bulkDelete(Arguments arguments, Operation operation) {
        return delete(arguments, arguments.documentOrEmpty("filter"), arguments.flag("multi"), operation);
    }

    private static Statement.Modification delete(
            Arguments arguments, BsonDocument filter, boolean multi, Operation operation) {
        return Statement.Modification.delete(
                filter,
                ReadCommands.hint(arguments),
                multi,
                operation.withCollation(arguments.nonEmpty("collation")).evaluation());
    }

    static Statement.Modification findAndModify(Arguments arguments, Operation operation) {
        if (arguments.flag("remove") == arguments.has("update")) {
            throw ErrorCode.FAILED_TO_PARSE.error("findAndModify takes either an update or remove: true");
        }
        if (arguments.flag("remove")
                && (arguments.flag("upsert") || arguments.flag("new") || arguments.has("arrayFilters"))) {
            throw ErrorCode.FAILED_TO_PARSE.error("remove: true cannot go with upsert, new or arrayFilters");
        }
        return new Statement.Modification(
                arguments.documentOrEmpty("query"),
                arguments.value("update"),
                arguments.documents("arrayFilters"),
                arguments.nonEmpty("sort"),
                ReadCommands.hint(arguments),
                false,
                arguments.flag("upsert"),
                arguments.flag("new") ? Statement.Image.AFTER : Statement.Image.BEFORE,
                arguments.nonEmpty("fields"),
                null,
                arguments.flag(KEEP_EMPTY_TIMESTAMPS.name()),
                operation.evaluation());
    }
}
