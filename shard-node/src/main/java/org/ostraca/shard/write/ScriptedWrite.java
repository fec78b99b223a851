package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.planner.Query;
import org.ostraca.query.update.Update;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.Reading;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.transaction.Locked;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.Modifier.Revision;
import org.ostraca.storage.engine.EngineException;

/**
 * Runs the statements that need a script, on a worker: calls of procedures, writes that fire triggers, and those with
 * {@code $where} or {@code $function}. It works out each statement on the transaction's snapshot, and the writer only
 * stores the outcome. A capped collection has no transactions, so there the writer checks that the document is unchanged.
 */
final class ScriptedWrite {
    /** After this the rest goes back to the router, well within the life of a shard's own transaction. */
    private static final long SLICE_MILLIS = 500;

    private final WriteHandler handler;
    private final WriteRequest.Write request;
    private final Env env;
    private final ScriptSession session;
    private final List<Result> results = new ArrayList<>();
    private boolean spoiled;

    /** The statement must leave the writer's thread. */
    static final class Needed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Needed() {
            super(null, null, false, false);
        }
    }

    /** The writer has just found that the first statement needs this, and the request names its term. */
    ScriptedWrite(WriteHandler handler, WriteRequest.Write request) {
        this.handler = handler;
        this.request = request;
        env = handler.pool().env();
        session = new ScriptSession(handler, request);
    }

    WriteRequest.Results run() {
        Deadline age = new Deadline(env, 0);
        try {
            for (Statement statement : request.statements()) {
                Result result = results.isEmpty() ? runScripted(statement) : runLater(statement);
                if (result == null) {
                    break;
                }
                results.add(result.costing(result.units() + session.takeUnits()));
                if (spoiled
                        || session.hasMoved()
                        || request.transaction() == null
                        || age.elapsedMillis() > SLICE_MILLIS
                        || (request.ordered() && (result.error() != null || result.missed()))) {
                    break;
                }
            }
        } catch (OstracaException e) {
            // A refusal invites sending the request again, which is wrong once a part of it is done.
            throw GroupClient.isRefusal(e) && session.hasWritten()
                    ? ErrorCode.WRITE_CONFLICT.error(
                            "A collection was busy or changing during the write: " + e.getMessage())
                    : e;
        }
        TransactionRequest.Ref transaction = request.transaction();
        return new WriteRequest.Results(
                results, session.followUps(), transaction == null ? 0 : transaction.term(), null, spoiled);
    }

    /** It may be done already, or need no script. */
    private @Nullable Result runLater(Statement statement) {
        WriteDecision.Turn turn = submit(statement, WriteDecision::decideAll);
        return turn.obstacle() instanceof Needed ? runScripted(statement) : resultOf(turn);
    }

    private @Nullable Result runScripted(Statement statement) {
        try {
            LocalCollection collection = LocalCollection.current(
                    handler.points().state().collection(request.collection()), request.version());
            if (statement instanceof Statement.Modify modify) {
                Statement.Modification modification = modify.modification();
                return session.read(
                        collection,
                        requireNonNull(modify.reach().scope().onlyToken()),
                        modification.query(),
                        modification.evaluation(),
                        reading -> modify(modify, reading));
            }
            Placement placement = collection.definition().placement();
            if (statement instanceof Statement.Insert insert) {
                Token token = placement.tokenOf(insert.document());
                return session.read(
                        collection,
                        token,
                        Query.matching(RawDocument.EMPTY),
                        session.evaluation(null, 0),
                        reading -> insert(insert, triggers(statement, token, reading)));
            }
            Statement.Call call = (Statement.Call) statement;
            collection.definition().identified("procedures");
            Token token = call.tokenIn(placement);
            return session.read(
                    collection,
                    token,
                    Query.matching(RawDocument.EMPTY),
                    call.evaluation(),
                    reading -> call(call, token, reading));
        } catch (OstracaException e) {
            if (ScriptSession.endsTransaction(e)) {
                throw e;
            }
            return Result.failed(statement.id(), e).costing(RequestUnits.ONE);
        }
    }

    private Triggers triggers(Statement statement, Token token, Reading reading) {
        return new Triggers(
                request.author().firesTriggers()
                        ? reading.collection().definition().routines()
                        : List.of(),
                new LogicalShard(session, reading, token, statement.id()));
    }

    private Result call(Statement.Call call, Token token, Reading reading) {
        LogicalShard shard = new LogicalShard(session, reading, token, call.id());
        Routine procedure = shard.procedure(call.procedure());
        spoiled = true;
        BsonValue value = shard.call(
                procedure,
                call.arguments(),
                WriteRequest.Author.PROCEDURE,
                (action, resource) -> call.unrestricted()
                        || call.privileges().stream().anyMatch(privilege -> privilege.allows(action, resource)));
        RawDocument image = RawDocument.of(new BsonDocument("result", value));
        if (image.byteLength() > BsonLimits.MAX_DOCUMENT_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error("The procedure's result is larger than 16 MB");
        }
        Result result = new Result(call.id(), 1, 0, null, image, null, false);
        // Only a client's own retry must get the first result of a call that wrote nothing.
        boolean recorded = request.retry() != null && (session.hasWritten() || !call.retriedByRouter());
        result = recorded ? done(call, result) : result.costing(RequestUnits.ONE);
        if (result == null) {
            throw TransactionTable.conflict();
        }
        spoiled = false;
        return result;
    }

    private @Nullable Result insert(Statement.Insert insert, Triggers triggers) {
        RawDocument document = requireNonNull(triggers.before(null, insert.document()));
        Result result = resultOf(
                submit(insert, decision -> decision.decideInsert(new Statement.Insert(insert.id(), document))));
        return fireAfter(result, triggers, null, document);
    }

    private @Nullable Result modify(Statement.Modify statement, Reading reading) {
        Statement.Modification modification = statement.modification();
        Statement.Reach reach = statement.reach();
        Token token = requireNonNull(reach.scope().onlyToken());
        Update update = modification.parseUpdate(reading.query().context());
        PreparedQuery query = modification.prepareQuery(reading.query().context());
        DocumentScan.Match match = reading.piece(
                true,
                () -> reach.pinnedExists()
                        ? pinned(reading, token, requireNonNull(reach.pinnedId()))
                        : reading.scan().first());
        if (match == null && (reach.pinnedExists() || update == null || !modification.upsert())) {
            return done(
                    statement,
                    reach.pinnedExists() ? Result.missed(statement.id()) : Result.counted(statement.id(), 0, 0));
        }
        RawDocument before = match == null ? null : match.document();
        Update.Outcome outcome = update == null || before == null ? null : update.apply(before, query.filter());
        RawDocument planned = outcome == null ? null : outcome.document();
        if (before == null) {
            BsonValue id = reach.pinnedId();
            planned = modification.upserted(
                    requireNonNull(update), query.filter(), () -> id != null ? id : env.newObjectId());
            if (!reading.collection().definition().placement().tokenOf(planned).equals(token)) {
                return done(statement, Result.missed(statement.id()));
            }
        }
        boolean writes = outcome == null || outcome.modified();
        Triggers triggers = triggers(statement, token, reading);
        RawDocument after = writes ? triggers.before(before, planned) : planned;
        ChangeNote note = outcome == null
                ? ChangeNote.PLAIN
                : requireNonNull(after).sameBytes(outcome.document())
                        ? ChangeNote.of(outcome)
                        : new ChangeNote(outcome.replaced(), null, null);
        Revision revision = new Revision(
                after, outcome != null && writes, note, Modifier.image(modification, query, before, after));
        Result result = resultOf(submit(statement, decision -> decision.decideRevised(statement, match, revision)));
        return writes ? fireAfter(result, triggers, before, after) : result;
    }

    private DocumentScan.@Nullable Match pinned(Reading reading, Token token, BsonValue id) {
        if (reading.collection().measurements() != null) {
            return reading.scan()
                    .matchAt(reading.collection()
                            .documentKey(reading.collection().locator(token, id)));
        }
        Query byId = Query.matching(new BsonDocument("_id", new BsonDocument("$eq", id)));
        DocumentScan.Match match = session.read(
                reading.collection(),
                token,
                byId,
                session.evaluation(null, 0),
                own -> own.piece(true, own.scan()::first));
        return match != null && reading.query().filter().matches(match.document()) ? match : null;
    }

    private @Nullable Result fireAfter(
            @Nullable Result result, Triggers triggers, @Nullable RawDocument before, @Nullable RawDocument after) {
        if (result != null && result.error() == null) {
            spoiled = true;
            triggers.after(before, after);
            spoiled = false;
        }
        return result;
    }

    private @Nullable Result done(Statement statement, Result result) {
        return resultOf(submit(statement, decision -> decision.decideDone(statement, result)));
    }

    /** What a transaction only buffers tells of no batch in flight, so it waits for none. */
    private WriteDecision.Turn submit(Statement statement, Function<WriteDecision, WriteDecision.Turn> decide) {
        boolean first = results.isEmpty();
        WriteDecision.Turn turn = handler.writer()
                .await(handler.writer()
                        .submit(
                                draft -> {
                                    WriteDecision decision = new WriteDecision(draft, request.with(List.of(statement)));
                                    return decide.apply(first ? decision : decision.continuing());
                                },
                                decided -> request.transaction() != null
                                        && decided.decided().results().stream()
                                                .allMatch(result -> result.error() == null)));
        session.add(turn.decided());
        return turn;
    }

    private @Nullable Result resultOf(WriteDecision.Turn turn) {
        if (!turn.decided().results().isEmpty()) {
            return turn.decided().results().get(0);
        }
        if (turn.obstacle() instanceof Locked locked) {
            env.await(locked.released(env));
        }
        if (results.isEmpty()
                && (turn.obstacle() instanceof OstracaException || turn.obstacle() instanceof EngineException)) {
            throw turn.obstacle();
        }
        return null;
    }
}
