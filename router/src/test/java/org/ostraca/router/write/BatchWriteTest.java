package org.ostraca.router.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;

class BatchWriteTest {
    private static final OstracaException DUPLICATE = ErrorCode.DUPLICATE_KEY.error("scripted");

    private final FakeCluster fake = new FakeCluster();

    @Test
    void anUnorderedCommandAsksEachShardOnceAndGoesOnAfterErrors() {
        failStatement(1);
        assertThat(run(inserts(false, null, "ababab"))).containsExactly("1", "DuplicateKey", "1", "1", "1", "1");
        assertThat(fake.writes()).containsExactlyInAnyOrder("a[0, 2, 4]", "b[1, 3, 5]");
    }

    @Test
    void anOrderedCommandGoesFromShardToShardUntilItsFirstError() {
        failStatement(2);
        assertThat(run(inserts(true, null, "aabba"))).containsExactly("1", "1", "DuplicateKey");
        assertThat(fake.writes()).containsExactly("a[0, 1]", "b[2, 3]");
    }

    @Test
    void aStatementThatCannotBeMadeFailsInItsTurn() {
        assertThat(run(withBadSecond(false))).containsExactly("1", "BadValue", "1");
        assertThat(run(withBadSecond(true))).containsExactly("1", "BadValue");
        failStatement(0);
        assertThat(run(withBadSecond(true))).containsExactly("DuplicateKey");
    }

    @Test
    void anOrderedCommandThatOftenChangesShardIsOneTransaction() {
        assertThat(run(inserts(true, null, "ababab"))).hasSize(6).containsOnly("1");
        assertThat(fake.writes()).containsExactlyInAnyOrder("a[0, 2, 4]", "b[1, 3, 5]");
        assertThat(fake.requests(WriteRequest.Write.class)).allMatch(write -> write.transaction() != null);
        assertThat(fake.asked(TransactionRequest.Decide.class)).hasSize(1);
    }

    @Test
    void afterAnErrorInThatTransactionOnlyTheStatementsBeforeItAreWritten() {
        failStatement(2);
        assertThat(run(inserts(true, null, "ababab"))).containsExactly("1", "1", "DuplicateKey");
        assertThat(fake.asked(TransactionRequest.Decide.class)).isEmpty();
        assertThat(fake.asked(TransactionRequest.Finish.class)).containsExactlyInAnyOrder("a", "b");
        assertThat(fake.writes()).hasSize(5).endsWith("a[0]", "b[1]", "a[2]");
    }

    @Test
    void aCommitWhoseOutcomeIsUnknownIsMadeGoodOnlyInARetryableCommand() {
        fake.on(TransactionRequest.Decide.class, (shard, decide) -> {
            throw ErrorCode.HOST_UNREACHABLE.error("scripted");
        });
        assertThat(run(inserts(true, null, "ababab"))).containsExactly("HostUnreachable");
        assertThat(fake.writes()).hasSize(2);
        assertThat(run(inserts(true, FakeCluster.RETRY, "ababab"))).hasSize(6).containsOnly("1");
    }

    @Test
    void whatAShardStoppedShortOfIsSentAgain() {
        fake.on(
                WriteRequest.Write.class,
                (shard, write) -> WriteRequest.Results.of(
                        List.of(FakeCluster.done(write.statements().get(0)))));
        assertThat(run(inserts(true, null, "aaa"))).containsExactly("1", "1", "1");
        assertThat(fake.writes()).containsExactly("a[0, 1, 2]", "a[1, 2]", "a[2]");
    }

    @Test
    void aLongCommandIsSentInBoundedGroups() {
        assertThat(run(inserts(false, null, "a".repeat(4_000)))).hasSize(4_000);
        assertThat(fake.requests(WriteRequest.Write.class))
                .extracting(write -> write.statements().size())
                .containsExactly(3_072, 928);
    }

    @Test
    void onlyWhatAStaleRouteMisdirectedIsSentToTheNewOwner() {
        fake.onStatement((shard, statement) -> {
            if (shard.equals("b")) {
                fake.moveAllTo("a");
                throw ErrorCode.STALE_CONFIG.error("scripted");
            }
            return FakeCluster.done(statement);
        });
        assertThat(run(inserts(false, null, "abab"))).hasSize(4).containsOnly("1");
        assertThat(fake.writes()).containsExactlyInAnyOrder("a[0, 2]", "b[1, 3]", "a[1, 3]");
    }

    @Test
    void aFenceIsWaitedOut() {
        fake.onStatement((shard, statement) -> {
            if (fake.writes().size() < 3) {
                throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("scripted");
            }
            return FakeCluster.done(statement);
        });
        assertThat(run(inserts(true, null, "a"))).containsExactly("1");
    }

