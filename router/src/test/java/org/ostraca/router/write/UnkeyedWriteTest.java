package org.ostraca.router.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.bson.Records;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;

class UnkeyedWriteTest {
    private static final Result CHANGED = Result.counted(0, 1, 1);
    private static final Result NOTHING = Result.counted(0, 0, 0);

    private final FakeCluster fake = new FakeCluster();

    @Test
    void onlyTheCandidateThatSortsFirstIsChanged() {
        candidates(Map.of("a", candidate("a", 1, 0x80), "b", candidate("b", 2, 0x7f)));
        assertThat(run("{}", false, null)).isEqualTo(CHANGED);
        assertThat(fake.writes()).containsExactly("b[0]");
        assertThat(reaches()).containsExactly(pinned("b", 1, 2));
        assertThat(fake.asked(WriteRequest.Choose.class)).isEmpty();
    }

    @Test
    void aRetryFollowsTheChoiceThatTheHomeOfItsSessionHas() {
        candidates(Map.of("a", candidate("a", 1, 0)));
        UnkeyedWrite.Choice first = new UnkeyedWrite.Choice(FakeCluster.tokenOn("b"), new BsonInt32(2), true, 1);
        fake.on(WriteRequest.Choose.class, (shard, choose) -> new WriteRequest.Chosen(Records.encode(first)));
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(CHANGED);
        assertThat(fake.asked(WriteRequest.Choose.class)).containsExactly(FakeCluster.homeOfSession());
        assertThat(fake.writes()).containsExactly("b[0]");
        assertThat(reaches()).containsExactly(pinned("b", 1, 2));
    }

    /** A token means nothing under another shard key. */
    @Test
    void aChoiceMadeBeforeAReshardIsMadeAgain() {
        candidates(Map.of("a", candidate("a", 1, 0)));
        UnkeyedWrite.Choice old = new UnkeyedWrite.Choice(FakeCluster.tokenOn("b"), new BsonInt32(2), true, 3);
        fake.reshard(4);
        fake.on(
                WriteRequest.Choose.class,
                (shard, choose) ->
                        new WriteRequest.Chosen(choose.round() == 1 ? Records.encode(old) : choose.choice()));
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(CHANGED);
        assertThat(reaches()).containsExactly(pinned("a", 2, 1));
    }

    @Test
    void aRecordedResultEndsARetryThoughAnotherDocumentMatches() {
        Result first = Result.counted(0, 1, 0);
        candidates(Map.of("a", candidate("a", 1, 0), "b", recorded(first)));
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(first);
        assertThat(fake.writes()).isEmpty();
    }

    @Test
    void aMissStartsAnotherRoundWithAnotherChoice() {
        candidates(Map.of("a", candidate("a", 1, 0)));
        fake.onStatement((shard, statement) -> {
            candidates(Map.of("b", candidate("b", 2, 0)));
            return shard.equals("a") ? Result.missed(0) : CHANGED;
        });
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(CHANGED);
        assertThat(reaches()).containsExactly(pinned("a", 1, 1), pinned("b", 2, 2));
        assertThat(fake.requests(WriteRequest.Choose.class))
                .extracting(WriteRequest.Choose::round)
                .containsExactly(1, 2);
    }

