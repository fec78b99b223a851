package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.QueryMemory;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;
import org.ostraca.router.shape.Execution;
import org.ostraca.router.shape.QueryStats;

/** The cursors that clients hold on this router. */
public final class ClientCursors {

    /** A cursor with {@code noCursorTimeout} still ends with its session. */
    private static final long SESSION_IDLE_MILLIS = TimeUnit.MINUTES.toMillis(30);

    private static final long DEFAULT_WAIT_MILLIS = 1_000;

    private static final int MAX_CURSORS = 10_000;

    private final Map<Long, Cursor> cursors = new ConcurrentHashMap<>();
    private final Env env;
    private final QueryMemory memory;
    private volatile long idleMillis = TimeUnit.MINUTES.toMillis(10);
    private final QueryStats stats;

    /**
     * Who a cursor is for.
     *
     * @param namespace as the client sees it in replies
     * @param needs what the user must still be allowed at each batch
     * @param timeLimitMillis for each batch
     * @param command that opened it
     */
    public record Owner(
            String namespace,
            Access.@Nullable User login,
            List<Need> needs,
            @Nullable UUID session,
            Operation operation,
            long timeLimitMillis,
            boolean noTimeout,
            BsonDocument command) {
        public @Nullable UUID user() {
            return login == null ? null : login.id();
        }
    }

    private record Cursor(
            Owner owner,
            Results results,
            AtomicBoolean inUse,
            Deadline idle,
            long createdMillis,
            AtomicReference<Execution> past) {}

    /** A cursor, with the batches that it has returned. */
    public record Status(long id, Owner owner, boolean inUse, long createdMillis, long idleMillis, Execution past) {}

    public ClientCursors(Env env, QueryMemory memory, QueryStats stats) {
        this.stats = stats;
        this.env = env;
        this.memory = memory;
    }

    /** Takes the first batch and returns the reply, which names a cursor if there is more. */
    public CompletableFuture<BsonDocument> first(Owner owner, Results results, Reads.FirstBatch first) {
        CompletableFuture<List<RawDocument>> coming =
                first.only() ? results.only(first.size()) : results.next(first.size());
        // A client that has been told of its time limit would never come for the cursor.
        return checked(results, owner.operation.deadline().bound(coming)).thenApply(batch -> {
            long id = 0;
            if (results.exhausted() || first.only()) {
                results.close();
            } else if (cursors.size() >= MAX_CURSORS) {
                results.close();
                throw ErrorCode.OPERATION_FAILED.error("The router has its limit of " + MAX_CURSORS
                        + " open cursors: read some to their end, or close them");
            } else {
                id = env.random().nextLong(1, Long.MAX_VALUE);
                Execution past = Execution.first(
                        owner.operation.deadline().elapsedMicros(),
                        batch.size(),
                        owner.operation.cost().effort());
                keep(
                        id,
                        new Cursor(
                                owner,
                                results,
                                new AtomicBoolean(),
                                new Deadline(env, 0),
                                env.hostMillis(),
                                new AtomicReference<>(past)));
            }
            return reply("firstBatch", batch, id, owner, results);
        });
    }

    /** {@code waitMillis} is for a cursor that awaits data, and negative if it was not given. */
    public CompletableFuture<BsonDocument> more(
            long id,
            String namespace,
            @Nullable UUID user,
            @Nullable UUID session,
            int count,
            long waitMillis,
            Cost cost) {
        Cursor cursor = cursors.get(id);
        if (cursor == null) {
            memory.checkNotEvicted(id);
            throw ErrorCode.CURSOR_NOT_FOUND.error(
                    "Cursor " + id + " is not open on this router: it ended, was killed or timed out");
        }
        if (!Objects.equals(cursor.owner.user(), user)) {
            throw ErrorCode.UNAUTHORIZED.error("Cursor " + id + " is another user's");
        }
        if (!cursor.owner.namespace.equals(namespace)) {
            throw ErrorCode.UNAUTHORIZED.error(
                    "Cursor " + id + " reads " + cursor.owner.namespace + ", not " + namespace);
        }
        if (!Objects.equals(cursor.owner.session, session)) {
            throw ErrorCode.UNAUTHORIZED.error("Cursor " + id + " can only be read in the session that opened it");
        }
        boolean waits = cursor.results.waitUpTo(waitMillis < 0 ? DEFAULT_WAIT_MILLIS : waitMillis);
        if (!waits && waitMillis >= 0) {
            throw ErrorCode.BAD_VALUE.error(
                    "maxTimeMS on getMore is the wait of an awaitData cursor: give a time limit when opening the cursor");
        }
        if (!cursor.inUse.compareAndSet(false, true)) {
            throw ErrorCode.CURSOR_IN_USE.error("Cursor " + id + " is already making a batch");
        }
        if (waits) {
            cost.awaitData();
        }
        cost.continues(cursor.owner.operation.id());
        cursor.owner.operation.workspace().resume();
        // The command that opened the cursor has accounted for what came before.
        cursor.owner.operation.cost().moveTo(new Cost());
        cursor.owner.operation.deadline().restart(waits ? 0 : cursor.owner.timeLimitMillis);
        return checked(cursor.results, cursor.owner.operation.deadline().bound(cursor.results.next(count)))
                .thenApply(batch -> {
                    Operation operation = cursor.owner.operation;
                    cursor.past.updateAndGet(past -> past.andBatch(
                            operation.deadline().elapsedMicros(),
                            batch.size(),
                            operation.cost().effort()));
                    long next = cursor.results.exhausted() ? 0 : id;
                    if (next != 0) {
                        park(id, cursor);
                    }
                    return reply("nextBatch", batch, next, cursor.owner, cursor.results);
                })
                .whenComplete((reply, failure) -> {
                    if (failure != null || cursor.results.exhausted()) {
                        kill(id);
                    }
                    cursor.owner.operation.cost().moveTo(cost);
                    cursor.idle.restart(0);
                    cursor.inUse.set(false);
                });
    }

