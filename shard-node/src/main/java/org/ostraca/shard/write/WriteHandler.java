package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.read.Reader;
import org.ostraca.shard.read.Reading;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.transaction.Locked;
import org.ostraca.storage.engine.EngineException;

/** Answers a router's write requests, keeping long searches and all waiting off the writer's thread. */
public record WriteHandler(
        ShardWriter writer,
        Reader reader,
        ReadPoints points,
        WorkerPool pool,
        WriteRegistry searchedWrites,
        OwnTransactions own) {
    public CompletableFuture<WriteRequest.Chosen> choose(WriteRequest.Choose request) {
        return writer.submit(draft -> choose(draft, request));
    }

    public CompletableFuture<WriteRequest.Results> write(WriteRequest.Write request) {
        if (request.statements().get(0) instanceof Statement.Modify modify
                && modify.modification().multi()) {
            return searchedWrites.run(request, this::write);
        }
        TransactionRequest.Ref transaction = request.transaction();
        if (transaction == null && request.statements().get(0) instanceof Statement.Call) {
            return own.write(request);
        }
        if (transaction != null && transaction.batch() && transaction.at() == 0) {
            // A time after the commits that are under way sees every acknowledged write, and conflicts with none of
            // them.
            return points.transactions()
                    .settled(Timestamps.LAST, request.collection(), () -> touched(request))
                    .thenCompose(settled ->
                            write(request.in(transaction.withTime(points.clock().next()))));
        }
        return earlierWrites(request)
                .thenCompose(seen -> writer.submit(
                        draft -> new WriteDecision(draft, request).decideAll(), turn -> isOnlyBuffered(request, turn)))
                .thenCompose(turn -> goOn(request, turn, false));
    }

    /** A client's or a batch's transaction reads its snapshot and buffers its writes. Only an error can tell of a batch in flight. */
    private static boolean isOnlyBuffered(WriteRequest.Write request, WriteDecision.Turn turn) {
        if (turn.obstacle() instanceof ScriptedWrite.Needed
                && turn.decided().results().isEmpty()) {
            return true;
        }
        TransactionRequest.Ref transaction = request.transaction();
        return transaction != null
                && (transaction.batch()
                        || request.author().isScript()
                        || (!transaction.own() && request.retry() == null))
                && turn.obstacle() == null
                && turn.decided().results().stream().allMatch(result -> result.error() == null);
    }

    /** Waits for what the statements must see: a transaction's snapshot, or commits that may be acknowledged already. */
    private CompletableFuture<Void> earlierWrites(WriteRequest.Write request) {
        TransactionRequest.Ref transaction = request.transaction();

        if (transaction == null) {
            return points.transactions().settled(Timestamps.LAST, request.collection(), () -> touched(request));
        }
        Token only = LogicalShard.tokenOf(request, points.state());
        return points.reach(
                transaction, request.collection(), only, () -> only == null ? touched(request) : only::equals);
    }

    /** A test for the logical shards that the statements touch. For a batch, it is not worth working out. */
    private Predicate<Token> touched(WriteRequest.Write request) {
        Statement first = request.statements().get(0);
        if (request.statements().size() == 1 && first instanceof Statement.Modify modify) {
            return modify.reach().scope().membership();
        }
        return request.statements().size() == 1 && first instanceof Statement.Guard guard
                ? guard.token()::equals
                : token -> true;
    }

    /** With no results, the router sends the statements again. */
    private CompletableFuture<WriteRequest.Results> goOn(
            WriteRequest.Write request, WriteDecision.Turn turn, boolean searched) {
        if (!turn.decided().results().isEmpty()) {
            return completedFuture(turn.decided());
        }
        if (turn.obstacle() instanceof Locked locked) {
            long began = pool.env().nanoTime();
            return locked.released(pool.env()).thenApply(released -> turn.decided()
                    .plus(Effort.waiting(pool.env().nanoTime() - began)));
        }
        if (turn.obstacle() instanceof DocumentWriter.NeedsTransaction) {
            return own.write(request);
        }
        if (turn.obstacle() instanceof ScriptedWrite.Needed) {
            TransactionRequest.Ref ref = request.transaction();
            // A window gives way, and the statement then runs alone.
            if (ref != null && ref.batch()) {
                return completedFuture(turn.decided());
            }
            ScriptedWrite write = new ScriptedWrite(
                    this,
                    ref == null
                            ? request
                            : request.in(ref.withTerm(turn.decided().term())));
            return request.author().isScript()
                    ? writer.scripts().runNested(write::run)
                    : writer.scripts().runNow(write::run);
        }
        if (turn.obstacle() instanceof OstracaException || turn.obstacle() instanceof EngineException) {
            throw turn.obstacle();
        }
        if (searched) {
            return completedFuture(turn.decided());
        }
        Statement.Modify modify = (Statement.Modify) request.statements().get(0);
        return search(request.collection(), request.version(), modify, request.transaction())
                .thenCompose(found -> writer.submit(draft ->
                        new WriteDecision(draft, request).decideFound(modify, found.match, found.reading.scan())))
                .thenCompose(next -> goOn(request, next, true));
    }

    private record Found(Reading reading, DocumentScan.@Nullable Match match) {}

    private CompletableFuture<Found> search(
            long collection, long version, Statement.Modify statement, TransactionRequest.@Nullable Ref transaction) {
        Statement.Modification modification = statement.modification();
        Target target = new Target(collection, version, statement.reach().scope());
        return points.of(target, transaction)
                .thenCompose(point ->
                        pool.submit(() -> reader.begin(target, modification.query(), modification.evaluation(), point)))
                .thenCompose(reading -> reader.open().until(reading, () -> first(reading)));
    }

    private CompletableFuture<Found> first(Reading reading) {
        Supplier<Found> find = () -> new Found(reading, reading.scan().first());
        return reading.awaitRoomToFetch().thenCompose(room -> pool.submit(() -> reading.piece(true, find)));
    }

    /** Looks at the retry records after the documents: a write that took its document away is then sure to be seen. */
    public CompletableFuture<WriteRequest.Candidate> probe(WriteRequest.Probe probe) {
        TransactionId retry = probe.retry();
        return search(probe.collection(), probe.version(), probe.statement(), probe.transaction())
                .thenCompose(found -> {
                    MeasurementUpdates.check(
                            found.reading.collection(),
                            probe.statement(),
                            found.reading.query().filter());
                    WriteRequest.Candidate candidate = candidate(found);
                    if (retry == null) {
                        return completedFuture(candidate);
                    }
                    return writer.submit(draft -> {
                        Result recorded = RetryLog.open(draft, retry)
                                .find(RetryRecord.Kind.RESULT, probe.statement().id(), 0);
                        return recorded == null
                                ? candidate
                                : new WriteRequest.Candidate(
                                        recorded, null, null, null, candidate.units(), candidate.effort());
                    });
                });
    }

    private static WriteRequest.Candidate candidate(Found found) {
        if (found.match == null) {
            return new WriteRequest.Candidate(
                    null, null, null, null, found.reading.takeUnits(), found.reading.takeEffort());
        }
        SortOrder sort = found.reading.query().sort();
        RawDocument document = found.match.document();
        return new WriteRequest.Candidate(
                null,
                Keys.tokenOf(found.match.key()),
                found.reading.collection().identityOf(found.match.key(), document),
                sort == null ? null : sort.key(document),
                found.reading.takeUnits(),
                found.reading.takeEffort());
    }

    public CompletableFuture<WriteRequest.Results> forgo(WriteRequest.Forgo request) {
        return writer.submit(draft -> {
            draft.ownership().checkWritable(null, request.scope(), 0);
            RetryLog log = RetryLog.open(draft, request.retry());
            List<Result> results = new ArrayList<>();
            for (int statement : request.statements()) {
                Result result = log.find(RetryRecord.Kind.RESULT, statement, 0);
                if (result == null) {
                    result = Result.counted(statement, 0, 0);
                    log.add(RetryRecord.Kind.RESULT, 0, result);
                }
                results.add(result);
            }
            log.save();
            return WriteRequest.Results.of(results);
        });
    }

    private static WriteRequest.Chosen choose(Draft draft, WriteRequest.Choose request) {
        draft.ownership().checkWritable(null, Scope.of(Token.of(request.retry().session())), 0);
        RetryLog log = RetryLog.open(draft, request.retry());
        Result first = log.find(RetryRecord.Kind.CHOICE, request.statement(), request.round());
        if (first != null) {
            return new WriteRequest.Chosen(requireNonNull(first.image()));
        }
        log.add(
                RetryRecord.Kind.CHOICE,
                request.round(),
                new Result(request.statement(), 0, 0, null, request.choice(), null, false));
        log.save();
        return new WriteRequest.Chosen(request.choice());
    }
}
