package org.ostraca.coordinator;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.protocol.JobRequest;

/** Builds indexes: every shard starts to maintain them, then fills them and checks uniqueness, then queries see them. */
record IndexBuilder(CatalogLeader catalogLeader, Job.BuildIndexes job) implements Steps {
    static Transition begin(
            CatalogLeader catalogLeader,
            CollectionDefinition collection,
            boolean blocking,
            boolean trial,
            Outcome outcome) {
        List<Job.Progress> scans = ShardScans.fromStart(
                catalogLeader.catalog.topology().owners(collection).keySet());
        return new Transition(
                List.of(new CatalogChange.PutCollection(collection)),
                new Job.BuildIndexes(collection, blocking, trial, false, scans, outcome));
    }

    @Override
    public Transition next() {
        CollectionDefinition collection = job.collection();
        if (!job.announced()) {
            catalogLeader.define(collection, job.blocking() ? Phase.FENCED : Phase.OPEN);
        }
        ShardScans scans = new ShardScans(catalogLeader, job.unfinished());
        scans.runStep(
                (shard, position) -> new JobRequest.Backfill(collection.id(), collection.version(), position),
                ShardScans.IGNORE);
        if (!scans.unfinished().isEmpty()) {
            return Transition.to(new Job.BuildIndexes(
                    collection, job.blocking(), job.trial(), true, scans.unfinished(), job.outcome()));
        }
        return finish(job.trial() ? earlierIndexes() : laterIndexes(), job.outcome());
    }

    @Override
    public Transition undo(OstracaException cause) {
        boolean converting = laterIndexes().size() < job.collection().indexes().size();
        OstracaException error = converting && cause.is(ErrorCode.DUPLICATE_KEY)
                ? ErrorCode.CANNOT_CONVERT_INDEX_TO_UNIQUE.error(
                        "The index cannot become unique: " + cause.getMessage())
                : cause;
        return finish(earlierIndexes(), Outcome.of(error));
    }

    private List<IndexDefinition> earlierIndexes() {
        return job.collection().indexes().stream()
                .filter(IndexDefinition::ready)
                .toList();
    }

    /** A new index takes the place of an old one with its name. */
    private List<IndexDefinition> laterIndexes() {
        Map<String, IndexDefinition> byName = new LinkedHashMap<>();
        job.collection().indexes().forEach(index -> byName.put(index.name(), index.published()));
        return List.copyOf(byName.values());
    }

    private Transition finish(List<IndexDefinition> indexes, Outcome outcome) {
        return Transition.redefine(job.collection().withIndexes(catalogLeader.nextNumber(), indexes), outcome);
    }
}
