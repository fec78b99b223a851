package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.planner.Query;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.Reading;
import org.ostraca.shard.transaction.TransactionTable;

/** The reads and writes that one request's scripts make in its transaction. It blocks, and is used by one worker. */
final class ScriptSession {
    private final WriteHandler handler;
    private final WriteRequest.Write request;
    private final Env env;
    private final List<WriteRequest.FollowUp> followUps = new ArrayList<>();
    private final Map<Namespace, Optional<LocalCollection>> collections = new HashMap<>();
    private boolean written;
    private boolean moved;
    private boolean halfDone;
    private long units;

    ScriptSession(WriteHandler handler, WriteRequest.Write request) {
        this.handler = handler;
        this.request = request;
        env = handler.pool().env();
    }

    /** Empty if this shard has no part of it. */
    Optional<LocalCollection> collection(Namespace name) {
        return collections.computeIfAbsent(name, first -> {
            List<LocalCollection> copies = handler.points().state().named(name).stream()
                    .filter(held -> held.phase() != Phase.RETIRED)
                    .toList();
            Optional<LocalCollection> serving =
                    copies.stream().filter(copy -> copy.phase().servesReads()).findFirst();
            if (serving.isEmpty() && !copies.isEmpty()) {
                throw LocalCollection.stale();
            }
            return serving;
        });
    }

    /** For what a script asks of the database. A limit of zero is none. */
    Evaluation evaluation(@Nullable BsonDocument collation, long millis) {
        return new Evaluation(
                collation, new BsonDocument("NOW", new BsonDateTime(env.millis())), millis, request.operation());
    }

    /** Does the work while a reading is open, whose memory it can use and whose end {@code killOp} brings about. */
    <T extends @Nullable Object> T read(
            LocalCollection collection, Token token, Query query, Evaluation evaluation, Function<Reading, T> work) {
        Target target = Target.of(collection.definition(), Scope.of(token));
        Reading reading = handler.reader()
                .begin(target, query, evaluation, env.await(handler.points().of(target, request.transaction())));
        return env.await(handler.reader().open().until(reading, () -> {
            T result = work.apply(reading);
            units += reading.takeUnits();
            return completedFuture(result);
        }));
    }

    /** Runs a script's statement as a part of the request's one with this id. Null if it would leave the logical shard. */
    @Nullable
    Result write(LocalCollection collection, Statement statement, WriteRequest.Author author, int id) {
        WriteRequest.Write write = new WriteRequest.Write(
                collection.id(),
                collection.definition().version(),
                List.of(statement),
                true,
                false,
                null,
                requireNonNull(request.transaction()),
                request.operation(),
                author);
        WriteRequest.Results reply = handler.writer().await(Futures.attempt(() -> handler.write(write)));
        written = true;
        if (reply.results().isEmpty()) {
            throw TransactionTable.conflict();
        }
        Result result = reply.results().get(0);
        units += result.units();
        reply.followUps().stream()
                .filter(next -> next.statement() instanceof Statement.Guard)
                .forEach(guard -> followUps.add(guard.onBehalfOf(id, write)));
        // A write to many documents does not say whether a trigger has failed after one of them.
        halfDone |= reply.spoiled()
                || moves(reply)
                || (result.error() != null
                        && statement instanceof Statement.Modify modify
                        && modify.modification().multi()
                        && Triggers.mayFire(write, collection, statement));
        if (result.error() != null) {
            throw OstracaException.fromDocument(result.error());
        }
        return result.missed() || moves(reply) ? null : result;
    }

    /** Whether a script can go on after one of its statements has failed like this. */
    boolean survives(OstracaException error) {
        return !halfDone
                && !endsTransaction(error)
                && !error.is(ErrorCode.MAX_TIME_MS_EXPIRED)
                && !error.is(ErrorCode.INTERRUPTED)
                && !error.is(ErrorCode.EXCEEDED_MEMORY_LIMIT);
    }

    /** Whether the error is no result of a statement. */
    static boolean endsTransaction(OstracaException error) {
        return Transaction.isTransient(error)
                || GroupClient.isRefusal(error)
                || error.is(ErrorCode.TRANSACTION_TOO_LARGE)
                || error.is(ErrorCode.INTERNAL_ERROR);
    }

    /** Notes what the writer did for one of the request's own statements. */
    void add(WriteRequest.Results decided) {
        written |= !decided.results().isEmpty();
        moved |= moves(decided);
        followUps.addAll(decided.followUps());
    }

    private static boolean moves(WriteRequest.Results decided) {
        return decided.followUps().stream().anyMatch(next -> next.statement() instanceof Statement.Insert);
    }

    boolean hasWritten() {
        return written;
    }

    /** Whether a document has yet to arrive under its new shard key. */
    boolean hasMoved() {
        return moved;
    }

    List<WriteRequest.FollowUp> followUps() {
        return followUps;
    }

    long takeUnits() {
        long taken = units;
        units = 0;
        return taken;
    }
}
