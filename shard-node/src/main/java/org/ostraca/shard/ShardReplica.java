package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ShardRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Done;
import org.ostraca.replication.DistantLeadership;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.shard.insight.Digester;
import org.ostraca.shard.job.ShardSizes;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LogRemnant;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.read.Reader;
import org.ostraca.shard.read.SecondaryReads;
import org.ostraca.shard.read.Signal;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.shard.vector.VectorServices;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;
import org.ostraca.storage.versioned.ChangeLog;
import org.ostraca.storage.versioned.Reclaimer;
import org.ostraca.storage.versioned.VersionedStore;

/** One node's replica of one shard. It applies the log, and serves reads, and all else while it leads. */
final class ShardReplica implements ReplicatedState, Transaction.Home, AutoCloseable {
    /** Of clients, in a second. */
    private static final int BUSY_OPERATIONS = 100;

    private final String name;
    private final Engine engine;
    private final BooleanSupplier lone;
    private final VersionedStore store;
    private final Reclaimer reclaimer;
    private final NodeServices node;
    private final Handlers handlers = new Handlers();
    private final AppliedState state;
    private final ReplicaVectors vectors;
    private final Reader reader;
    private final Signal appliedEntry;
    private final SecondaryReads secondary;
    private final AtomicBoolean keeping = new AtomicBoolean();
    private volatile boolean retiring;
    private volatile boolean closed;
    private volatile Position position = Position.START;
    private volatile @Nullable ShardLeader leader;

    ShardReplica(String name, Engine engine, NodeServices node, BooleanSupplier lone) {
        this.engine = engine;
        this.lone = lone;
        this.name = name;
        this.node = node;
        state = new AppliedState(node.env());
        appliedEntry = new Signal(node.env());
        store = new VersionedStore(engine, node.memory().caches());
        reclaimer = new Reclaimer(engine, store);
        vectors = new ReplicaVectors(
                new VectorServices(
                        store,
                        node.disk().openVectors(name),
                        () -> node.disk().space().freeBytes(),
                        node.memory(),
                        node.pool(),
                        node.graphs()),
                state);
        store.watch(vectors);
        reader = new Reader(store, state, vectors, node.pool(), node.memory(), node.linkAddress());
        secondary = new SecondaryReads(name, state, reader, appliedEntry, node.pool(), node.cluster());
        load();
    }

    private void load() {
        state.load(store);
        vectors.loaded();
        byte[] stored = store.position();
        position = stored == null ? Position.START : Position.fromBytes(stored);
        secondary.load(store, position.index());
    }

    /** In operations a second. */
    long clientLoad() {
        return isLeading() ? state.clientLoad().perSecond() : 0;
    }

    List<DiagnosisRequest.Scan> scans(long stoppedOperation) {
        return reader.open().describe(name, stoppedOperation);
    }

    List<DiagnosisRequest.OpenTransaction> transactions() {
        ShardLeader current = leader;
        return current == null ? List.of() : current.transactions(name);
    }

    Stream<DiagnosisRequest.IndexUse> indexUse() {
        return state.indexUse();
    }

