package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.Reading;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.Locked;

/** One write to many documents. It scans on the pool, and has the writer recheck and change each chunk that it found. No thread waits for either, or for a lock. */
final class SearchedWrite {
    private static final int CHUNK_DOCUMENTS = 1_000;
    private static final int CHUNK_BYTES = 1024 * 1024;
    private static final long RETRY_MILLIS = 10;

    private final WriteRegistry all;
    private final Statement.Modify statement;
    private final Reading reading;
    private final Function<WriteRequest.Write, CompletableFuture<WriteRequest.Results>> scripted;
    private final Deque<DocumentScan.Match> chunk = new ArrayDeque<>();
    private final List<WriteRequest.FollowUp> followUps = new ArrayList<>();
    private WriteRequest.Write request;
    private Result total;
    private long term;
    private long waitedNanos;

    /** What one turn on the writer did, under which definition, and what stopped it if anything. */
    private record Turn(
            Result result, long version, @Nullable RuntimeException obstacle) {}

    SearchedWrite(
            WriteRegistry all,
            WriteRequest.Write request,
            Reading reading,
            Function<WriteRequest.Write, CompletableFuture<WriteRequest.Results>> scripted) {
        this.scripted = scripted;
        this.all = all;
        this.request = request;
        this.reading = reading;
        statement = (Statement.Modify) request.statements().get(0);
        total = Result.counted(statement.id(), 0, 0);
    }

    CompletableFuture<WriteRequest.Results> run() {
        return reading.awaitRoomToFetch()
                .thenCompose(room -> all.pool.submit(this::begin))
                // A transaction joins the shard even if nothing matches.
                .thenCompose(found -> found || request.transaction() != null
                        ? Futures.repeat(this::step).exceptionally(this::stopped)
                        : completedFuture(null))
                .thenApply(ended -> new WriteRequest.Results(
                        List.of(total.costing(total.units() + reading.takeUnits())),
                        followUps,
                        term,
                        reading.takeEffort().plus(Effort.waiting(waitedNanos))));
    }

    private boolean begin() {
        statement.modification().parseUpdate(reading.query().context());
        MeasurementUpdates.check(
                reading.collection(), statement, reading.query().filter());
        if (!reading.collection().phase().servesWrites()) {
            throw LocalCollection.fenced();
        }
        return reading.piece(true, this::fillChunk);
    }

    /** Yields whether there is more to do. */
    private CompletableFuture<Boolean> step() {
        return changeSome()
                .thenCompose(changed -> total.error() != null || !chunk.isEmpty()
                        ? completedFuture(total.error() == null)
                        : all.pool.submit(() -> reading.piece(false, this::fillChunk)));
    }

    private @Nullable Void stopped(Throwable failure) {
        OstracaException cause = OstracaException.from(failure);
        if (total.matched() == 0) {
            throw cause;
        }
        // Part of it is done, so the router must not take this for a refusal and send it again.
        OstracaException error = GroupClient.isRefusal(cause)
                ? ErrorCode.WRITE_CONFLICT.error("The write was stopped halfway: " + cause.getMessage())
                : cause;
        total = total.plus(
                Result.failed(statement.id(), GroupClient.isTransient(cause) ? ShardWriter.outcomeUnknown() : error));
        return null;
    }

    private boolean fillChunk() {
        int room = Math.min(CHUNK_BYTES, all.shareOfChunkBytes());
        long bytes = 0;
        while (chunk.size() < all.pool.env().stepSize(CHUNK_DOCUMENTS) && bytes < room) {
            DocumentScan.Match match = reading.scan().nextMatch();
            if (match == null) {
                break;
            }
            if (statement.reach().remainders().stream().allMatch(remainder -> isIn(remainder, match.document()))) {
                chunk.add(match);
                bytes += match.document().byteLength();
            }
        }
        return !chunk.isEmpty();
    }

    private static boolean isIn(Statement.Remainder remainder, RawDocument document) {
        try {
            return remainder.scope().membership().test(remainder.placement().tokenOf(document));
        } catch (OstracaException noValidKey) {
            // The earlier placement would have refused it, so it is newer than this write.
            return false;
        }
    }

