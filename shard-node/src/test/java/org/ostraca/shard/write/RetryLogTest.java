package org.ostraca.shard.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.versioned.VersionedStore;

class RetryLogTest {

    private static final int STATEMENTS = 50_000;

    private final VersionedStore store = new VersionedStore(EngineKind.MEMORY.open(Path.of("unused")));
    private final TransactionId retry = new TransactionId(UUID.randomUUID(), 1);
    private final TransactionId later = new TransactionId(retry.session(), 2);
    private Draft draft = newDraft();

    /** An ordered insert on a hashed key leaves a record for nearly every document. */
    @Test
    void theRecordsOfALongCommandAreAdoptedAsFewAndOnlyOnce() {
        List<RetryRecord> records = IntStream.range(0, STATEMENTS)
                .mapToObj(id -> new RetryRecord(
                        retry,
                        1,
                        List.of(new RetryRecord.Entry(RetryRecord.Kind.RESULT, 0, Result.counted(id, id, 0)))))
                .toList();
        RetryLog.adopt(draft, records.subList(STATEMENTS / 2, STATEMENTS));
        RetryLog.adopt(draft, records);

        List<RetryRecord> stored = RetryLog.recordsOf(draft, retry.session());
        assertThat(stored).hasSizeLessThan(STATEMENTS / 100);
        assertThat(stored.stream().mapToInt(record -> record.entries().size()).sum())
                .isEqualTo(STATEMENTS);
        RetryLog log = RetryLog.open(draft, retry);
        assertThat(IntStream.range(0, STATEMENTS))
                .allMatch(id -> log.find(RetryRecord.Kind.RESULT, id, 0).matched() == id);
    }

    @Test
    void everyTurnOfACommandIsFoundByTheNextLeader() {
        List<Integer> done = List.of(20, 3, 9, 4);
        done.forEach(statement -> save(retry, result(statement)));
        failOver();
        RetryLog log = RetryLog.open(draft, retry);
        for (int statement = 0; statement < 25; statement++) {
            assertThat(log.recorded(statement, 0))
                    .isEqualTo(done.contains(statement) ? result(statement).result() : null);
        }
    }

    @Test
    void aMissHoldsForItsRoundAndAResultForAll() {
        save(retry, new RetryRecord.Entry(RetryRecord.Kind.MISS, 1, Result.missed(0)));
        save(retry, new RetryRecord.Entry(RetryRecord.Kind.CHOICE, 2, Result.counted(0, 0, 0)));
        assertThat(RetryLog.open(draft, retry).recorded(0, 1)).isEqualTo(Result.missed(0));
        assertThat(RetryLog.open(draft, retry).recorded(0, 2)).isNull();
        save(retry, result(0));
        assertThat(RetryLog.open(draft, retry).recorded(0, 1))
                .isEqualTo(result(0).result());
    }

    @Test
    void aLaterCommandReplacesAllRecordsAndALateTryIsRefused() {
        IntStream.range(0, 3).forEach(statement -> save(retry, result(statement)));
        assertThat(RetryLog.open(draft, later).recorded(0, 0)).isNull();
        save(later, result(7));
        failOver();
        assertThat(RetryLog.recordsOf(draft, retry.session()))
                .extracting(RetryRecord::entries)
                .containsExactly(List.of(result(7)));
        assertThat(draft.view().getPlain(Keys.earlierRetries(retry.session(), 1)))
                .isNull();
        assertThatThrownBy(() -> RetryLog.open(draft, retry))
                .matches(error -> OstracaException.from(error).is(ErrorCode.TRANSACTION_TOO_OLD));
    }

    @Test
    void adoptingReplacesNeitherAResultNorALaterCommand() {
        save(later, result(0));
        RetryRecord.Entry other = new RetryRecord.Entry(RetryRecord.Kind.RESULT, 0, Result.counted(0, 0, 0));
        RetryLog.adopt(draft, List.of(record(later, other, result(1)), record(retry, result(2))));
        assertThat(RetryLog.recordsOf(draft, retry.session()))
                .flatExtracting(RetryRecord::entries)
                .containsExactlyInAnyOrder(result(0), result(1));
    }

    @Test
    void aDeferredRecordIsNewOnlyIfNoOtherTryHasDoneAnyOfIt() {
        save(later, result(0));
        assertThat(RetryLog.isNew(draft, record(later, result(1)))).isTrue();
        assertThat(RetryLog.isNew(draft, record(later, result(1), result(0)))).isFalse();
        assertThat(RetryLog.isNew(draft, record(retry, result(1)))).isFalse();
    }

    @Test
    void onlyACommitGivesACommitTime() {
        save(retry, result(0));
        assertThat(RetryLog.commitTime(draft, retry)).isZero();
        RetryLog.adopt(draft, List.of(RetryLog.commitRecord(later, 42)));
        assertThat(RetryLog.commitTime(draft, later)).isEqualTo(42);
        assertThatThrownBy(() -> RetryLog.commitTime(draft, retry), "Zero would say that it had aborted")
                .hasMessageContaining("gone on to txnNumber 2");
    }

    @Test
    void aSessionExpiresWholeOnceItsLatestWriteIsOldEnough() {
        save(retry, result(0));
        long between = draft.nextTimestamp();
        save(retry, result(1));
        RetryLog.expire(draft, retry.session(), between);
        assertThat(RetryLog.open(draft, retry).recorded(0, 0)).isNotNull();

        RetryLog.expire(draft, retry.session(), draft.nextTimestamp());
        assertThat(RetryLog.open(draft, retry).recorded(0, 0)).isNull();
        assertThat(RetryLog.recordsOf(draft, retry.session())).isEmpty();
        assertThat(draft.view().getPlain(Keys.earlierRetries(retry.session(), 0)))
                .isNull();
    }

    private void save(TransactionId command, RetryRecord.Entry entry) {
        RetryLog log = RetryLog.open(draft, command);
        log.add(entry.kind(), entry.round(), entry.result());
        log.save();
    }

    private static RetryRecord.Entry result(int statement) {
        return new RetryRecord.Entry(RetryRecord.Kind.RESULT, 0, Result.counted(statement, 1, 1));
    }

    private static RetryRecord record(TransactionId command, RetryRecord.Entry... entries) {
        return new RetryRecord(command, 1, List.of(entries));
    }

    /** Leaves only what is stored. */
    private void failOver() {
        store.apply(ByteBuffer.wrap(draft.seal().encode()), new byte[] {1}, (key, value) -> {});
        draft = newDraft();
    }

    private Draft newDraft() {
        MemoryTree memory = MemoryTree.of(() -> null);
        return new Draft(
                store,
                new AppliedState(SystemEnv.INSTANCE),
                new TransactionTable(SystemEnv.INSTANCE, 1, memory.transactions()),
                new HybridClock(SystemEnv.INSTANCE),
                memory.newWriter(SystemEnv.INSTANCE));
    }
}
