package org.ostraca.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.link.Done;

/** Moves some buckets of every collection to another shard. No definition changes meanwhile: the job locks them all. */
record BucketTransfer(CatalogLeader catalogLeader, Job.Move move) implements Transfer, Transfer.Handover {
    @Override
    public Handover handover() {
        return this;
    }

    @Override
    public Set<String> donors() {
        return Set.of(move.donor());
    }

    @Override
    public JobRequest.Selection selection() {
        return new JobRequest.Selection(0, move.buckets());
    }

    @Override
    public long prepare() {
        Topology before = catalogLeader.catalog.topology();
        Topology after = moved(before);
        List<CollectionDefinition> arriving = catalogLeader.catalog.collections(null).stream()
                .filter(collection -> after.owners(collection).containsKey(move.recipient())
                        && !before.owners(collection).containsKey(move.recipient()))
                .toList();
        catalogLeader.own(move.recipient(), transit(JobRequest.Side.RECEIVING), arriving);
        return catalogLeader
                .own(move.donor(), transit(JobRequest.Side.SENDING), List.of())
                .historyFrom();
    }

    @Override
    public CompletableFuture<?> deliver(List<JobRequest.Item> items, boolean remove) {
        return items.isEmpty()
                ? completedFuture(Done.DONE)
                : catalogLeader.groups.call(
                        move.recipient(), new JobRequest.Receive(catalogLeader.nextEpoch(), items, remove));
    }

    @Override
    public void deliverRetries(List<RetryRecord> records) {
        catalogLeader.ask(move.recipient(), new JobRequest.ImportRetries(records));
    }

    /** Its one donor waits before it puts up the fence. */
    @Override
    public boolean awaitQuiet() {
        return true;
    }

    @Override
    public void fence() {
        catalogLeader.own(move.donor(), transit(JobRequest.Side.FENCED), List.of());
    }

    @Override
    public Transition flip(Job.Copy done) {
        return Transition.reshape(this::moved, new Job.Settle(move, Outcome.OK));
    }

    @Override
    public Transition undo(OstracaException cause) {
        return Transition.to(new Job.Settle(move, Outcome.of(cause)));
    }

    /** The donor hears first: it stops its reads before the recipient takes a write, or is rid of its fence at once. */
    Transition settle(Outcome outcome) {
        boolean flipped = catalogLeader
                .catalog
                .topology()
                .buckets()
                .owner(move.buckets().from())
                .equals(move.recipient());
        JobRequest.Transit sweeping = transit(JobRequest.Side.SWEEPING);
        catalogLeader.own(move.donor(), flipped ? sweeping : null, List.of());
        catalogLeader.own(move.recipient(), flipped ? null : sweeping, List.of());
        String loser = flipped ? move.donor() : move.recipient();
        new ShardScans(catalogLeader, ShardScans.fromStart(List.of(loser)))
                .paced()
                .runToEnd(
                        (shard, position) -> new JobRequest.Sweep(catalogLeader.nextEpoch(), position),
                        ShardScans.IGNORE);
        catalogLeader.own(loser, null, List.of());
        return Transition.to(Transition.end(outcome));
    }

    private Topology moved(Topology topology) {
        return topology.withBuckets(topology.buckets().reassign(move.buckets(), move.recipient()));
    }

    private JobRequest.Transit transit(JobRequest.Side side) {
        return new JobRequest.Transit(move.buckets(), side);
    }
}