    boolean isLeading() {
        return leader != null;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public <R extends Record> CompletableFuture<R> handle(ShardRequest<R> request) {
        try {
            return request.dispatch(handlers).exceptionally(failure -> {
                throw explained(failure);
            });
        } catch (EngineException e) {
            throw explained(e);
        }
    }

    private RuntimeException explained(Throwable failure) {
        return new ReplicaCondition(name, engine.failure(), closed, lone.getAsBoolean()).explain(failure);
    }

    @Nullable
    EngineException failure() {
        return engine.failure();
    }

    void scrub() {
        engine.scrub();
    }

    /**
     * Gives the space of dropped collections back, and returns whether a new checkpoint would free more.
     *
     * @param logBytes how much of the log a checkpoint would purge
     */
    boolean reclaim(long logBytes) {
        boolean packed = false;
        for (LocalCollection collection : List.copyOf(state.collections())) {
            packed |= pack(collection, false);
        }

        Set<ChangeLog.Period> erased = state.remnants().values().stream()
                .filter(remnant -> remnant.stage() == LogRemnant.Stage.ERASED)
                .map(LogRemnant::period)
                .collect(Collectors.toSet());
        if (reclaimer.reclaim(
                        state.removals(),
                        () -> Keys.outside(state.collections().stream().map(LocalCollection::id)),
                        erased,
                        state.clientLoad().perSecond() >= BUSY_OPERATIONS)
                || packed) {
            return true;
        }
        // Data that was dropped before it reached a table is only in the log.
        return reclaimer.sawLull()
                && logBytes > Upkeep.WORTH_A_CHECKPOINT_BYTES
                && logBytes
                        > 2
                                * state.collections().stream()
                                        .mapToLong(collection ->
                                                state.tally(collection.id()).bytes())
                                        .sum();
    }

    long obsoleteBytes(Path checkpoint) {
        return engine.obsoleteBytes(checkpoint);
    }

    /** Reads are answered here or by the leader, and all else by the leader. */
    private final class Handlers implements ShardRequest.Handlers, ReadRequest.Handler {
        @Override
        public ReadRequest.Handler reads() {
            return this;
        }

        @Override
        public WriteRequest.Handler writes() {
            return leading();
        }

        @Override
        public TransactionRequest.Handler transactions() {
            return leading().commits;
        }

        @Override
        public JobRequest.Handler jobs() {
            return leading().jobs;
        }

        @Override
        public ChangeRequest.Handler changes() {
            return leading().changes;
        }

        @Override
        public InsightRequest.Handler insights() {
            return leading().insights;
        }

        /** A cursor reads its own snapshot, which stays right whoever leads. */
        @Override
        public CompletableFuture<ReadRequest.Batch> readMore(ReadRequest.ReadMore request) {
            return reader.readMore(request);
        }

        @Override
        public CompletableFuture<Done> touchCursors(ReadRequest.TouchCursors request) {
            return reader.touch(request);
        }

        @Override
        public CompletableFuture<Done> kill(ReadRequest.Kill request) {
            reader.open().kill(request.operation());
            return completedFuture(Done.DONE);
        }

        @Override
        public CompletableFuture<ReadRequest.Batch> readReplica(ReadRequest.ReadReplica request) {
            ShardLeader current = leader;
            if (retiring
                    || (engine.failure() != null && !lone.getAsBoolean())
                    || (current != null && request.secondaryOnly())) {
                throw ErrorCode.NOT_WRITABLE_PRIMARY.error("This replica is not a secondary that takes reads");
            }
            // The reply carries the clock, and a session must not go back behind what it has read.
            return current != null
                    ? current.read(request.read())
                    : secondary.read(request).whenComplete((batch, failure) -> node.clock()
                            .observe(store.time()));
        }

        @Override
        public CompletableFuture<ReadRequest.Batch> read(ReadRequest.Read request) {
            return leading().read(request);
        }

        @Override
        public CompletableFuture<ReadRequest.Mark> findMark(ReadRequest.FindMark request) {
            return leading()
                    .pointOf(request)
                    .thenApply(point -> new ReadRequest.Mark(point.time(), position.index(), store.time()));
        }

        @Override
        public CompletableFuture<Done> keepVersions(ReadRequest.KeepVersions request) {
            leading();
            reader.open().keep(request);
            return completedFuture(Done.DONE);
        }

        @Override
        public CompletableFuture<ReadRequest.Sizes> measure(ReadRequest.Measure request) {
            ShardLeader current = leading();
            return (request.mayBeStale() ? CompletableFuture.<Void>completedFuture(null) : current.lease())
                    .thenCompose(held -> node.pool().submit(() -> new ShardSizes(store, state)
                            .measure(request, node.disk().space(), vectors)));
        }

        @Override
        public CompletableFuture<ReadRequest.Digests> digest(ReadRequest.Digest request) {
            return secondary.reach(request.mark()).thenCompose(reached -> node.pool()
                    .submit(() -> new Digester(store, state, request).page()));
        }

        @Override
        public CompletableFuture<ReadRequest.Freed> compact(ReadRequest.Compact request) {
            byte[] prefix = Keys.data(request.collection());
            return node.pool().submit(() -> {
                long before = engine.diskBytes();
                pack(state.collection(request.collection()), true);
                engine.reclaim(List.of(new KeyRange(Space.CURRENT, prefix, Keys.afterPrefix(prefix))));
                return new ReadRequest.Freed(Math.max(0, before - engine.diskBytes()));
            });
        }

        @Override
        public CompletableFuture<ReadRequest.Owner> findOwner(ReadRequest.FindOwner request) {
            return leading().findOwner(request);
        }

        @Override
        public CompletableFuture<Done> admit(ReadRequest.Admit request) {
            return leading().admit(request);
        }

        @Override
        public CompletableFuture<ReadRequest.Tailed> tail(ReadRequest.Tail request) {
            return leading().tail(request);
        }

        @Override
        public CompletableFuture<ReadRequest.Transactions> countTransactions(ReadRequest.CountTransactions request) {
            return leading().countTransactions();
        }

        @Override
        public CompletableFuture<ReadRequest.Usage> reportUsage(ReadRequest.ReportUsage request) {
            leading();
            return completedFuture(state.usage(request.collection()).report());
        }
    }

    private ShardLeader leading() {
        ShardLeader current = leader;
        if (current == null) {
            throw ReadPoints.notLeader();
        }
        return current;
    }

    CompletableFuture<Done> confirmLead() {
        return leading().lease().thenApply(held -> Done.DONE);
    }

    CompletableFuture<Void> whenQuiet(Supplier<CompletableFuture<Void>> handover) {
        return leading().whenQuiet(handover);
    }

    /** Takes no more reads as a secondary, and returns whether some are still open. */
    boolean retire() {
        retiring = true;
        return reader.open().needs(node.linkAddress()) != null;
    }

    /** Takes the name of a node of this shard that is short of disk space, if there is one. */
    void doChores(@Nullable String fullNode) {
        state.setFullNode(fullNode);
        reader.open().closeAbandoned();
        store.tidy();
        vectors.tick(isLeading());
        ShardLeader current = leader;
        if (current != null) {
            current.doChores();
            return;
        }
        secondary.tick();
        ReadRequest.KeepVersions needs = reader.open().needs(node.linkAddress());
        if (needs != null && keeping.compareAndSet(false, true)) {
            node.cluster().ask(name, needs).whenComplete((kept, failure) -> keeping.set(false));
        }
    }

    @Override
    public Position position() {
        return position;
    }

    @Override
    public void apply(Position applied, ByteBuffer entry) {
        store.apply(entry, applied.toBytes(), secondary);
        vectors.applied();
        position = applied;
        secondary.applied(applied.index(), store.time());
        appliedEntry.raise();
    }

    @Override
    public void checkpoint(Path directory) {
        store.checkpoint(directory);
    }

    @Override
    public void restore(Path directory) {
        secondary.suspend();
        store.restore(directory);
        load();
    }

    @Override
    public void leadershipGained(Leadership leadership) {
        secondary.leads();
        leader = new ShardLeader(
                this,
                node.zoned() ? DistantLeadership.over(leadership, node.clock()) : leadership,
                store,
                state,
                reader,
                appliedEntry,
                node);
    }

    @Override
    public void leadershipLost() {
        ShardLeader ended = leader;
        leader = null;
        if (ended != null) {
            ended.close();
        }
    }

    @Override
    public void close() {
        closed = true;
        leadershipLost();
        reader.open().killAll();
        vectors.close();
        store.close();
    }

    private boolean pack(@Nullable LocalCollection collection, boolean atOnce) {
        return collection != null
                && collection.measurements() != null
                && engine.pack(collection.documentPrefix(), atOnce);
    }
}
