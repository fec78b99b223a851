package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.LocalTransaction;

/** What one session's latest command has done on this shard. Opened and saved within one decision. */
public final class RetryLog {
    private static final int REMEMBERED_SESSIONS = 4_096;

    /** Of adopted entries, so that finding one never decodes many. */
    private static final int ENTRIES_PER_RECORD = 256;

    private final Draft draft;
    private final TransactionId retry;
    private @Nullable Session stored;
    private final List<RetryRecord.Entry> added = new ArrayList<>();
    private final Map<Slot, Result> known = new HashMap<>();
    private final BitSet recordsRead = new BitSet();

    /**
     * The record under a session's key. Most commands need no other.
     *
     * @param earlier how many earlier records of the same command lie under numbered keys
     * @param highestStatement a statement above this is new, whatever those records say
     */
    record Head(RetryRecord latest, int earlier, int highestStatement) {}

    /** A {@link Head} without its entries, as which its bytes can be read too. */
    public record Summary(Latest latest, int earlier, int highestStatement) {
        public record Latest(TransactionId retry, long time) {}
    }

    /** What the writer remembers of a session. The index is made when a statement is first looked for. */
    record Session(Summary summary, RetryIndex index) {
        long txnNumber() {
            return summary.latest.retry().txnNumber();
        }
    }

    private record Slot(RetryRecord.Kind kind, int statement, int round) {}

    private RetryLog(Draft draft, TransactionId retry) {
        this.draft = draft;
        this.retry = retry;
        stored = session(draft, retry.session());
    }

    static RetryLog open(Draft draft, TransactionId retry) {
        RetryLog log = new RetryLog(draft, retry);
        if (log.isSuperseded()) {
            draft.env().reached(RarePath.RETRY_SUPERSEDED);
            throw ErrorCode.TRANSACTION_TOO_OLD.error("The session has gone on to txnNumber "
                    + requireNonNull(log.stored).txnNumber() + ", so " + retry.txnNumber() + " can no longer run");
        }
        return log;
    }

    private boolean isSuperseded() {
        return stored != null && stored.txnNumber() > retry.txnNumber();
    }

    /** Adds what another shard recorded and this one lacks, unless the session has gone on since. */
    public static void adopt(Draft draft, List<RetryRecord> records) {
        Map<TransactionId, List<RetryRecord.Entry>> commands = new LinkedHashMap<>();
        records.forEach(record -> commands.computeIfAbsent(record.retry(), first -> new ArrayList<>())
                .addAll(record.entries()));
        commands.forEach((retry, entries) -> new RetryLog(draft, retry).adopt(entries));
    }

