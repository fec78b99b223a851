package org.ostraca.shard.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.Locked;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.engine.EngineException;

/** Decides as many of a request's single-document statements as one turn on the writer allows. */
final class WriteDecision {
    /** A request gives way to the others after writing this much. */
    private static final int TURN_BYTES = 2 * 1024 * 1024;

    private final Draft draft;
    private final WriteRequest.Write request;
    private final LocalCollection collection;
    private final @Nullable LocalTransaction transaction;
    private final @Nullable RetryLog retries;
    private final @Nullable Validation validation;
    private final List<Result> results = new ArrayList<>();
    private @Nullable RuntimeException obstacle;
    private boolean moved;
    private boolean first = true;

    /** What a turn decided, and what stopped it if that was something that the writer's thread cannot do. */
    record Turn(WriteRequest.Results decided, @Nullable RuntimeException obstacle) {}

    WriteDecision(Draft draft, WriteRequest.Write request) {
        this.draft = draft;
        this.request = request;
        draft.takeEffort();
        draft.transactions().actFor(request.operation());
        // A blocking index build fences the clients' writes, and still needs its own.
        boolean ofIndex = request.statements().stream()
                .allMatch(statement -> statement instanceof Statement.Guard || statement instanceof Statement.Reindex);
        collection = ofIndex
                ? LocalCollection.current(draft.collection(request.collection()), request.version())
                : draft.writable(request.collection(), request.version());
        for (Statement statement : request.statements()) {
            if (statement instanceof Statement.Modify modify) {
                checkOwned(modify.reach().scope());
            } else if (statement instanceof Statement.Guard guard) {
                checkOwned(Scope.of(guard.token()));
            }
        }
        validation = request.bypassValidation() ? null : Validation.of(draft.env(), collection);
        retries = request.retry() == null ? null : RetryLog.open(draft, request.retry());
        transaction = draft.join(request.transaction(), collection);
    }

    private void checkOwned(Scope scope) {
        TransactionRequest.Ref ref = request.transaction();
        draft.ownership().checkWritable(collection, scope, ref == null ? 0 : ref.at());
    }

    /** Stops before a statement that meets an obstacle or changes many documents, which may be the first. */
    Turn decideAll() {
        long end = bytesWritten() + draft.env().stepSize(TURN_BYTES);
        for (Statement statement : request.statements()) {
            Result result = decide(statement, () -> run(statement));
            // Nobody sends the rest of a list of guards again.
            boolean full = bytesWritten() > end && !(statement instanceof Statement.Guard);
            if (result == null || full || moved || (request.ordered() && (result.error() != null || result.missed()))) {
                break;
            }
        }
        return finish();
    }

    /** Decides the first statement from what a search off this thread found. No result means: search again. */
    Turn decideFound(Statement.Modify statement, DocumentScan.@Nullable Match found, DocumentScan search) {
        decide(statement, () -> {
            draft.chargeSearch(search);
            Modifier modifier = modifier(statement);
            DocumentScan.Match current = found == null ? null : modifier.recheck(found.key(), found.document());
            return found != null && current == null ? null : modifier.apply(current);
        });
        return finish();
    }

    /** The request goes on from statements that were decided before. */
    WriteDecision continuing() {
        first = false;
        return this;
    }

    /** Inserts a document that its triggers have seen. */
    Turn decideInsert(Statement.Insert statement) {
        return decideScripted(statement, () -> {
            draft.checkRoom();
            return insert(statement);
        });
    }

    /** No result means: work it out again. */
    Turn decideRevised(Statement.Modify statement, DocumentScan.@Nullable Match match, Modifier.Revision revision) {
        return decideScripted(statement, () -> {
            if (revision.after() != null) {
                draft.checkRoom();
            }
            return modifier(statement).storeIfUnchanged(match, revision);
        });
    }

    /** Records the result of a statement that has nothing more to write. */
    Turn decideDone(Statement statement, Result result) {
        return decideScripted(statement, () -> result);
    }

    private Turn decideScripted(Statement statement, Attempt attempt) {
        // Another try has done the statement while the script ran, so what the script wrote must not commit.
        if (transaction != null && retries != null && retries.recorded(statement.id(), roundOf(statement)) != null) {
            throw TransactionTable.conflict();
        }
        decide(statement, () -> {
            if (request.retry() != null) {
                draft.transactions().checkNotPrepared(request.retry());
            }
            return attempt.run();
        });
        return finish();
    }

    private static int roundOf(Statement statement) {
        return statement instanceof Statement.Modify modify ? modify.reach().round() : 0;
    }

    /** The obstacle for a statement that runs a script. Only a transaction can undo what a script writes. */
    private RuntimeException needsScript(boolean writes) {
        return transaction == null && (writes || !collection.definition().kind().keepsInsertionOrder())
                ? new DocumentWriter.NeedsTransaction()
                : new ScriptedWrite.Needed();
    }

    private long bytesWritten() {
        return transaction == null ? draft.changes().bytes() : transaction.bytes();
    }

    private interface Attempt {
        @Nullable
        Result run();
    }

