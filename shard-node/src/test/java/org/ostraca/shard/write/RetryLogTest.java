package org.ostraca.shard.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.versioned.VersionedStore;

class RetryLogTest {

    private static final int STATEMENTS = 50_000;

    private final VersionedStore store = new VersionedStore(EngineKind.MEMORY.open(Path.of("unused")));
    private final Draft draft = new Draft(
            store,
            new AppliedState(SystemEnv.INSTANCE),
            new TransactionTable(
                    SystemEnv.INSTANCE, 1, MemoryTree.of(() -> null).transactions()),
            new HybridClock(SystemEnv.INSTANCE),
            MemoryTree.of(() -> null).newWriter(SystemEnv.INSTANCE));
    private final TransactionId retry = new TransactionId(UUID.randomUUID(), 1);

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
}
