package org.ostraca.shard.commit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.link.Done;
import org.ostraca.link.Request;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.RetryLog;

class ResolverTest {
    private static final TransactionId FIRST = new TransactionId(new UUID(0, 1), 1);
    private static final TransactionId SECOND = new TransactionId(new UUID(0, 2), 1);
    private static final OstracaException FAILURE = ErrorCode.INTERNAL_ERROR.error("scripted");

    private final FakeShard shard = new FakeShard();
    private final TransactionTable table = shard.commits.table();
    private final Resolver resolver = new Resolver(shard.store, shard.commits, shard.cluster);

    @AfterEach
    void stop() {
        shard.close();
    }

    @ParameterizedTest
    @CsvSource({"true, 10", "false, 60"})
    void anOpenTransactionIsAbortedWhenItsLifeIsOver(boolean own, int seconds) {
        open(FIRST, own);
        IntStream.range(0, seconds).forEach(second -> run());
        assertThat(table.find(FIRST)).isNotNull();
        run();
        assertThat(table.find(FIRST)).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPreparedTransactionEndsAsItsDecisionShardSays(boolean committed) {
        long prepared = prepare(FIRST);
        assertThat(run()).as("Its driver may be alive").isEmpty();
        shard.passSeconds(3);
        FakeShard.Call asked = only(run(), "a", new TransactionRequest.Resolve(FIRST, false));
        asked.reply().complete(new TransactionRequest.Time(committed ? prepared + 1 : 0));

        assertThat(run()).isEmpty();
        assertThat(table.inDoubt(FIRST)).isNull();
        assertThat(isStored(Keys.PREPARED, FIRST)).isFalse();
        List<RetryRecord> written = shard.onWriter(draft -> RetryLog.recordsOf(draft, FIRST.session()));
        assertThat(written).hasSize(committed ? 1 : 0);
    }

    @Test
    void withoutAnAnswerItStaysPreparedAndIsAskedAboutOnceAtATime() {
        prepare(FIRST);
        shard.passSeconds(3);
        FakeShard.Call asked = only(run(), "a", new TransactionRequest.Resolve(FIRST, false));
        IntStream.range(0, 100).forEach(second -> assertThat(run()).isEmpty());
        asked.reply().completeExceptionally(FAILURE);

        only(run(), "a", asked.request());
        assertThat(table.inDoubt(FIRST)).isNotNull();
        assertThat(isStored(Keys.PREPARED, FIRST)).isTrue();
    }

    @Test
    void aDecisionIsKeptUntilEveryPreparedShardHasIt() {
        decide(FIRST, List.of("a", "b"), List.of());
        List<FakeShard.Call> told = run();
        assertThat(told).extracting(FakeShard.Call::group).containsExactlyInAnyOrder("a", "b");
        told.get(0).reply().complete(Done.DONE);
        assertThat(run()).as("One is still being told").isEmpty();
        told.get(1).reply().completeExceptionally(FAILURE);
        assertThat(isStored(Keys.DECISION, FIRST)).isTrue();

        run().forEach(call -> call.reply().complete(Done.DONE));
        assertThat(isStored(Keys.DECISION, FIRST)).isFalse();
        assertThat(run()).isEmpty();
    }

    @Test
    void decisionsForTheSameShardsAreToldTogether() {
        List<TransactionRequest.Ending> endings =
                List.of(decide(FIRST, List.of("a"), List.of()), decide(SECOND, List.of("a"), List.of()));
        only(run(), "a", new TransactionRequest.Finish(endings));
    }

    @Test
    void aShardThatFailsKeepsOnlyItsOwnDecisions() {
        decide(FIRST, List.of("a"), List.of());
        decide(SECOND, List.of("b"), List.of());
        for (FakeShard.Call call : run()) {
            if (call.group().equals("a")) {
                call.reply().completeExceptionally(FAILURE);
            } else {
                call.reply().complete(Done.DONE);
            }
        }
        assertThat(isStored(Keys.DECISION, FIRST)).isTrue();
        assertThat(isStored(Keys.DECISION, SECOND)).isFalse();
    }

    @Test
    void aDecisionThatMadeACollectionIsKeptUntilTheCatalogHasIt() {
        Namespace created = new Namespace("db", "new");
        decide(FIRST, List.of(), List.of(created));
        FakeShard.Call asked = only(run(), ReplicaGroup.CATALOG, new CatalogRequest.Lookup(created));
        assertThat(isStored(Keys.DECISION, FIRST)).isTrue();
        asked.reply().complete(new CatalogRequest.Found(shard.topology, List.of(), 0, false));
        assertThat(isStored(Keys.DECISION, FIRST)).isFalse();
    }

    /** Runs the resolver once, with the writer idle before and after, and returns what it asked of others. */
    private List<FakeShard.Call> run() {
        shard.onWriter(draft -> Done.DONE);
        shard.calls.clear();
        resolver.run();
        shard.onWriter(draft -> Done.DONE);
        return List.copyOf(shard.calls);
    }

    private static FakeShard.Call only(List<FakeShard.Call> calls, String group, Request<?> request) {
        assertThat(calls).extracting(FakeShard.Call::group).containsExactly(group);
        assertThat(calls.get(0).request()).isEqualTo(request);
        return calls.get(0);
    }

    /** Its one write is a retry record. */
    private TransactionRequest.Ref open(TransactionId id, boolean own) {
        TransactionRequest.Ref ref = new TransactionRequest.Ref(id, 1, 0, 1, own, false);
        RetryRecord.Entry entry = new RetryRecord.Entry(RetryRecord.Kind.RESULT, 0, Result.counted(0, 1, 1));
        shard.onWriter(draft -> table.join(ref, 1).retries().add(new RetryRecord(id, 0, List.of(entry))));
        return ref.withTerm(FakeShard.TERM);
    }

    private long prepare(TransactionId id) {
        return shard.commits
                .prepare(new TransactionRequest.Prepare(open(id, true), "a"))
                .join()
                .value();
    }

    private TransactionRequest.Ending decide(TransactionId id, List<String> prepared, List<Namespace> created) {
        TransactionRequest.Decide decide = new TransactionRequest.Decide(open(id, true), 0, prepared, created);
        return new TransactionRequest.Ending(
                id, shard.commits.decide(decide).join().value());
    }

    private boolean isStored(byte kind, TransactionId id) {
        return shard.onWriter(draft -> draft.view().getPlain(Commits.key(kind, id)) != null);
    }
}
