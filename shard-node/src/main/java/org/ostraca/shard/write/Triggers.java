package org.ostraca.shard.write;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.query.update.StoredDocuments;
import org.ostraca.shard.layout.LocalCollection;

/** The triggers of one write to one document. Null is no document, before an insert or after a delete. */
record Triggers(List<Routine> routines, LogicalShard shard) {

    static boolean mayFire(WriteRequest.Write request, LocalCollection collection, Statement statement) {
        List<Routine> triggers = collection.definition().routines();
        if (triggers.isEmpty() || !request.author().firesTriggers()) {
            return false;
        }
        List<String> operations = !(statement instanceof Statement.Modify modify)
                ? List.of(Routine.INSERT)
                : modify.modification().update() == null
                        ? List.of(Routine.DELETE)
                        : modify.modification().upsert()
                                ? List.of(Routine.UPDATE, Routine.INSERT)
                                : List.of(Routine.UPDATE);
        return triggers.stream().anyMatch(trigger -> operations.stream().anyMatch(trigger.on()::contains));
    }

    /** Returns the document to store. Each trigger is given that of the one before. */
    @Nullable
    RawDocument before(@Nullable RawDocument previous, @Nullable RawDocument planned) {
        RawDocument document = planned;
        for (Routine trigger : due(Routine.BEFORE, previous, planned)) {
            BsonValue returned = fire(trigger, previous, document);
            document = document == null ? null : checked(trigger, document, returned);
        }
        return document;
    }

    void after(@Nullable RawDocument previous, @Nullable RawDocument stored) {
        due(Routine.AFTER, previous, stored).forEach(trigger -> fire(trigger, previous, stored));
    }

    private List<Routine> due(String when, @Nullable RawDocument previous, @Nullable RawDocument document) {
        return routines.stream()
                .filter(trigger -> when.equals(trigger.when()) && trigger.on().contains(operation(previous, document)))
                .toList();
    }

    private static String operation(@Nullable RawDocument previous, @Nullable RawDocument document) {
        return previous == null ? Routine.INSERT : document == null ? Routine.DELETE : Routine.UPDATE;
    }

    private BsonValue fire(Routine trigger, @Nullable RawDocument previous, @Nullable RawDocument document) {
        BsonDocument event = Doc.doc()
                .add("operation", operation(previous, document))
                .add("document", Values.orNull(document))
                .add("previous", Values.orNull(previous))
                .build();
        return shard.call(trigger, List.of(event), WriteRequest.Author.TRIGGER, (action, resource) -> {
            if (Routine.BEFORE.equals(trigger.when()) && !action.equals("find")) {
                throw ErrorCode.JS_INTERPRETER_FAILURE.error("Only an 'after' trigger can write");
            }
            return true;
        });
    }

    private RawDocument checked(Routine trigger, RawDocument given, BsonValue returned) {
        if (!(returned instanceof BsonDocument fields)) {
            throw ErrorCode.JS_INTERPRETER_FAILURE.error("Trigger '" + trigger.name()
                    + "' must return the document to store, not a value of type " + TypeNames.of(returned));
        }
        BsonValue id = LocalCollection.idOf(given);
        RawDocument document = StoredDocuments.withValidId(RawDocument.of(fields), () -> id);
        Placement placement = shard.anchor().placement();
        if (!id.equals(document.get("_id")) || !placement.tokenOf(document).equals(placement.tokenOf(given))) {
            throw ErrorCode.IMMUTABLE_FIELD.error(
                    "Trigger '" + trigger.name() + "' cannot change the _id or the shard key");
        }
        return document;
    }
}
