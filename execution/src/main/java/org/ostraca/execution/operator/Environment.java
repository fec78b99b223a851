package org.ostraca.execution.operator;

import java.util.List;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.MergeSpec;
import org.ostraca.query.stage.Stage;

/** What a pipeline needs from the server around it. A null database is that of the command. Only a router has all of it. */
public interface Environment {

    /** For stages that reach nothing beyond their input. */
    Environment NONE = (from, stages, context, profile) -> {
        throw unavailable();
    };

    /** Runs stages on another collection. One that does not exist is empty. What that examines is added to the profile. */
    DocumentStream read(Foreign from, List<Stage> stages, QueryContext context, StageProfile profile);

    /** False if a search by this path is known to read the whole collection. */
    default boolean isIndexed(Foreign from, FieldPath path) {
        return true;
    }

    /** If the scan gives only a sample of its documents, about how many it has. Otherwise zero. */
    default long sampledFrom() {
        return 0;
    }

    /** Validates and answers a first stage that describes the server, such as {@code $collStats}. */
    default DocumentStream source(String stageName, BsonValue spec) {
        throw unavailable();
    }

    /** Replaces a collection's documents. The caller closes the stream. */
    default void out(Stage.Out stage, DocumentStream documents) {
        throw unavailable();
    }

    /** Writes documents into a collection. The caller closes the stream. */
    default void merge(MergeSpec spec, DocumentStream documents, QueryContext context) {
        throw unavailable();
    }

    private static OstracaException unavailable() {
        return ErrorCode.ILLEGAL_OPERATION.error("This stage can only run on a router");
    }
}
