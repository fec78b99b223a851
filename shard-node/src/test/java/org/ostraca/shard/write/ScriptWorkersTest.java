package org.ostraca.shard.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ostraca.base.async.Futures;
import org.ostraca.shard.ManualEnv;

/** One place, and a clock that stands still until the test ends a turn. */
class ScriptWorkersTest {
    private final ManualEnv env = new ManualEnv();
    private final ScriptWorkers workers = new ScriptWorkers(env, "test");
    private final CompletableFuture<Boolean> gate = new CompletableFuture<>();

    @AfterEach
    void open() {
        gate.complete(true);
    }

    private CompletableFuture<Thread> block() {
        return workers.enqueue(() -> {
            gate.join();
            return Thread.currentThread();
        });
    }

    @Test
    void shortTasksRunInOrderOnOneThreadWhateverTheyThrow() {
        CompletableFuture<Thread> first = block();
        CompletableFuture<Object> failed = workers.enqueue(() -> {
            throw new StackOverflowError();
        });
        CompletableFuture<Thread> last =
                workers.enqueue(() -> failed.isCompletedExceptionally() ? Thread.currentThread() : null);
        open();
        assertThat(last.join()).isSameAs(first.join());
    }

    @Test
    void aLongTaskHoldsUpOthersForOneTurn() {
        CompletableFuture<Thread> first = block();
        CompletableFuture<Thread> second = block();
        CompletableFuture<String> third = workers.enqueue(() -> "done");
        env.fireTimer();
        assertThat(third).isNotDone();
        env.fireTimer();
        assertThat(third.join()).isEqualTo("done");
        open();
        assertThat(first.join()).isNotSameAs(second.join());
    }

    @Test
    void aTaskThatGivesWayHoldsUpNoOther() {
        CompletableFuture<Boolean> waiting = workers.enqueue(() -> {
            workers.giveWay();
            return gate.join();
        });
        workers.enqueue(() -> gate.complete(true));
        assertThat(waiting.join()).isTrue();
    }

    @Test
    void whatIsPutOffRunsAfterTheWaitingTasks() {
        CompletableFuture<Boolean> afterThem = new CompletableFuture<>();
        block();
        assertThat(workers.defer(() -> afterThem.complete(false))).isFalse();
        CompletableFuture<String> waiting = workers.enqueue(() -> "done");
        assertThat(workers.defer(() -> afterThem.complete(waiting.isDone()))).isTrue();
        open();
        assertThat(afterThem.join()).isTrue();
    }

    @Test
    void whatIsPutOffWaitsForNoLongerThanATurn() {
        CompletableFuture<Boolean> ran = new CompletableFuture<>();
        block();
        block();
        workers.defer(() -> ran.complete(true));
        assertThat(ran).isNotDone();
        env.fireTimer();
        assertThat(ran).isDone();
    }

    @Test
    void pastItsLimitItRefusesAtOnce() {
        block();
        List<CompletableFuture<Integer>> waiting =
                Stream.generate(() -> workers.enqueue(() -> 1)).limit(10_000).toList();
        assertThat(workers.enqueue(() -> 1)).isCompletedExceptionally();
        open();
        assertThat(Futures.all(waiting).join()).hasSize(10_000);
    }

    @Test
    void lanesLeaveThreadsForWorkThatHoldsLocks() {
        env.setCores(128);
        ScriptWorkers many = new ScriptWorkers(env, "test");
        for (int i = 0; i < 100; i++) {
            many.enqueue(gate::join);
        }
        assertThat(many.runNow(() -> "done")).succeedsWithin(Duration.ofSeconds(10));
    }

    @Test
    void aNestedScriptRunsWhileOthersHaveAllThreads() {
        for (int i = 0; i < 100; i++) {
            workers.runNow(gate::join);
        }
        assertThat(workers.runNested(workers::isCurrent))
                .succeedsWithin(Duration.ofSeconds(10))
                .isEqualTo(true);
    }
}
