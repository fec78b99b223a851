package org.ostraca.replication.lease;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.LeadershipLostException;
import org.ostraca.replication.Position;

class ApplierTest implements LeasedLeadership.Log {
    private final ListState state = new ListState();
    private final List<Throwable> failures = new ArrayList<>();
    private final Applier applier = new Applier(SystemEnv.INSTANCE, state, failures::add);
    private long index;

    @Override
    public void append(LeasedLeadership leadership, List<Fragment> batch) {}

    @Override
    public void flush() {}

    @Override
    public void flushSoon() {}

    @Override
    public void ended(LeasedLeadership leadership) {}

    private static List<Fragment> batch(long term, long sequence, String text) {
        return Fragment.split(term, sequence, term * 100 + sequence, text.getBytes(UTF_8));
    }

    private void commit(long entryTerm, List<Fragment> fragments) {
        fragments.forEach(fragment -> applier.apply(entryTerm, index++, () -> fragment));
    }

    private LeasedLeadership lead(long term) {
        LeasedLeadership leadership = new LeasedLeadership(term, 0, 10, this, () -> 0);
        applier.announce(leadership);
        return leadership;
    }

    @Test
    void skipsEveryBatchAfterAMissingOneUntilTheNextTerm() {
        commit(1, batch(1, 1, "a"));
        commit(1, batch(1, 3, "after a gap"));
        commit(1, batch(1, 4, "after a skip"));
        assertThat(state.position()).isEqualTo(new Position(2, 1, 1, 101));

        commit(2, batch(2, 2, "without its first"));
        commit(3, batch(3, 1, "b"));
        assertThat(state.entries()).containsExactly("a", "b");
        assertThat(state.position()).isEqualTo(new Position(4, 3, 1, 301));
    }

    @Test
    void skipsABatchAppendedInALaterTermThanItWasDecidedIn() {
        commit(1, batch(1, 1, "a"));
        LeasedLeadership next = lead(3);
        commit(3, batch(1, 2, "stale"));

        assertThat(state.entries()).containsExactly("a");
        assertThat(next.hasEnded()).isFalse();
    }

    @Test
    void aSkipEndsTheLeadershipThatProposedIt() {
        Leadership leadership = lead(1);
        leadership.propose(new byte[1], 1);
        CompletableFuture<Void> second = leadership.propose(new byte[1], 1);
        commit(1, batch(1, 2, "after a gap"));

        assertThatThrownBy(second::join).hasCauseInstanceOf(LeadershipLostException.class);
        assertThat(state.events).containsExactly("gained", "lost");
    }

    @Test
    void anotherLeadersBatchDoesNotCompleteAProposalWithItsNumber() {
        CompletableFuture<Void> mine = lead(1).propose(new byte[1], 1);
        commit(2, batch(2, 1, "theirs"));

        assertThatThrownBy(mine::join).hasCauseInstanceOf(LeadershipLostException.class);
        assertThat(state.entries()).containsExactly("theirs");
    }

    @Test
    void aLargeBatchCountsOnlyWithAllOfItsFragments() {
        String large = "abc".repeat(Fragment.MAX_DATA_BYTES);
        commit(1, batch(1, 1, large).subList(0, 2));
        assertThat(state.position()).isEqualTo(Position.START);

        List<Fragment> gapped = batch(2, 1, large);
        commit(2, List.of(gapped.get(0), gapped.get(2)));
        assertThat(state.entries()).isEmpty();

        commit(3, batch(3, 1, large));
        assertThat(state.entries().equals(List.of(large))).isTrue();
    }

    @Test
    void offersNoCheckpointInsideABatch() {
        List<Fragment> fragments = batch(1, 1, "ab".repeat(Fragment.MAX_DATA_BYTES));
        assertThat(applier.apply(1, 0, () -> fragments.get(0))).isFalse();
        assertThat(applier.apply(1, 1, () -> fragments.get(1))).isTrue();
    }

    @Test
    void stopsAtAnEntryOfANewerFormat() {
        Fragment fragment = batch(1, 1, "a").get(0);
        ByteBuffer header = fragment.header();
        header.put(0, (byte) (header.get(0) + 1));
        applier.apply(1, index++, () -> Fragment.decode(header, fragment.data()));
        commit(1, batch(1, 1, "b"));

        assertThat(failures).singleElement().asString().contains("newer version");
        assertThat(state.position()).isEqualTo(Position.START);
    }
}