    private void adopt(List<RetryRecord.Entry> entries) {
        if (isSuperseded()) {
            return;
        }
        List<RetryRecord.Entry> lacking = entries.stream()
                .filter(entry -> find(entry.kind(), entry.result().id(), entry.round()) == null)
                .sorted(Comparator.comparingInt(entry -> entry.result().id()))
                .toList();
        int each = draft.env().stepSize(ENTRIES_PER_RECORD);
        for (int from = 0; from < lacking.size(); from += each) {
            draft.env().reached(RarePath.RETRY_ADOPTED);
            store(lacking.subList(from, Math.min(lacking.size(), from + each)));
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
        Session stored = session(draft, session);
        if (stored != null && Timestamps.isBefore(stored.summary.latest.time(), idleSince)) {
            deleteEarlier(draft, stored.summary);
            draft.changes().deletePlain(Keys.retries(session));
            draft.recentSessions().remove(session);
        }
    }

    @Nullable
    Result find(RetryRecord.Kind kind, int statement, int round) {
        Session current = current();
        if (current == null || statement > current.summary.highestStatement) {
            return null;
        }
        while (current.index.records() <= current.summary.earlier) {
            current.index.add(read(current, current.index.records()));
        }
        for (int number : current.index.recordsWith(statement)) {
            if (!recordsRead.get(number)) {
                recordsRead.set(number);
                read(current, number)
                        .forEach(entry ->
                                known.put(new Slot(entry.kind(), entry.result().id(), entry.round()), entry.result()));
            }
        }
        return known.get(new Slot(kind, statement, round));
    }

    private List<RetryRecord.Entry> read(Session current, int number) {
        boolean latest = number == current.summary.earlier;
        byte[] bytes = requireNonNull(draft.view()
                .getPlain(latest ? Keys.retries(retry.session()) : Keys.earlierRetries(retry.session(), number)));
        return (latest ? Records.fromBytes(bytes, Head.class).latest : Records.fromBytes(bytes, RetryRecord.class))
                .entries();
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
        RetryLog log = new RetryLog(draft, record.retry());
        return !log.isSuperseded()
                && record.entries().stream()
                        .allMatch(entry -> log.recorded(entry.result().id(), entry.round()) == null);
    }

    /** How the statement ended, or that this round of it missed. */
    @Nullable
    Result recorded(int statement, int round) {
        Result result = find(RetryRecord.Kind.RESULT, statement, 0);
        return result != null ? result : find(RetryRecord.Kind.MISS, statement, round);
    }

    public static RetryRecord commitRecord(TransactionId transaction, long time) {
        return new RetryRecord(
                transaction,
                time,
                List.of(new RetryRecord.Entry(
                        RetryRecord.Kind.COMMIT, 0, Result.counted(0, 0, 0).at(time))));
    }

    /** The time at which a client's transaction committed, or zero. Throws if its session has gone on since. */
    public static long commitTime(Draft draft, TransactionId transaction) {
        Result commit = open(draft, transaction).find(RetryRecord.Kind.COMMIT, 0, 0);
        return commit == null ? 0 : commit.time();
    }

    /** Stores what was added in the open batch, with the writes that it describes. */
    void save() {
        if (!added.isEmpty()) {
            store(added);
        }
    }

    private void store(List<RetryRecord.Entry> entries) {
        int highest =
                entries.stream().mapToInt(entry -> entry.result().id()).max().orElseThrow();
        int earlier = 0;
        Session current = current();
        if (current != null) {
            Summary head = current.summary;
            // The record goes from the head as it is encoded there.
            RawDocument encoded =
                    new RawDocument(requireNonNull(draft.view().getPlain(Keys.retries(retry.session()))), 0);
            draft.changes()
                    .putPlain(
                            Keys.earlierRetries(retry.session(), head.earlier),
                            RawDocument.of(encoded.getDocument("latest")).toBytes());
            earlier = head.earlier + 1;
            highest = Math.max(highest, head.highestStatement);
        } else if (stored != null) {
            deleteEarlier(draft, stored.summary);
        }
        RetryRecord latest = new RetryRecord(retry, draft.nextTimestamp(), entries);
        draft.changes().putPlain(Keys.retries(retry.session()), Records.toBytes(new Head(latest, earlier, highest)));
        stored = remember(
                draft,
                new Summary(new Summary.Latest(retry, latest.time()), earlier, highest),
                current == null ? new RetryIndex() : current.index);
    }

    private @Nullable Session current() {
        return stored != null && stored.txnNumber() == retry.txnNumber() ? stored : null;
    }

    private static @Nullable Session session(Draft draft, UUID id) {
        Session recent = draft.recentSessions().get(id);
        if (recent != null) {
            return recent;
        }
        byte[] bytes = draft.view().getPlain(Keys.retries(id));
        return bytes == null ? null : remember(draft, Records.fromBytes(bytes, Summary.class), new RetryIndex());
    }

    private static Session remember(Draft draft, Summary summary, RetryIndex index) {
        Session session = new Session(summary, index);
        Map<UUID, Session> recent = draft.recentSessions();
        recent.put(summary.latest.retry().session(), session);
        if (recent.size() > draft.env().stepSize(REMEMBERED_SESSIONS)) {
            recent.remove(recent.keySet().iterator().next());
        }
        return session;
    }

    private static void deleteEarlier(Draft draft, Summary head) {
        for (int number = 0; number < head.earlier; number++) {
            draft.changes().deletePlain(Keys.earlierRetries(head.latest.retry().session(), number));
        }
    }
}
