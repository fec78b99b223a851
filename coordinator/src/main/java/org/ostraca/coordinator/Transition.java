package org.ostraca.coordinator;

import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Topology;

/** The result of one step of a job: changes to the catalog and to its topology, and what is left to do, committed together. */
record Transition(List<CatalogChange> changes, @Nullable UnaryOperator<Topology> reshape, Job.Work next) {
    Transition(List<CatalogChange> changes, Job.Work next) {
        this(changes, null, next);
    }

    static Transition to(Job.Work next) {
        return new Transition(List.of(), next);
    }

    static Transition reshape(UnaryOperator<Topology> change, Job.Work next) {
        return new Transition(List.of(), change, next);
    }

    /** The last step of a job that has nothing to tell the shards. */
    static Job.Work end(Outcome outcome) {
        return new Job.Publish(List.of(), outcome);
    }

    /** The end of a job that has nothing to change. */
    static Transition unchanged(BsonDocument reply) {
        return to(end(Outcome.of(reply)));
    }

    /** Stores a collection's new definition, and goes on to tell its shards. */
    static Transition redefine(CollectionDefinition collection, Outcome outcome) {
        return new Transition(
                List.of(new CatalogChange.PutCollection(collection)),
                new Job.Publish(List.of(new Job.Assignment(collection, Phase.OPEN)), outcome));
    }
}
