package org.ostraca.replication.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.replication.lease.LeasedLeadership.LEASE_NANOS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.ostraca.base.time.Timestamps;
import org.ostraca.replication.LeadershipLostException;

class LeaseTest implements LeasedLeadership.Log {
    private final List<Fragment> log = new ArrayList<>();
    private long now;
    private final LeasedLeadership leadership = new LeasedLeadership(1, 500, 100, this, () -> now);

    @Override
    public void append(LeasedLeadership source, List<Fragment> batch) {
        log.addAll(batch);
    }

    @Override
    public void flush() {}

    @Override
    public void flushSoon() {}

    @Override
    public void ended(LeasedLeadership source) {
        source.failPending();
    }

    @Test
    void aLeaseStartsWithTheCommitButIsCountedFromTheProposal() {
        leadership.propose(new byte[1], 1_000);
        now = LEASE_NANOS - 1;
        assertThat(leadership.holdsLease(1_000)).isFalse();
        leadership.applied(1);
        assertThat(leadership.holdsLease(1_000)).isTrue();
        now++;
        assertThat(leadership.holdsLease(1_000)).isFalse();
    }

    @Test
    void theCeilingBoundsReadsAndNeverFalls() {
        leadership.propose(new byte[1], 1);
        leadership.propose(new byte[1], 1_000);
        leadership.propose(new byte[1], 900);
        leadership.propose(new byte[1], Timestamps.LAST);
        assertThat(log).extracting(Fragment::ceiling).containsExactly(500L, 1_100L, 1_100L, Timestamps.LAST);

        leadership.applied(1);
        leadership.applied(2);
        assertThat(leadership.holdsLease(1_100)).isTrue();
        assertThat(leadership.holdsLease(1_101)).isFalse();
    }

    @Test
    void readsRenewOnceWhenHalfOfTheLeaseOrOfTheCeilingIsUsed() {
        leadership.renewLease(1_000);
        leadership.applied(1);
        leadership.holdsLease(1_000);
        assertThat(log).hasSize(1);

        now = LEASE_NANOS / 2 + 1;
        leadership.holdsLease(1_000);
        leadership.holdsLease(1_000);
        assertThat(log).hasSize(2);

        leadership.applied(2);
        leadership.holdsLease(1_060);
        assertThat(log).extracting(Fragment::ceiling).containsExactly(1_100L, 1_100L, 1_160L);
    }

    @Test
    void concurrentRenewalsShareAnEntryThatCoversThem() {
        CompletableFuture<Void> first = leadership.renewLease(1_000);
        now++;
        CompletableFuture<Void> covered = leadership.renewLease(1_050);
        CompletableFuture<Void> beyond = leadership.renewLease(2_000);
        leadership.applied(1);

        assertThat(log).hasSize(2);
        assertThat(first).isCompleted();
        assertThat(covered).isCompleted();
        assertThat(beyond).isNotDone();
    }

    @Test
    void anEarlierEntryWhoseLeaseRanOutDoesNotServeARead() {
        leadership.propose(new byte[1], 1_000);
        now++;
        CompletableFuture<Void> read = leadership.renewLease(1_000);
        now += LEASE_NANOS;
        leadership.applied(1);
        assertThat(read).isNotDone();

        now += LEASE_NANOS;
        leadership.applied(2);
        assertThat(read).isCompleted();
    }

    @Test
    void anEndedLeadershipServesNothing() {
        leadership.renewLease(1_000);
        leadership.applied(1);
        CompletableFuture<Void> open = leadership.propose(new byte[1], 1_000);
        leadership.abandon();

        assertThat(leadership.holdsLease(1_000)).isFalse();
        assertThat(List.of(open, leadership.propose(new byte[1], 1_000), leadership.renewLease(1_000)))
                .allSatisfy(
                        future -> assertThatThrownBy(future::join).hasCauseInstanceOf(LeadershipLostException.class));
    }
}
