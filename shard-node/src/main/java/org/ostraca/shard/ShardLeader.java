package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.client.Contention;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Done;
import org.ostraca.replication.Leadership;
import org.ostraca.shard.changestream.ChangeReader;
import org.ostraca.shard.changestream.LogEraser;
import org.ostraca.shard.changestream.LogKeeper;
import org.ostraca.shard.commit.Commits;
import org.ostraca.shard.commit.Resolver;
import org.ostraca.shard.insight.Insights;
import org.ostraca.shard.job.Backfiller;
import org.ostraca.shard.job.Chores;
import org.ostraca.shard.job.Donor;
import org.ostraca.shard.job.JobSteps;
import org.ostraca.shard.job.MoveSteps;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.UsageCounts;
import org.ostraca.shard.read.ReadPoint;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.read.Reader;
import org.ostraca.shard.read.Signal;
import org.ostraca.shard.read.Tailer;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.OwnTransactions;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.shard.write.WriteHandler;
import org.ostraca.shard.write.WriteRegistry;
import org.ostraca.storage.versioned.VersionedStore;

/** What a shard's replica does while it leads. */
final class ShardLeader implements WriteRequest.Handler, AutoCloseable {

    private final AppliedState state;
    private final Reader reader;
    private final TransactionTable transactions;
    private final ShardWriter writer;
    private final ReadPoints points;
    private final WriteHandler writes;
    final Commits commits;
    final JobSteps jobs;
    private final Tailer tailer;
    final ChangeReader changes;
    private final Chores chores;
    private final Resolver resolver;
    private final WriteGate gate;
    private final Throttle throttle;
    final Insights insights;

    ShardLeader(
            Transaction.Home home,
            Leadership leadership,
            VersionedStore store,
            AppliedState state,
            Reader reader,
            Signal applied,
            NodeServices node) {
        String shard = home.name();
        this.state = state;
        this.reader = reader;
        gate = new WriteGate(node.env());
        HybridClock clock = node.clock();
        clock.observe(leadership.floor());
        transactions = new TransactionTable(
                node.env(), leadership.term(), node.memory().transactions());
        Commits.restore(store, transactions);
        writer = new ShardWriter(
                shard,
                leadership,
                new Draft(store, state, transactions, clock, node.memory().newWriter(node.env())),
                clock);
        points = new ReadPoints(leadership, store, state, writer, transactions, clock);
        OwnTransactions own = new OwnTransactions(home, node.cluster(), points, writer, new Contention(node.env()));
        WriteRegistry searchedWrites = new WriteRegistry(writer, reader, points, node.pool(), own);
        writes = new WriteHandler(writer, reader, points, node.pool(), searchedWrites, own);
        commits = new Commits(writer, transactions);
        jobs = new JobSteps(
                writer,
                state,
                searchedWrites,
                new Backfiller(store, reader.vectors(), node.pool(), writer, own),
                new Donor(store, state, writer, node.pool(), points),
                new MoveSteps(writer, searchedWrites, state));
        tailer = new Tailer(store, state, node.pool(), node.memory().queries(), applied);
        LogEraser eraser = new LogEraser(writer, points, node.pool(), node.cluster());
        changes = new ChangeReader(store, state, points, node.pool(), applied, eraser);
        chores = new Chores(
                store,
                state,
                reader.open(),
                points,
                writer,
                searchedWrites,
                node.pool(),
                new LogKeeper(store, writer, node.retention(), eraser));
        throttle = new Throttle(state, node.cluster());
        insights = new Insights(store, state, node.pool());
        resolver = new Resolver(store, commits, node.cluster());
    }

    @Override
    public CompletableFuture<WriteRequest.Results> write(WriteRequest.Write request) {
        return gate.pass(request, () -> meter(request));
    }

    @Override
    public CompletableFuture<WriteRequest.Candidate> probe(WriteRequest.Probe request) {
        return throttle.admit(request.collection(), () -> writes.probe(request)).thenApply(candidate -> {
            state.usage(request.collection()).budget().spend(candidate.units());
            return candidate;
        });
    }

    @Override
    public CompletableFuture<WriteRequest.Results> forgo(WriteRequest.Forgo request) {
        return writes.forgo(request);
    }

    @Override
    public CompletableFuture<WriteRequest.Chosen> choose(WriteRequest.Choose request) {
        return writes.choose(request);
    }

    /** Guards, and what a shard's own transaction sends, belong to a write that has been let in and pays for them. */
    private CompletableFuture<WriteRequest.Results> meter(WriteRequest.Write write) {
        TransactionRequest.Ref transaction = write.transaction();
        if ((transaction != null && transaction.isNested())
                || write.statements().get(0) instanceof Statement.Guard) {
            return writes.write(write);
        }
        state.clientLoad().add(write.statements().size());
        UsageCounts usage = state.usage(write.collection());
        return throttle.admit(write.collection(), () -> usage.time(true, () -> writes.write(write)))
                .thenApply(results -> {
                    usage.budget().spend(results.units());
                    return results;
                });
    }

    CompletableFuture<Done> admit(ReadRequest.Admit request) {
        return throttle.admit(request.collection(), () -> completedFuture(Done.DONE));
    }

    CompletableFuture<ReadRequest.Batch> read(ReadRequest.Read read) {
        state.clientLoad().add(1);
        long collection = read.target().collection();
        Supplier<CompletableFuture<ReadRequest.Batch>> work = () ->
                state.usage(collection).time(false, () -> pointOf(read).thenCompose(point -> reader.read(read, point)));
        // A spent budget is when explain is needed most. It pays all the same.
        return read.evaluation().explained() ? work.get() : throttle.admit(collection, work);
    }

    CompletableFuture<ReadRequest.Owner> findOwner(ReadRequest.FindOwner request) {
        return points.latest(request.target()).thenApply(point -> reader.findOwner(request, point));
    }

    CompletableFuture<ReadRequest.Tailed> tail(ReadRequest.Tail request) {
        return points.lease().thenCompose(held -> tailer.tail(request));
    }

    CompletableFuture<ReadRequest.Transactions> countTransactions() {
        return points.lease().thenApply(held -> transactions.count());
    }

    List<DiagnosisRequest.OpenTransaction> transactions(String shard) {
        return transactions.describe(shard, state::collection);
    }

    CompletableFuture<ReadPoint> pointOf(ReadRequest.FindMark request) {
        return points.at(request.target(), request.time());
    }

    private CompletableFuture<ReadPoint> pointOf(ReadRequest.Read read) {
        return read.transaction() == null
                ? points.at(read.target(), read.time())
                : points.of(read.target(), read.transaction());
    }

    CompletableFuture<Void> whenQuiet(Supplier<CompletableFuture<Void>> handover) {
        return gate.whenQuiet(() -> transactions.count().open() > 0, handover);
    }

    CompletableFuture<Void> lease() {
        return points.lease();
    }

    void doChores() {
        state.clientLoad().tick();
        throttle.refresh();
        insights.tick();
        resolver.run();
        chores.run();
    }

    @Override
    public void close() {
        writer.close();
        transactions.close(ReadPoints.notLeader());
    }
}