    @Test
    void aWriteWhoseOutcomeIsUnknownFailsRatherThanRepeats() {
        fake.onStatement((shard, statement) -> {
            if (shard.equals("b")) {
                throw ErrorCode.HOST_UNREACHABLE.error("scripted");
            }
            return FakeCluster.done(statement);
        });
        assertThat(run(inserts(false, null, "bab"))).containsExactly("HostUnreachable", "1", "HostUnreachable");
        assertThat(fake.writes()).containsExactlyInAnyOrder("a[1]", "b[0, 2]");
    }

    @Test
    void aSupersededCommandFailsAsAWhole() {
        fake.onStatement((shard, statement) -> {
            throw ErrorCode.TRANSACTION_TOO_OLD.error("superseded");
        });
        assertThatThrownBy(inserts(false, FakeCluster.RETRY, "a").run()::join).hasMessageContaining("superseded");
    }

    @Test
    void aKilledCommandSendsNoMore() {
        fake.onStatement((shard, statement) -> {
            fake.operation.deadline().kill();
            return FakeCluster.done(statement);
        });
        assertThatThrownBy(inserts(true, null, "ab").run()::join).hasMessageContaining("killed");
        assertThat(fake.writes()).containsExactly("a[0]");
    }

    @Test
    void aShardJudgesADocumentThatTheRouteCannotPlace() {
        assertThat(run(batch(true, null).add(0, () -> insert(0, "{k: [1]}")))).containsExactly("1");
    }

    @Test
    void aWriteToManyDocumentsAddsUpItsShardsAndIsNeverRetryable() {
        assertThat(run(batch(true, FakeCluster.RETRY).addModification(0, () -> fake.update("{}", true, false))))
                .containsExactly("InvalidOptions");
        assertThat(fake.writes()).isEmpty();
        assertThat(run(batch(true, null).addModification(0, () -> fake.update("{}", true, false))))
                .containsExactly("2");
    }

    @Test
    void anUpsertOfManyThatMatchesNothingInsertsOne() {
        fake.onStatement((shard, statement) ->
                ((Statement.Modify) statement).modification().multi()
                        ? Result.counted(0, 0, 0)
                        : FakeCluster.done(statement));
        assertThat(run(batch(true, null).addModification(0, () -> fake.update(FakeCluster.keyOn("b"), true, true))))
                .containsExactly("1");
        assertThat(fake.writes()).containsExactly("b[0]", "b[0]");
    }

    @Test
    void anUpsertWhoseDocumentBelongsElsewhereIsPlacedByTheRouter() {
        fake.onStatement(
                (shard, statement) -> fake.writes().size() == 1 ? Result.missed(0) : FakeCluster.done(statement));
        assertThat(run(batch(true, null).addModification(0, () -> fake.update(FakeCluster.keyOn("b"), false, true))))
                .containsExactly("1");
        assertThat(fake.asked(WriteRequest.Probe.class)).containsExactly("b");
    }

    @Test
    void onlyAStatementThatWouldInsertMakesTheCollection() {
        fake.exists = false;
        assertThat(run(batch(false, FakeCluster.RETRY)
                        .addModification(0, () -> fake.update("{}", false, false))
                        .addModification(1, () -> fake.update("{k: {$unknown: 1}}", false, true))))
                .containsExactly("0", "BadValue");
        assertThat(fake.exists).isFalse();
        assertThat(fake.asked(WriteRequest.Forgo.class)).containsExactlyInAnyOrder("a", "b");

        assertThat(run(inserts(true, null, "a"))).containsExactly("1");
        assertThat(fake.exists).isTrue();
    }

    /** For each statement, its count or the name of its error. */
    private static List<String> run(BatchWrite batch) {
        List<Result> results = batch.run().join();
        assertThat(results)
                .extracting(Result::id)
                .isEqualTo(IntStream.range(0, results.size()).boxed().toList());
        return results.stream()
                .map(result -> result.error() == null
                        ? String.valueOf(result.matched())
                        : result.error().getString("codeName").getValue())
                .toList();
    }

    private void failStatement(int id) {
        fake.onStatement((shard, statement) ->
                statement.id() == id ? Result.failed(id, DUPLICATE) : FakeCluster.done(statement));
    }

    private BatchWrite batch(boolean ordered, TransactionId retry) {
        return new BatchWrite(fake.cluster, fake.options(ordered, retry));
    }

    /** Each letter is a document for the shard of that name. */
    private BatchWrite inserts(boolean ordered, TransactionId retry, String shards) {
        BatchWrite batch = batch(ordered, retry);
        IntStream.range(0, shards.length())
                .forEach(id -> batch.add(id, () -> insert(id, FakeCluster.keyOn(shards.substring(id, id + 1)))));
        return batch;
    }

    private BatchWrite withBadSecond(boolean ordered) {
        return inserts(ordered, null, "a")
                .add(1, () -> {
                    throw ErrorCode.BAD_VALUE.error("scripted");
                })
                .add(2, () -> insert(2, "{}"));
    }

    private static Statement insert(int id, String document) {
        return new Statement.Insert(id, RawDocument.of(BsonDocument.parse(document)));
    }
}
