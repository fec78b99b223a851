package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Ddl;

/** Gives a collection's definition another trigger or procedure, or takes one away. */
record RoutinePlanner(CatalogLeader catalogLeader, NewCollections newCollections) {
    /** Each change sends all of them to every shard of the collection. */
    private static final int MAX_BYTES = 1024 * 1024;

    CollectionDefinition plan(Ddl.ChangeRoutine change) {
        boolean procedure = change.namespace().holdsProcedures();
        String subject = procedure
                ? "procedure '" + change.name() + "' in " + change.namespace().database()
                : "trigger '" + change.name() + "' on " + change.namespace();
        CollectionDefinition holder = procedure ? procedures(change.namespace()) : triggered(change.namespace());
        List<Routine> routines = new ArrayList<>(holder.routines());
        boolean existed = routines.removeIf(routine -> routine.name().equals(change.name()));
        Routine added = change.routine();
        if (added == null && !existed) {
            throw ErrorCode.NO_SUCH_KEY.error("There is no " + subject);
        }
        if (added != null) {
            if (existed && !change.replace()) {
                throw ErrorCode.NAMESPACE_EXISTS.error(
                        "There is a " + subject + " already: replace: true redefines it");
            }
            routines.add(added);
            routines.sort(Comparator.comparing(Routine::name));
        }
        if (routines.stream()
                        .mapToLong(routine -> Records.toBytes(routine).length)
                        .sum()
                > MAX_BYTES) {
            throw ErrorCode.BAD_VALUE.error(
                    "A database's procedures, or a collection's triggers, take at most 1 MB together");
        }
        return holder.withRoutines(catalogLeader.nextNumber(), routines);
    }

    private CollectionDefinition procedures(Namespace namespace) {
        CollectionDefinition existing = catalogLeader.catalog.collection(namespace);
        return existing != null
                ? existing
                : newCollections.placed(
                        namespace, new ShardKey(List.of("_id"), false, false, List.of()), RawDocument.EMPTY);
    }

    private CollectionDefinition triggered(Namespace namespace) {
        namespace.checkWritable();
        CollectionDefinition existing = catalogLeader.catalog.collection(namespace);
        if (existing == null) {
            throw namespace.notFound();
        }
        if (existing.writable().identified("triggers").kind().keepsInsertionOrder()) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "A trigger runs in a transaction, which cannot write to a capped collection");
        }
        return existing;
    }
}