    /** Another try may still hit in this round, so only a recorded miss may end it. */
    @Test
    void neitherARefusalNorAnEmptyReplyEndsARound() {
        fake.on(WriteRequest.Probe.class, (shard, probe) -> candidate("a", 1, 0));
        fake.on(WriteRequest.Write.class, (shard, write) -> {
            if (shard.equals("a")) {
                fake.moveAllTo("b");
                throw ErrorCode.STALE_CONFIG.error("scripted");
            }
            return WriteRequest.Results.of(fake.writes().size() < 3 ? List.of() : List.of(CHANGED));
        });
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(CHANGED);
        assertThat(fake.writes()).containsExactly("a[0]", "b[0]", "b[0]");
        assertThat(reaches()).containsOnly(pinned("a", 1, 1));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "{_id: 1}; 1; false; 0",
                "{_id: 1}; 2; false; 1",
                "{_id: 1}; 1; true; 1",
                "{_id: {$in: [1, 2]}}; 1; false; 1",
                "{x: 1}; 1; false; 1"
            })
    void theChoiceGoesUnrecordedOnlyWhereThereIsNoOther(String filter, int matches, boolean upsert, int choices) {
        fake.on(
                WriteRequest.Probe.class,
                (shard, probe) ->
                        matches == 2 || shard.equals("a") ? candidate(shard, 1, 0) : FakeCluster.NO_CANDIDATE);
        assertThat(run(filter, upsert, FakeCluster.RETRY)).isEqualTo(CHANGED);
        assertThat(fake.asked(WriteRequest.Choose.class)).hasSize(choices);
    }

    @Test
    void thatNothingMatchedIsRecordedOnEveryShardIfItCanBeRetried() {
        assertThat(run("{}", false, null)).isEqualTo(NOTHING);
        assertThat(fake.asked(WriteRequest.Forgo.class)).isEmpty();
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(NOTHING);
        assertThat(fake.asked(WriteRequest.Forgo.class)).containsExactlyInAnyOrder("a", "b");
        assertThat(fake.writes()).isEmpty();
    }

    @Test
    void aTryThatAppliedOutweighsAShardThatRecordedNoMatch() {
        candidates(Map.of("a", recorded(NOTHING)));
        fake.on(
                WriteRequest.Forgo.class,
                (shard, forgo) -> WriteRequest.Results.of(List.of(shard.equals("b") ? CHANGED : NOTHING)));
        assertThat(run("{}", false, FakeCluster.RETRY)).isEqualTo(CHANGED);
    }

    @Test
    void anUpsertAgreesOnItsNewIdAndGoesWhereItsDocumentBelongs() {
        run("{x: 1}", true, FakeCluster.RETRY);
        UnkeyedWrite.Choice agreed =
                Records.decode(fake.requests(WriteRequest.Choose.class).get(0).choice(), UnkeyedWrite.Choice.class);
        assertThat(agreed.id()).isInstanceOf(BsonObjectId.class);
        Scope withoutKey = Scope.of(FakeCluster.KEY.tokenOf(new BsonDocument()));
        assertThat(reaches()).containsExactly(new Statement.Reach(withoutKey, 1, agreed.id(), false, List.of()));
    }

    @Test
    void aDroppedCollectionIsMadeAgainOnlyForAnUpsert() {
        fake.exists = false;
        assertThat(run("{}", false, null)).isEqualTo(NOTHING);
        assertThat(fake.exists).isFalse();
        assertThat(run("{}", true, null)).isEqualTo(CHANGED);
        assertThat(fake.exists).isTrue();
    }

    private Result run(String filter, boolean upsert, TransactionId retry) {
        Statement.Modify statement = new Statement.Modify(
                0, fake.update(filter, false, upsert), Statement.Reach.of(new Scope(List.of(), List.of())));
        return new UnkeyedWrite(fake.cluster, fake.options(true, retry), statement)
                .run()
                .join();
    }

    private void candidates(Map<String, WriteRequest.Candidate> byShard) {
        fake.on(WriteRequest.Probe.class, (shard, probe) -> byShard.getOrDefault(shard, FakeCluster.NO_CANDIDATE));
    }

    private List<Statement.Reach> reaches() {
        return fake.requests(WriteRequest.Write.class).stream()
                .map(write -> ((Statement.Modify) write.statements().get(0)).reach())
                .toList();
    }

    private static WriteRequest.Candidate candidate(String shard, int id, int sortKey) {
        return new WriteRequest.Candidate(
                null, FakeCluster.tokenOn(shard), new BsonInt32(id), new byte[] {(byte) sortKey}, 0, null);
    }

    private static WriteRequest.Candidate recorded(Result result) {
        return new WriteRequest.Candidate(result, null, null, null, 0, null);
    }

    private static Statement.Reach pinned(String shard, int round, int id) {
        return new Statement.Reach(Scope.of(FakeCluster.tokenOn(shard)), round, new BsonInt32(id), true, List.of());
    }
}
