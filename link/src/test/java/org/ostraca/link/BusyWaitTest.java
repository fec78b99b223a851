package org.ostraca.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.SelectStrategy;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class BusyWaitTest {
    private static final long LIMIT = 1_000;

    private final Semaphore pollers = new Semaphore(1);
    private long now;

    private BusyWait loop(long limit) {
        return new BusyWait(Duration.ofNanos(limit), pollers, () -> now);
    }

    /** Plays a wait for a message that comes after this long, and returns how much of it the loop spent polling. */
    private long await(BusyWait loop, long nanos) throws Exception {
        long start = now;
        long arrival = now + nanos;
        while (loop.calculateStrategy(() -> now >= arrival ? 1 : 0, false) == SelectStrategy.CONTINUE) {
            now++;
        }
        long polled = now - start;
        now = arrival;
        return polled;
    }

    private long awaitMany(BusyWait loop, long... waits) throws Exception {
        long polled = 0;
        for (int round = 0; round < 100; round++) {
            for (long wait : waits) {
                polled += await(loop, wait);
            }
        }
        return polled;
    }

    @Test
    void pollsBetweenCloseMessagesAndNeverPastTheLimit() throws Exception {
        BusyWait loop = loop(LIMIT);
        awaitMany(loop, 100);

        assertThat(await(loop, 100)).isEqualTo(100);
        assertThat(await(loop, 50 * LIMIT)).isEqualTo(LIMIT);
        assertThat(pollers.availablePermits()).isEqualTo(1);
    }

    @Test
    void stopsPollingSoonAfterTheTrafficThinsOut() throws Exception {
        BusyWait loop = loop(LIMIT);
        awaitMany(loop, 100);

        assertThat(awaitMany(loop, 2 * LIMIT)).isEqualTo(3 * LIMIT);
    }

    @Test
    void aTaskEndsTheWaitAsAMessageDoes() throws Exception {
        BusyWait loop = loop(LIMIT);
        awaitMany(loop, 100);
        assertThat(loop.calculateStrategy(() -> 0, false)).isEqualTo(SelectStrategy.CONTINUE);
        now += LIMIT - 1;
        loop.ranTasks();

        assertThat(pollers.availablePermits()).isEqualTo(1);
        assertThat(await(loop, LIMIT - 1)).isEqualTo(LIMIT - 1);
    }

    @Test
    void sleepsWhenRequestsComeOneByOne() throws Exception {
        assertThat(awaitMany(loop(LIMIT), 100, 100, 100, 5 * LIMIT)).isZero();
    }

    @Test
    void sleepsWhileAnotherLoopPolls() throws Exception {
        pollers.acquire();

        assertThat(awaitMany(loop(LIMIT), 100)).isZero();
    }

    @Test
    void neverPollsWithALimitOfZero() throws Exception {
        assertThat(awaitMany(loop(0), 1)).isZero();
    }

    @Test
    void doesNotSleepOnQueuedTasks() throws Exception {
        BusyWait loop = loop(LIMIT);
        await(loop, 100);

        assertThat(loop.calculateStrategy(() -> 0, true)).isZero();
    }
}