    private @Nullable Result decide(Statement statement, Attempt attempt) {
        int round = roundOf(statement);
        Result result = retries == null ? null : retries.recorded(statement.id(), round);
        if (result != null) {
            draft.env().reached(RarePath.RETRY_FOUND);
        } else {
            result = attempt(statement, attempt);
            // A statement that failed changed nothing, so a retry simply runs it again.
            if (retries != null && result != null && result.error() == null) {
                retries.add(
                        result.missed() ? RetryRecord.Kind.MISS : RetryRecord.Kind.RESULT,
                        result.missed() ? round : 0,
                        result);
            }
        }
        if (result != null) {
            results.add(result);
        }
        return result;
    }

    private @Nullable Result attempt(Statement statement, Attempt attempt) {
        int before = draft.changes().bytes();
        try {
            Result result = draft.stamped(attempt::run);
            return result == null || result.units() >= RequestUnits.ONE ? result : result.costing(RequestUnits.ONE);
        } catch (Modifier.LongSearch | Locked | ScriptedWrite.Needed | DocumentWriter.NeedsTransaction e) {
            obstacle = e;
            return null;
        } catch (RuntimeException | StackOverflowError e) {
            if (draft.changes().bytes() != before) {
                throw e;
            }
            if (e instanceof EngineException failed) {
                return stopAt(failed);
            }
            OstracaException error = OstracaException.from(e);
            if (transaction != null
                    && (error.is(ErrorCode.WRITE_CONFLICT) || error.is(ErrorCode.TRANSACTION_TOO_LARGE))) {
                draft.transactions().end(transaction);
                throw error;
            }
            return Result.failed(statement.id(), error).costing(RequestUnits.ONE);
        }
    }

    /** The statement is not at fault, and another replica may run it. A transaction may hold half of it, and ends. */
    private @Nullable Result stopAt(EngineException failure) {
        if (transaction != null) {
            draft.transactions().end(transaction);
            throw failure;
        }
        obstacle = failure;
        return null;
    }

    /** Null for a statement that has to be searched for off the writer. */
    private @Nullable Result run(Statement next) {
        if (request.retry() != null) {
            draft.transactions().checkNotPrepared(request.retry());
        }
        if (transaction != null && transaction.ref().batch()) {
            transaction.beginStep(next.id());
        }
        return next.accept(new Statement.Visitor<Optional<Result>>() {
                    @Override
                    public Optional<Result> insert(Statement.Insert statement) {
                        draft.checkRoom();
                        if (Triggers.mayFire(request, collection, statement)) {
                            throw needsScript(true);
                        }
                        return Optional.ofNullable(WriteDecision.this.insert(statement));
                    }

                    @Override
                    public Optional<Result> modify(Statement.Modify statement) {
                        if (statement.modification().update() != null) {
                            draft.checkRoom();
                        }
                        if (statement.modification().multi()) {
                            return Optional.empty();
                        }
                        Modifier modifier = modifier(statement);
                        boolean triggered = Triggers.mayFire(request, collection, statement);
                        if (triggered || modifier.isScripted()) {
                            throw needsScript(triggered);
                        }
                        draft.usage(collection.id())
                                .heat()
                                .count(statement.reach().scope().onlyToken());
                        Result result = modifier.searchAndApply();
                        moved = modifier.hasMoved();
                        return Optional.of(result);
                    }

                    @Override
                    public Optional<Result> call(Statement.Call statement) {
                        throw needsScript(true);
                    }

                    @Override
                    public Optional<Result> guard(Statement.Guard statement) {
                        new GuardWriter(draft, collection, transaction).write(statement);
                        return Optional.of(Result.counted(statement.id(), 0, 0));
                    }

                    @Override
                    public Optional<Result> reindex(Statement.Reindex statement) {
                        new GuardWriter(draft, collection, transaction).reindex(statement);
                        return Optional.of(Result.counted(statement.id(), 0, 0));
                    }
                })
                .orElse(null);
    }

    private Modifier modifier(Statement.Modify statement) {
        return new Modifier(draft, collection, validation, transaction, statement, first && results.isEmpty());
    }

    private @Nullable Result insert(Statement.Insert insert) {
        DocumentWriter documents = new DocumentWriter(draft, collection, transaction, insert.id());
        byte[] key = documents.keyOf(insert.document());
        try {
            checkOwned(Scope.of(Keys.tokenOf(key)));
        } catch (OstracaException refusal) {
            obstacle = refusal;
            return null;
        }
        if (validation != null) {
            draft.memory().awaitTurn(insert.document());
            validation.check(null, insert.document());
        }
        draft.usage(collection.id()).heat().countInsert(Keys.tokenOf(key));
        documents.insert(key, insert.document());
        return Result.counted(insert.id(), 1, 0);
    }

    private Turn finish() {
        if (transaction == null) {
            if (retries != null) {
                retries.save();
            }
            return new Turn(new WriteRequest.Results(results, List.of(), 0, draft.takeEffort()), obstacle);
        }
        if (retries != null) {
            retries.defer(transaction);
        }
        return new Turn(
                new WriteRequest.Results(
                        results,
                        transaction.takeFollowUps(),
                        draft.transactions().term(),
                        draft.takeEffort()),
                obstacle);
    }
}
