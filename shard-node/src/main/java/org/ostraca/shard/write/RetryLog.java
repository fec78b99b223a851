package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.wire.bson.Records;
import org.ostraca.wire.error.ErrorCode;
import org.ostraca.wire.time.Timestamps;

/** What one session's latest command has done on this shard. Opened and saved within one decision. */
public final class RetryLog {
    private static final int REMEMBERED_SESSIONS = 4_096;

    private final Draft draft;
    private final WriteRequest.Retry retry;
    private final @Nullable Summary stored;
    private final List<RetryRecord.Entry> added = new ArrayList<>();
    private @Nullable Map<Slot, Result> known;

    /**
     * The record under a session's key. Most commands need no other.
     *
     * @param earlier how many earlier records of the same command lie under numbered keys
     * @param highestStatement a statement above this is new, whatever those records say
     */
    record Head(RetryRecord latest, int earlier, int highestStatement) {}

    /** A {@link Head} without its entries, as which its bytes can be read too. */
    public record Summary(Latest latest, int earlier, int highestStatement) {
        public record Latest(WriteRequest.Retry retry, long time) {}
    }

    private record Slot(RetryRecord.Kind kind, int statement, int round) {}

    private RetryLog(Draft draft, WriteRequest.Retry retry, @Nullable Summary stored) {
        this.draft = draft;
        this.retry = retry;
        this.stored = stored;
    }

    static RetryLog open(Draft draft, WriteRequest.Retry retry) {
        Summary stored = summary(draft, retry.session());
        if (stored != null && stored.latest.retry().txnNumber() > retry.txnNumber()) {
            throw ErrorCode.TRANSACTION_TOO_OLD.error("The session has gone on to txnNumber "
                    + stored.latest.retry().txnNumber() + ", so " + retry.txnNumber() + " can no longer run");
        }
        return new RetryLog(draft, retry, stored);
    }

    /** Adds what another shard recorded and this one lacks, unless the session has gone on since. */
    public static void adopt(Draft draft, RetryRecord record) {
        Summary stored = summary(draft, record.retry().session());
        if (stored == null
                || stored.latest.retry().txnNumber() <= record.retry().txnNumber()) {
            RetryLog log = new RetryLog(draft, record.retry(), stored);
            record.entries().stream()
                    .filter(entry -> log.find(entry.kind(), entry.result().id(), entry.round()) == null)
                    .forEach(log.added::add);
            log.save();
        }
    }

    public static List<RetryRecord> recordsOf(Draft draft, UUID session) {
        byte[] bytes = draft.view().getPlain(Keys.retries(session));
        if (bytes == null) {
            return List.of();
        }
        Head head = Records.fromBytes(bytes, Head.class);
        List<RetryRecord> records = new ArrayList<>(List.of(head.latest));
        for (int number = 0; number < head.earlier; number++) {
            byte[] earlier = requireNonNull(draft.view().getPlain(Keys.earlierRetries(session, number)));
            records.add(Records.fromBytes(earlier, RetryRecord.class));
        }
        return records;
    }

    /** Forgets a session that has written nothing since the given time. */
    public static void expire(Draft draft, UUID session, long idleSince) {
        Summary head = summary(draft, session);
        if (head != null && Timestamps.isBefore(head.latest.time(), idleSince)) {
            deleteEarlier(draft, head);
            draft.changes().deletePlain(Keys.retries(session));
            draft.recentSessions().remove(session);
        }
    }

    @Nullable
    Result find(RetryRecord.Kind kind, int statement, int round) {
        Summary head = current();
        if (head == null || statement > head.highestStatement) {
            return null;
        }
        if (known == null) {
            known = new HashMap<>();
            for (RetryRecord record : recordsOf(draft, retry.session())) {
                for (RetryRecord.Entry entry : record.entries()) {
                    known.put(new Slot(entry.kind(), entry.result().id(), entry.round()), entry.result());
                }
            }
        }
        return known.get(new Slot(kind, statement, round));
    }

    void add(RetryRecord.Kind kind, int round, Result result) {
        added.add(new RetryRecord.Entry(kind, round, result));
    }

    /** Leaves what was added for the transaction to store when it commits. */
    void defer(LocalTransaction transaction) {
        transaction.retries().add(new RetryRecord(retry, 0, added));
    }

    /** Whether a deferred record can be adopted: no other try of its command has done any of it meanwhile. */
    public static boolean isNew(Draft draft, RetryRecord record) {
        Summary stored = summary(draft, record.retry().session());
        RetryLog log = new RetryLog(draft, record.retry(), stored);
        return (stored == null
                        || stored.latest.retry().txnNumber() <= record.retry().txnNumber())
                && record.entries().stream()
                        .allMatch(entry -> log.recorded(entry.result().id(), entry.round()) == null);
    }

    /** How the statement ended, or that this round of it missed. */
    @Nullable
    Result recorded(int statement, int round) {
        Result result = find(RetryRecord.Kind.RESULT, statement, 0);
        return result != null ? result : find(RetryRecord.Kind.MISS, statement, round);
    }

    public static RetryRecord commitRecord(WriteRequest.Retry transaction, long time) {
        return new RetryRecord(
                transaction,
                time,
                List.of(new RetryRecord.Entry(
                        RetryRecord.Kind.COMMIT, 0, Result.counted(0, 0, 0).at(time))));
    }

    /** The time at which a client's transaction committed, or zero. Throws if its session has gone on since. */
    public static long commitTime(Draft draft, WriteRequest.Retry transaction) {
        Result commit = open(draft, transaction).find(RetryRecord.Kind.COMMIT, 0, 0);
        return commit == null ? 0 : commit.time();
    }

    /** Stores what was added in the open batch, with the writes that it describes. */
    void save() {
        if (added.isEmpty()) {
            return;
        }
        int highest =
                added.stream().mapToInt(entry -> entry.result().id()).max().orElseThrow();
        int earlier = 0;
        Summary head = current();
        if (head != null) {
            byte[] previous = requireNonNull(draft.view().getPlain(Keys.retries(retry.session())));
            draft.changes()
                    .putPlain(
                            Keys.earlierRetries(retry.session(), head.earlier),
                            Records.toBytes(Records.fromBytes(previous, Head.class).latest));
            earlier = head.earlier + 1;
            highest = Math.max(highest, head.highestStatement);
        } else if (stored != null) {
            deleteEarlier(draft, stored);
        }
        RetryRecord latest = new RetryRecord(retry, draft.nextTimestamp(), added);
        draft.changes().putPlain(Keys.retries(retry.session()), Records.toBytes(new Head(latest, earlier, highest)));
        Map<UUID, Summary> recent = draft.recentSessions();
        recent.put(retry.session(), new Summary(new Summary.Latest(retry, latest.time()), earlier, highest));
        if (recent.size() > REMEMBERED_SESSIONS) {
            recent.remove(recent.keySet().iterator().next());
        }
    }

    private @Nullable Summary current() {
        return stored != null && stored.latest.retry().equals(retry) ? stored : null;
    }

    private static @Nullable Summary summary(Draft draft, UUID session) {
        Summary recent = draft.recentSessions().get(session);
        if (recent != null) {
            return recent;
        }
        byte[] bytes = draft.view().getPlain(Keys.retries(session));
        return bytes == null ? null : Records.fromBytes(bytes, Summary.class);
    }

    private static void deleteEarlier(Draft draft, Summary head) {
        for (int number = 0; number < head.earlier; number++) {
            draft.changes().deletePlain(Keys.earlierRetries(head.latest.retry().session(), number));
        }
    }
}