    private CompletableFuture<?> changeSome() {
        reading.query().context().checkInterrupt();
        return all.writer.submit(this::change).thenCompose(turn -> {
            total = total.plus(turn.result);
            if (turn.obstacle instanceof Locked locked) {
                long began = all.pool.env().nanoTime();
                return locked.released(all.pool.env())
                        .thenRun(() -> waitedNanos += all.pool.env().nanoTime() - began);
            }
            return turn.obstacle == null
                    ? completedFuture(null)
                    : all.pool.submit(this::headOfChunk).thenCompose(head -> changeInTransaction(head, turn));
        });
    }

    /** Takes documents off the chunk until the batch is full. */
    private Turn change(Draft draft) {
        LocalCollection collection = draft.collection(request.collection());
        if (collection == null) {
            throw ErrorCode.QUERY_PLAN_KILLED.error("The collection was dropped during the write");
        }
        draft.transactions().actFor(request.operation());
        TransactionRequest.Ref ref = request.transaction();
        if (ref != null) {
            // No fence waits for a transaction's write.
            draft.writable(request.collection(), request.version());
            draft.ownership().checkWritable(collection, statement.reach().scope(), ref.at());
        }
        LocalTransaction transaction = draft.join(ref, collection);
        if (ref != null) {
            // Naming the term from now on keeps a later turn from beginning an aborted transaction anew.
            term = draft.transactions().term();
            request = request.in(ref.withTerm(term));
        }
        Result result = Result.counted(statement.id(), 0, 0);
        RuntimeException obstacle = null;
        long end = draft.changes().bytes() + (long) CHUNK_BYTES;
        try {
            Modifier modifier = new Modifier(
                    draft,
                    collection,
                    request.bypassValidation() ? null : Validation.of(all.pool.env(), collection),
                    transaction,
                    statement,
                    false);
            if (!chunk.isEmpty() && (modifier.isScripted() || Triggers.mayFire(request, collection, statement))) {
                throw new ScriptedWrite.Needed();
            }
            while (!chunk.isEmpty() && draft.changes().bytes() < end) {
                DocumentScan.Match found = chunk.element();
                boolean current = transaction == null && draft.isUnchanged(found.key(), reading.time());
                result = result.plus(requireNonNull(draft.stamped(
                        () -> modifier.apply(current ? found : modifier.recheck(found.key(), found.document())))));
                chunk.remove();
            }
        } catch (Locked | ScriptedWrite.Needed | DocumentWriter.NeedsTransaction e) {
            obstacle = e;
        } catch (OstracaException e) {
            result = result.plus(Result.failed(statement.id(), e));
        }
        if (transaction != null) {
            followUps.addAll(transaction.takeFollowUps());
        }
        return new Turn(result, collection.definition().version(), obstacle);
    }

    /** The first documents of the chunk, as single statements. */
    private List<Statement> headOfChunk() {
        Statement.Modification single = statement.modification().ofFound();
        int room = Math.max(1, CHUNK_BYTES / Records.toBytes(single).length);
        List<Statement> statements = new ArrayList<>();
        for (DocumentScan.Match match : chunk.stream().limit(room).toList()) {
            Statement.Reach reach = new Statement.Reach(
                    Scope.of(Keys.tokenOf(match.key())),
                    Statement.Reach.ONE_OF_MANY,
                    reading.collection().identityOf(match.key(), match.document()),
                    true,
                    List.of());
            statements.add(new Statement.Modify(statements.size(), single, reach));
        }
        return statements;
    }

    /** For documents whose guards lie on other shards, or that a script has a say in. */
    private CompletableFuture<Void> changeInTransaction(List<Statement> head, Turn turn) {
        WriteRequest.Write singles = new WriteRequest.Write(
                request.collection(),
                turn.version,
                head,
                true,
                request.bypassValidation(),
                null,
                request.transaction(),
                request.operation(),
                request.author());
        return Futures.attempt(() -> turn.obstacle instanceof ScriptedWrite.Needed
                        ? scripted.apply(singles)
                        : all.own.write(singles))
                .thenAccept(reply -> {
                    reply.followUps().forEach(guard -> followUps.add(guard.onBehalfOf(statement.id(), singles)));
                    waitedNanos += TimeUnit.MICROSECONDS.toNanos(
                            Effort.NONE.plus(reply.effort()).waitedMicros());
                    for (Result result : reply.results()) {
                        total = total.plus(result);
                        chunk.remove();
                    }
                })
                .exceptionallyCompose(failure -> GroupClient.isRefusal(OstracaException.from(failure))
                        ? all.pool.env().delay(RETRY_MILLIS)
                        : failedFuture(failure));
    }
}
