package org.ostraca.coordinator;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.Statement;

/** Copies a collection into another placement, and swaps the two. */
record CollectionTransfer(CatalogLeader catalogLeader, Job.Replacement job) implements Transfer, Transfer.Handover {
    private static final long QUIET_MILLIS = 100;

    @Override
    public Handover handover() {
        return this;
    }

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
        return prepare(catalogLeader, job.source(), job.target());
    }

    static long prepare(CatalogLeader catalogLeader, CollectionDefinition source, CollectionDefinition target) {
        catalogLeader.define(target, Phase.INCOMING);
        return Timestamps.max(catalogLeader.define(source, Phase.COPYING).values().stream()
                .mapToLong(JobRequest.Defined::historyFrom));
    }

    @Override
    public CompletableFuture<?> deliver(List<JobRequest.Item> items, boolean remove) {
        Topology topology = catalogLeader.catalog.topology();
        Guards guards = new Guards(job.target());
        Map<String, List<JobRequest.Item>> byRecipient = items.stream()
                .collect(Collectors.groupingBy(item -> topology.owner(job.target(), targetToken(item.document()))));
        Map<String, List<Statement.Guard>> guardsByRecipient = items.stream()
                .map(JobRequest.Item::document)
                .flatMap(document -> guards.changes(0, remove ? document : null, remove ? null : document).stream())
                .collect(Collectors.groupingBy(guard -> topology.owner(job.target(), guard.token())));
        Set<String> recipients = new TreeSet<>(byRecipient.keySet());
        recipients.addAll(guardsByRecipient.keySet());
        JobRequest.Epoch epoch = catalogLeader.nextEpoch();
        return Futures.all(recipients.stream()
                .map(shard -> catalogLeader.groups.call(
                        shard,
                        new JobRequest.Load(
                                epoch,
                                job.target().id(),
                                job.source().placement(),
                                byRecipient.getOrDefault(shard, List.of()),
                                guardsByRecipient.getOrDefault(shard, List.of()),
                                remove,
                                isConversion())))
                .toList());
    }

    /** Whether the copy is given a cap, and so may leave documents out. */
    private boolean isConversion() {
        return job.target().kind().keepsInsertionOrder()
                && !job.source().uuid().equals(job.target().uuid());
    }

    private Token targetToken(RawDocument document) {
        try {
            return job.target().placement().tokenOf(document);
        } catch (OstracaException e) {
            throw ErrorCode.SHARD_KEY_NOT_FOUND.error(e.getMessage() + ", as it is in the document "
                    + new BsonDocument("_id", document.get("_id")).toJson() + ". Nothing was changed");
        }
    }

    @Override
    public void deliverRetries(List<RetryRecord> records) {
        catalogLeader.askEach(
                catalogLeader.catalog.topology().holders(job.target()), shard -> new JobRequest.ImportRetries(records));
    }

    /** A donor that waits for a long write must not keep the others fenced meanwhile. */
    @Override
    public boolean awaitQuiet() {
        Deadline clock = new Deadline(catalogLeader.env, 0);
        catalogLeader.askEach(
                donors(), shard -> new JobRequest.Quiesce(job.source().id()));
        return clock.elapsedMillis() < QUIET_MILLIS;
    }

    @Override
    public void fence() {
        catalogLeader.define(job.source(), Phase.FENCED);
    }

    @Override
    public Transition flip(Job.Copy done) {
        // No recipient takes a write until every donor has stopped answering reads.
        List<Job.Assignment> swap = List.of(
                new Job.Assignment(job.source(), Phase.RETIRED, isConversion() ? conversionNews() : List.of()),
                new Job.Assignment(job.target(), Phase.OPEN));
        return new Transition(
                List.of(new CatalogChange.PutCollection(job.target())), new Job.Publish(swap, Outcome.OK));
    }

    @Override
    public Transition undo(OstracaException cause) {
        return undo(job.source(), job.target(), cause);
    }

    static Transition undo(CollectionDefinition source, CollectionDefinition target, OstracaException cause) {
        return Transition.to(new Job.Publish(
                List.of(new Job.Assignment(source, Phase.OPEN), new Job.Assignment(target, Phase.DROPPED)),
                Outcome.of(cause)));
    }

    /** The capped copy arrives without events for its documents, as a restored collection does. */
    private List<Announcement> conversionNews() {
        Namespace name = job.source().namespace();
        return List.of(
                Announcement.drop(job.source()),
                Announcement.rename(
                        job.source().withName(0, new Namespace(name.database(), "system.convertToCapped")),
                        name,
                        null));
    }
}
