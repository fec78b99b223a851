package org.ostraca.router.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.link.LocalLink;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.security.Session;

class SessionTransactionsTest {
    private final SessionTransactions sessions = new SessionTransactions(new Cluster(
            new ProcessContext(
                    new LocalLink(),
                    new SoloMembership(),
                    new HybridClock(SystemEnv.INSTANCE),
                    MemoryTree.of(() -> null)),
            ""));

    private Transaction begin() {
        UUID id = UUID.randomUUID();
        return sessions.begin(
                new TransactionId(id, 1), 1, Session.of(id, null), new Client(1, new InetSocketAddress(0), null));
    }

    @Test
    void onlyOpenTransactionsCountTowardsTheLimit() {
        List<Transaction> open = Stream.generate(this::begin).limit(10_000).toList();
        assertThatThrownBy(this::begin).hasMessageContaining("limit of 10000 sessions");

        open.get(0).commit().join();
        assertThat(begin().state()).isEqualTo(Transaction.State.OPEN);
        assertThat(sessions.find(open.get(1).id())).isSameAs(open.get(1));
    }
}
