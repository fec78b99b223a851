package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.protocol.JobRequest;

/** Fills a global index from a snapshot of its source. A {@link GlobalIndexFollower} goes on from there. */
record GlobalIndexTransfer(CatalogLeader catalogLeader, Job.Indexing job) implements Transfer {
    @Override
    public Set<String> donors() {
        return catalogLeader.catalog.topology().owners(job.source()).keySet();
    }

    @Override
    public JobRequest.Selection selection() {
        return new JobRequest.Selection(job.source().id(), null);
    }

    @Override
    public long prepare() {
        return CollectionTransfer.prepare(catalogLeader, job.source(), job.index());
    }

    @Override
    public CompletableFuture<?> deliver(List<JobRequest.Item> items, boolean remove) {
        GlobalIndexChanges changes = new GlobalIndexChanges(job.index());
        items.forEach(item -> changes.add(item.document(), remove));
        return changes.send(catalogLeader);
    }

    @Override
    public @Nullable Handover handover() {
        return null;
    }

    @Override
    public Transition flip(Job.Copy done) {
        CollectionDefinition index = job.index();
        long held = catalogLeader.countDocuments(
                catalogLeader.catalog.topology().owners(index).keySet(), index.id());
        GlobalIndex.Progress progress = new GlobalIndex.Progress(
                index.namespace(),
                index.id(),
                ResumeToken.before(done.times().copied() + 1),
                done.headway().scanned() - held);
        List<Job.Assignment> assignments = new ArrayList<>(
                List.of(new Job.Assignment(job.source(), Phase.OPEN), new Job.Assignment(index, Phase.OPEN)));
        if (job.earlier() != null) {
            assignments.add(new Job.Assignment(job.earlier(), Phase.RETIRED));
        }
        return new Transition(
                List.of(new CatalogChange.PutCollection(index), new CatalogChange.PutIndexProgress(progress)),
                new Job.Publish(assignments, Outcome.OK));
    }

    @Override
    public Transition undo(OstracaException cause) {
        return CollectionTransfer.undo(job.source(), job.index(), cause);
    }
}
