package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.link.Done;

/** Moves some buckets of every collection, or a range of one, to another shard. The job locks the collections that it moves. */
record SliceTransfer(CatalogLeader catalogLeader, Job.Move move) implements Transfer, Transfer.Handover {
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
        return new JobRequest.Selection(0, move.slice());
    }

    @Override
    public long prepare() {
        catalogLeader.own(
                move.recipient(),
                move.slice(),
                JobRequest.Side.RECEIVING,
                move.slice() instanceof BucketRange buckets ? arrivingWith(buckets) : List.of());
        return own(move.donor(), JobRequest.Side.SENDING).historyFrom();
    }

    private List<CollectionDefinition> arrivingWith(BucketRange buckets) {
        Topology before = catalogLeader.catalog.topology();
        Topology after = moved(before, buckets);
        return catalogLeader.catalog.collections(null).stream()
                .filter(collection -> after.holders(collection).contains(move.recipient())
                        && !before.holders(collection).contains(move.recipient()))
                .toList();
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
        own(move.donor(), JobRequest.Side.FENCED);
    }

    @Override
    public Transition flip(Job.Copy done) {
        Job.Settle settle = new Job.Settle(move, Outcome.OK);
        if (move.slice() instanceof CollectionRange range) {
            CollectionDefinition collection = requireNonNull(catalogLeader.catalog.collection(range.namespace()));
            RangeMap after = collection
                    .ranges()
                    .reassign(range.min(), range.max(), move.recipient(), catalogLeader.nextNumber());
            return new Transition(List.of(new CatalogChange.PutCollection(collection.withRanges(after))), settle);
        }
        return Transition.reshape(topology -> moved(topology, (BucketRange) move.slice()), settle);
    }

    @Override
    public Transition undo(OstracaException cause) {
        return Transition.to(new Job.Settle(move, Outcome.of(cause)));
    }

    /** The donor hears first: it stops its reads before the recipient takes a write, or is rid of its fence at once. */
    Transition settle(Outcome outcome) {
        boolean flipped = !outcome.failed();
        own(move.donor(), flipped ? JobRequest.Side.SWEEPING : null);
        own(move.recipient(), flipped ? null : JobRequest.Side.SWEEPING);
        String loser = flipped ? move.donor() : move.recipient();
        new ShardScans(catalogLeader, ShardScans.fromStart(List.of(loser)))
                .paced()
                .runToEnd(
                        (shard, position) -> new JobRequest.Sweep(catalogLeader.nextEpoch(), position),
                        ShardScans.IGNORE);
        own(loser, null);
        return Transition.to(Transition.end(outcome));
    }

    private Topology moved(Topology topology, BucketRange buckets) {
        return topology.withBuckets(topology.buckets().reassign(buckets, move.recipient()));
    }

    private JobRequest.Defined own(String shard, JobRequest.@Nullable Side side) {
        return catalogLeader.own(shard, move.slice(), side, List.of());
    }
}
