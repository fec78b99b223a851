package org.ostraca.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.Mutex;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.link.Request;
import org.ostraca.replication.Generations;
import org.ostraca.replication.Leadership;

/** One leadership of the catalog: the means to change it and to instruct the shards. Most methods block. */
final class CatalogLeader {
    final Env env;
    final Catalog catalog;
    final ProcessContext process;
    final GroupClient groups;
    final Surveyor surveyor = new Surveyor(this);

    private final Leadership leadership;
    private final AtomicLong steps = new AtomicLong();
    private final Mutex topologyLock = new Mutex();
    private volatile boolean ended;

    CatalogLeader(Leadership leadership, Catalog catalog, ProcessContext process) {
        this.leadership = leadership;
        this.catalog = catalog;
        this.process = process;
        env = process.env();
        groups = new GroupClient(env, process.link(), new Recorded(catalog));
    }

    /** No job reaches a recovered shard before the catalog has taken note of that. */
    private record Recorded(Catalog catalog) implements GroupClient.Directory {
        @Override
        public List<String> addresses(String group) {
            return catalog.topology().group(group).holders().stream()
                    .map(Node::linkAddress)
                    .toList();
        }

        @Override
        public boolean recognizes(String group, long generation) {
            return catalog.topology()
                    .findGroup(group)
                    .filter(found -> found.generation() == generation)
                    .isPresent();
        }
    }

    /** An id or a version, above every one in the catalog. */
    long nextNumber() {
        return process.clock().next();
    }

    /** Shards mark an index's guards with the top bit of its id, and keep the lowest ids for themselves. */
    long nextIndexId() {
        return (nextNumber() & Long.MAX_VALUE) | 1L << 62;
    }

    long term() {
        return leadership.term();
    }

    JobRequest.Epoch nextEpoch() {
        return new JobRequest.Epoch(leadership.term(), steps.incrementAndGet());
    }

    CompletableFuture<Void> confirmLease() {
        return leadership.holdsLease(0) ? completedFuture(null) : orSteppedDown(leadership.renewLease(0));
    }

    void commit(List<CatalogChange> changes) {
        byte[] entry = Records.toBytes(new CatalogChange.Batch(changes));
        env.await(orSteppedDown(leadership.propose(entry, process.clock().latest())));
    }

    /** Commits a change of the topology as it is at that moment, together with the other changes. */
    void changeTopology(UnaryOperator<Topology> change, List<CatalogChange> others) {
        Runnable unlock = topologyLock.lock(env);
        try {
            CatalogChange changed = new CatalogChange.SetTopology(
                    change.apply(catalog.topology()).withVersion(nextNumber()));
            commit(Stream.concat(Stream.of(changed), others.stream()).toList());
        } finally {
            unlock.run();
        }
    }

    void changeTopology(UnaryOperator<Topology> change) {
        changeTopology(change, List.of());
    }

    /** Tells a shard the buckets that the catalog gives it now, and its ranges of the collection that the slice is of. */
    JobRequest.Defined own(
            String shard, Slice slice, JobRequest.@Nullable Side side, List<CollectionDefinition> arriving) {
        CollectionDefinition ranged =
                slice instanceof CollectionRange range ? catalog.collection(range.namespace()) : null;
        return ask(
                shard,
                new JobRequest.Own(
                        nextEpoch(),
                        catalog.topology().buckets().rangesOf(shard),
                        side == null ? null : new JobRequest.Transit(slice, side),
                        arriving.stream()
                                .map(collection -> collection.withRanges(RangeMap.NONE))
                                .toList(),
                        ranged == null || ranged.id() != ((CollectionRange) slice).collection()
                                ? null
                                : new JobRequest.Ranges(
                                        ranged.id(), ranged.ranges().rangesOf(shard))));
    }

    long countDocuments(Collection<String> shards, long collection) {
        return askEach(shards, shard -> new ReadRequest.Measure(List.of(collection))).values().stream()
                .mapToLong(sizes -> sizes.tallies().get(0).documents())
                .sum();
    }

    <R extends Record> R ask(String shard, Request<R> request) {
        checkNotEnded();
        return env.await(groups.call(shard, request));
    }

    /** Tells every shard that knows the collection, and returns their answers by shard. */
    Map<String, JobRequest.Defined> define(CollectionDefinition collection, Phase phase) {
        JobRequest.Epoch epoch = nextEpoch();
        return askEach(
                catalog.topology().holders(collection),
                shard -> new JobRequest.Define(
                        epoch,
                        collection.withRanges(RangeMap.NONE),
                        phase,
                        collection.ranges().rangesOf(shard)));
    }

    <R extends Record> Map<String, R> askEach(Collection<String> shards, Function<String, Request<R>> request) {
        checkNotEnded();
        Map<String, CompletableFuture<R>> calls = new LinkedHashMap<>();
        shards.forEach(shard -> calls.put(shard, groups.call(shard, request.apply(shard))));
        env.await(Futures.all(List.copyOf(calls.values())));
        Map<String, R> replies = new LinkedHashMap<>();
        calls.forEach((shard, call) -> replies.put(shard, call.join()));
        return replies;
    }

    /** Whether the catalog was recovered, and has yet to record that. */
    boolean isUnnoticed() {
        Topology topology = catalog.topologyIfFormed();
        return topology != null && topology.catalog().generation() != Generations.of(term());
    }

    /** Whether the shards may know better than the catalog. */
    boolean isInDoubt() {
        return isUnnoticed() || catalog.recovery().catalogInDoubt();
    }

    void end() {
        ended = true;
    }

    boolean hasEnded() {
        return ended;
    }

    void checkNotEnded() {
        if (ended) {
            throw steppedDown();
        }
    }

    static OstracaException steppedDown() {
        return ErrorCode.PRIMARY_STEPPED_DOWN.error("The catalog's leader changed");
    }

    private CompletableFuture<Void> orSteppedDown(CompletableFuture<Void> replicated) {
        return replicated.exceptionally(failure -> {
            end();
            throw steppedDown();
        });
    }
}
