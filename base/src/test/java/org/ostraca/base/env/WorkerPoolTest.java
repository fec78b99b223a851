package org.ostraca.base.env;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.base.async.Futures;

class WorkerPoolTest {
    @AutoClose
    private final WorkerPool pool = new WorkerPool(SystemEnv.INSTANCE, "test", 2);

    private final CompletableFuture<Void> gate = new CompletableFuture<>();

    @Test
    void runsNoMoreAtOnceThanItsSizeAndAllInTheEnd() {
        AtomicInteger active = new AtomicInteger();
        List<CompletableFuture<Integer>> tasks = Stream.generate(() -> pool.submit(() -> {
                    int others = active.getAndIncrement();
                    gate.join();
                    active.decrementAndGet();
                    return others;
                }))
                .limit(500)
                .toList();
        assertThat(pool.load()).isEqualTo(500);
        gate.complete(null);

        assertThat(SystemEnv.INSTANCE.await(Futures.all(tasks))).hasSize(500).allMatch(others -> others < 2);
    }

    @Test
    void tasksThatAwaitGiveTheirPlacesToOthers() {
        List<CompletableFuture<Void>> waiting = Stream.generate(() -> pool.submit(() -> SystemEnv.INSTANCE.await(gate)))
                .limit(6)
                .toList();

        assertThat(pool.submit(() -> 1).join()).isEqualTo(1);
        assertThat(waiting).noneMatch(CompletableFuture::isDone);
        gate.complete(null);
        SystemEnv.INSTANCE.await(Futures.all(waiting));
    }

    @Test
    void goesOnAfterTasksThatThrow() {
        for (int i = 0; i < 5; i++) {
            assertThatThrownBy(pool.submit(() -> {
                        throw new IllegalStateException("broken");
                    })::join)
                    .hasRootCauseMessage("broken");
        }

        assertThat(pool.submit(() -> 1).join()).isEqualTo(1);
    }

    @Test
    void refusesWorkPastItsQueueAndOnceClosed() {
        for (int i = 0; i < 10_002; i++) {
            assertThat(pool.submit(gate::join)).isNotDone();
        }
        assertThatThrownBy(pool.submit(() -> 1)::join).hasMessageContaining("overloaded");
        gate.complete(null);
        pool.close();

        assertThatThrownBy(pool.submit(() -> 1)::join).hasMessageContaining("stopping");
    }
}
