package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Provisional;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.index.IndexSpec;

/** Plans the making, confirming and undoing of {@link Provisional} collections. */
record ProvisionalPlanner(CatalogLeader catalogLeader, DdlPlanner planner, IndexPlanner indexes) {
    Transition create(Ddl.InTransaction request) {
        CollectionDefinition existing = catalogLeader.catalog.collection(request.namespace());
        Provisional mark = new Provisional(request.namespace(), request.transaction(), null);
        Provisional held = catalogLeader.catalog.provisional(request.namespace());
        if (held != null && !held.equals(mark)) {
            throw ErrorCode.WRITE_CONFLICT.error(
                    "Another transaction is creating " + request.namespace() + ": run this one again");
        }
        if (existing == null) {
            return marked(planner.plan(request.creation()), mark);
        }
        if (!(request.creation() instanceof Ddl.CreateIndexes create)
                || create.specs().stream().allMatch(spec -> IndexSpec.parse(spec, existing.collation())
                        .existsAmong(existing.indexSpecs()))) {
            return planner.plan(request.creation());
        }
        if (held == null || request.written()) {
            throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                    "A transaction can create indexes only on a collection that it has created, and before it writes there");
        }
        // The transaction's snapshot could not use an index that was built, so the empty collection is made anew.
        Transition anew = indexes.add(
                create,
                existing.successor(
                        catalogLeader.nextNumber(), existing.uuid(), existing.placement(), existing.ranges()),
                true,
                false);
        Job.Publish publish = (Job.Publish) anew.next();
        return new Transition(
                anew.changes(),
                new Job.Publish(
                        List.of(
                                new Job.Assignment(existing, Phase.DROPPED),
                                publish.assignments().get(0)),
                        publish.outcome()));
    }

    /** The creation of a collection, with the mark on it. */
    static Transition marked(Transition creation, Provisional mark) {
        List<CatalogChange> changes = new ArrayList<>(creation.changes());
        changes.add(new CatalogChange.PutProvisional(mark));
        Job.Publish publish = (Job.Publish) creation.next();
        BsonDocument reply = Doc.doc()
                .addAll(publish.outcome().orThrow())
                .add(Ddl.InTransaction.PROVISIONAL, true)
                .build();
        return new Transition(changes, new Job.Publish(publish.assignments(), Outcome.of(reply)));
    }

    Transition beginCommit(Ddl.BeginCommit request) {
        List<CatalogChange> changes = new ArrayList<>();
        for (Namespace namespace : request.created()) {
            if (!new Provisional(namespace, request.transaction(), null)
                    .equals(catalogLeader.catalog.provisional(namespace))) {
                throw ErrorCode.WRITE_CONFLICT.error(
                        "Another client has created or dropped " + namespace + " meanwhile: run the transaction again");
            }
            changes.add(
                    request.decisionShard() == null
                            ? new CatalogChange.ConfirmCollection(namespace)
                            : new CatalogChange.PutProvisional(
                                    new Provisional(namespace, request.transaction(), request.decisionShard())));
        }
        return new Transition(changes, Transition.end(Outcome.OK));
    }

    Transition settle(Ddl.Settle request) {
        Namespace namespace = request.namespace();
        Provisional mark = catalogLeader.catalog.provisional(namespace);
        if (mark == null || !Objects.equals(mark.transaction(), request.transaction())) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        CollectionDefinition collection = requireNonNull(catalogLeader.catalog.collection(namespace));
        if (mark.isCommitting() && hasCommitted(mark)) {
            return new Transition(List.of(new CatalogChange.ConfirmCollection(namespace)), Transition.end(Outcome.OK));
        }
        return new Transition(
                List.of(new CatalogChange.RemoveCollection(namespace)),
                new Job.Publish(List.of(new Job.Assignment(collection, Phase.DROPPED)), Outcome.OK));
    }

    /** Asking aborts it unless it has. The shard keeps a commit for as long as its mark is here, so one that it has forgotten was none. */
    private boolean hasCommitted(Provisional mark) {
        try {
            return catalogLeader
                            .ask(
                                    requireNonNull(mark.decisionShard()),
                                    new TransactionRequest.Resolve(requireNonNull(mark.transaction()), true))
                            .value()
                    != 0;
        } catch (OstracaException e) {
            if (e.is(ErrorCode.TRANSACTION_TOO_OLD) || e.is(ErrorCode.SHARD_NOT_FOUND)) {
                return false;
            }
            throw e;
        }
    }
}
