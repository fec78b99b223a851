package org.ostraca.cluster.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.link.Done;
import org.ostraca.link.LocalLink;

/** Three replicas that the test pauses, stops and elects. */
class GroupClientTest {
    private static final List<String> NODES = List.of("a", "b", "c");
    private static final ReadRequest.Kill REQUEST = new ReadRequest.Kill(1);

    private volatile List<String> known = NODES;
    private volatile List<String> actual = NODES;
    private final LocalLink link = new LocalLink();
    private final GroupClient client = new GroupClient(SystemEnv.INSTANCE, link, new GroupClient.Directory() {
        @Override
        public List<String> addresses(String group) {
            return known;
        }

        @Override
        public int replicas(String group) {
            return NODES.size();
        }

        @Override
        public void doubt(String group) {
            known = actual;
        }
    });

    private void run(String node, boolean leading) {
        link.listen(node, (group, request) -> {
            if (request instanceof NodeRequest.Inspect) {
                return completedFuture(new NodeRequest.Hosting(true, leading, true, true, 0));
            }
            return leading
                    ? completedFuture(Done.DONE)
                    : failedFuture(ErrorCode.NOT_WRITABLE_PRIMARY.error("a follower"));
        });
    }

    @Test
    void aNewLeaderIsFoundWhileTheReplicaThatItReplacedStillAnswers() {
        NODES.forEach(node -> run(node, false));
        run("d", true);
        actual = List.of("a", "b", "d");

        assertThat(client.call("shard", REQUEST)).succeedsWithin(Duration.ofSeconds(10));
    }

    @Test
    void aPausedLeaderHoldsNoRequestOnceAnotherLeads() {
        NODES.forEach(node -> run(node, node.equals("a")));
        client.call("shard", REQUEST).join();
        link.listen("a", (group, request) -> new CompletableFuture<>());
        CompletableFuture<Done> reply = client.call("shard", REQUEST);
        run("c", true);
        assertThat(reply).succeedsWithin(Duration.ofSeconds(10));
    }

    @Test
    void theLackOfAMajorityIsRefusedWhileAnElectionIsStillWaitedOut() {
        link.listen("a", (group, request) -> completedFuture(new NodeRequest.Hosting(true, false, true, true, 0)));
        link.listen(
                "b",
                (group, request) ->
                        completedFuture(new NodeRequest.Hosting(group.equals("electing"), false, true, true, 0)));
        CompletableFuture<Done> electing = client.call("electing", REQUEST);
        assertThatThrownBy(client.call("down", REQUEST)::join).hasMessageContaining("'down' has no leader");
        assertThat(electing).isNotDone();

        run("c", true);
        assertThat(electing).succeedsWithin(Duration.ofSeconds(10));
        assertThat(client.call("down", REQUEST)).succeedsWithin(Duration.ofSeconds(10));
    }

    /** The cursor may have moved on, and a second try would skip that batch. */
    @Test
    void aRequestForMoreIsNotRepeatedWhenItsReplyIsLost() {
        AtomicInteger asked = new AtomicInteger();
        link.listen(
                "a",
                (group, request) -> request instanceof NodeRequest.Inspect
                        ? completedFuture(new NodeRequest.Hosting(true, true, true, true, 0))
                        : asked.incrementAndGet() == 1
                                ? failedFuture(ErrorCode.HOST_UNREACHABLE.error("the connection broke"))
                                : completedFuture(Done.DONE));
        assertThat(client.call("shard", new ReadRequest.ReadMore(1, 1, 1, 0))).failsWithin(Duration.ofSeconds(10));
        assertThat(asked).hasValue(1);
        asked.set(0);
        assertThat(client.call("shard", REQUEST)).succeedsWithin(Duration.ofSeconds(10));
        assertThat(asked).hasValue(2);
    }
}