    private void keep(long id, Cursor cursor) {
        Workspace workspace = cursor.owner.operation.workspace();
        cursors.put(id, cursor);
        try {
            workspace.keepForCursor();
            workspace.countRequest(ValueSize.nominal(cursor.owner.command));
            park(id, cursor);
        } catch (RuntimeException e) {
            kill(id);
            throw e;
        }
    }

    /** Throws if the router has no memory for what the cursor keeps between batches. */
    private void park(long id, Cursor cursor) {
        cursor.results.handOver();
        cursor.owner.operation.workspace().idle(id, () -> kill(id));
    }

    private static CompletableFuture<List<RawDocument>> checked(
            Results results, CompletableFuture<List<RawDocument>> coming) {
        return coming.thenApply(ClientCursors::checkSizes).whenComplete((batch, failure) -> {
            if (failure != null) {
                results.close();
            }
        });
    }

    private static List<RawDocument> checkSizes(List<RawDocument> batch) {
        // A document above the limit always comes alone.
        if (batch.size() == 1 && batch.get(0).byteLength() > BsonLimits.MAX_DOCUMENT_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error(
                    "A result has " + batch.get(0).byteLength() + " bytes, and the limit is 16 MB");
        }
        return batch;
    }

    private static BsonDocument reply(String field, List<RawDocument> batch, long id, Owner owner, Results results) {

        Doc cursor = Doc.doc()
                .addArray(field, batch)
                .add("postBatchResumeToken", results.resumeToken())
                .add("id", id)
                .add("ns", owner.namespace)
                .add("partialResultsReturned", owner.operation.snapshot().isPartial() ? BsonBoolean.TRUE : null);
        return Doc.doc()
                .add("cursor", cursor.add("atClusterTime", owner.operation.reportedSnapshot()))
                .build();
    }

    public List<Need> needsOf(long id) {
        Cursor cursor = cursors.get(id);
        return cursor == null ? List.of() : cursor.owner.needs;
    }

    /** Kills it for its owner, or for a caller who may kill anybody's. Returns whether it was open. */
    public boolean kill(long id, Caller caller) {
        Cursor cursor = cursors.get(id);
        if (cursor != null && !caller.controls(cursor.owner.user(), "killAnyCursor")) {
            throw ErrorCode.UNAUTHORIZED.error("Cursor " + id + " is another user's");
        }
        return kill(id);
    }

    /** Returns whether the cursor was open. */
    public boolean kill(long id) {
        Cursor cursor = cursors.remove(id);
        if (cursor == null) {
            return false;
        }

        cursor.owner.operation.deadline().kill();
        cursor.results.close();
        cursor.owner.operation.workspace().closeOperation();
        stats.add(cursor.owner.namespace.split("\\.", 2)[0], cursor.owner.command, requireNonNull(cursor.past.get()));
        return true;
    }

    public void killOfSessions(Predicate<UUID> ended) {
        killIf(cursor -> cursor.owner.session != null && ended.test(cursor.owner.session));
    }

    public @Nullable Status status(long id) {
        Cursor cursor = cursors.get(id);
        return cursor == null
                ? null
                : new Status(
                        id,
                        cursor.owner,
                        cursor.inUse.get(),
                        cursor.createdMillis,
                        cursor.idle.elapsedMillis(),
                        requireNonNull(cursor.past.get()));
    }

    public List<Status> list() {
        return cursors.keySet().stream()
                .flatMap(id -> Stream.ofNullable(status(id)))
                .toList();
    }

    /** Keeps the cursors of sessions that are in use, though not for reading them. */
    public void refreshSessions(Set<UUID> sessions) {
        cursors.values().stream()
                .filter(cursor -> cursor.owner.noTimeout && sessions.contains(cursor.owner.session))
                .forEach(cursor -> cursor.idle.restart(0));
    }

    public void killIdle() {
        killIf(cursor -> !cursor.inUse.get()
                && cursor.idle.elapsedMillis() > (cursor.owner.noTimeout ? SESSION_IDLE_MILLIS : idleMillis));
    }

    public Stream<QuerySnapshot> snapshots() {
        return cursors.values().stream().map(cursor -> cursor.owner.operation.snapshot());
    }

    public long idleMillis() {
        return idleMillis;
    }

    public void setIdleMillis(long millis) {
        idleMillis = millis;
    }

    public int count() {
        return cursors.size();
    }

    private void killIf(Predicate<Cursor> doomed) {
        cursors.forEach((id, cursor) -> {
            if (doomed.test(cursor)) {
                kill(id);
            }
        });
    }
}
