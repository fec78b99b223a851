package org.ostraca.cluster.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.link.LocalLink;

/** Shards whose logs the test writes, and which give two events at a time. */
class MergedLogTest {
    private static final int PAGE = 2;
    private static final ResumeToken START = ResumeToken.before(1);
    private static final RawDocument CHANGE = RawDocument.of(BsonDocument.parse("{documentKey: {_id: 1}}"));

    private final LocalLink link = new LocalLink();
    private final ClusterClient cluster = new ClusterClient(
            SystemEnv.INSTANCE, link, new SoloMembership(new Member("1", "1", Role.SHARD_NODE, "", "node", "", "")));
    private final List<ResumeToken> logged = new ArrayList<>();
    private final Map<String, Long> bucketsSince = new HashMap<>();
    private final Set<String> failing = new HashSet<>();
    private Topology topology = Topology.formed(
            new UUID(0, 0), 1, group(ReplicaGroup.CATALOG), List.of(group("a"), group("b"), group("c")));

    MergedLogTest() {
        link.listen(
                "node",
                (shard, request) -> completedFuture(
                        request instanceof ChangeRequest.ReadChanges read
                                ? changes(shard, read)
                                : new CatalogRequest.Found(topology, List.of(), 0, false)));
    }

    @Property(seed = "1", tries = 50)
    void eventsComeInOneOrderAndResumeAfterAnyOfThem(@ForAll("events") Set<ResumeToken> events) {
        logged.clear();
        events.stream().sorted().forEach(logged::add);
        assertThat(drain(from(START))).isEqualTo(logged);
        for (int i = 0; i < logged.size(); i++) {
            assertThat(drain(from(logged.get(i)))).isEqualTo(logged.subList(i + 1, logged.size()));
        }
    }

    /** Few places, so that shards often share one. */
    @Provide
    Arbitrary<Set<ResumeToken>> events() {
        return Combinators.combine(Arbitraries.of(1, 2, 3), Arbitraries.of(0, 1), Arbitraries.of("a", "b", "c"))
                .as(MergedLogTest::event)
                .set()
                .ofMaxSize(12);
    }

    @Test
    void anEventWaitsUntilNoShardCanHaveAnEarlierOne() {
        logged.addAll(List.of(event(1, 0, "a"), event(2, 0, "a"), event(3, 0, "a"), event(4, 0, "b")));
        MergedLog log = from(START);
        assertThat(log.poll()).isNull();
        assertThat(log.fill()).isCompletedWithValue(false);
        assertThat(pollAll(log)).isEqualTo(logged.subList(0, 2));
        assertThat(log.position()).isEqualTo(logged.get(1));
        assertThat(log.bufferedBytes()).isPositive();

        assertThat(log.fill()).isCompletedWithValue(true);
        assertThat(pollAll(log)).isEqualTo(logged.subList(2, 4));
        assertThat(log.bufferedBytes()).isZero();
        assertThat(log.position()).as("It goes on while all is quiet").isGreaterThan(logged.get(3));
    }

    @Test
    void thePositionNeverFallsBehindTheStart() {
        MergedLog log = from(event(5, 1, "a"));
        assertThat(log.poll()).isNull();
        assertThat(log.position()).isEqualTo(event(5, 1, "a"));
    }

    @Test
    void anAnnouncementIsReadAgainUnlessItsInvalidationWasGiven() {
        ResumeToken drop = event(2, 0, "b").as(ResumeToken.Kind.ANNOUNCEMENT);
        logged.addAll(List.of(event(2, 0, "a"), drop, event(3, 0, "b")));
        assertThat(drain(from(drop))).containsExactly(drop, event(3, 0, "b"));
        assertThat(drain(from(drop.as(ResumeToken.Kind.INVALIDATION)))).containsExactly(event(3, 0, "b"));
    }

    @Test
    void aFailedReadLosesAndRepeatsNothing() {
        logged.addAll(List.of(event(1, 0, "b"), event(2, 0, "a")));
        MergedLog log = from(START);
        failing.add("b");
        assertThat(log.fill()).isCompletedExceptionally();
        assertThat(log.poll()).isNull();
        failing.clear();
        assertThat(drain(log)).isEqualTo(logged);
    }

    @Test
    void aShardThatWasGivenBucketsIsReadBeforeAnyLaterEventLeaves() {
        logged.addAll(List.of(event(1, 0, "a"), event(2, 0, "a"), event(5, 0, "a")));
        MergedLog log = from(START);
        log.fill().join();
        assertThat(pollAll(log)).hasSize(2);

        topology = topology.withShard(group("new")).withVersion(2);
        bucketsSince.put("a", 3L);
        logged.add(event(4, 0, "new"));
        assertThat(log.fill()).isCompletedWithValue(false);
        assertThat(drain(log)).containsExactly(event(4, 0, "new"), event(5, 0, "a"));
    }

    @Test
    void aRemovedShardIsReadOnlyForTheTimeThatItHadBuckets() {
        logged.addAll(List.of(event(1, 0, "a"), event(2, 0, "c"), event(9, 0, "a")));
        topology = topology.withRetired("c", 5);
        assertThat(drain(from(START))).isEqualTo(logged);
        failing.add("c");
        assertThat(drain(from(ResumeToken.before(7)))).containsExactly(event(9, 0, "a"));
    }

    @Test
    void aStartBeforeTheLastChangeOfALostLogIsRefused() {
        logged.add(event(6, 0, "a"));
        topology = topology.withRetired("c", 5).withReshaping(shards -> shards.withoutRetired("c", 4));
        assertThatThrownBy(() -> from(ResumeToken.before(4)))
                .matches(error -> OstracaException.from(error).is(ErrorCode.CHANGE_STREAM_HISTORY_LOST));
        assertThat(drain(from(ResumeToken.before(5)))).isEqualTo(logged);
    }

    private MergedLog from(ResumeToken start) {
        MergedLog.Wanted all = new MergedLog.Wanted(new ChangeRequest.Watched(null, null), false, false);
        return new MergedLog(cluster, new HybridClock(SystemEnv.INSTANCE), all, start, topology);
    }

    private static List<ResumeToken> drain(MergedLog log) {
        List<ResumeToken> tokens = new ArrayList<>();
        boolean caughtUp;
        do {
            caughtUp = log.fill().join();
        } while (tokens.addAll(pollAll(log)) || !caughtUp);
        return tokens;
    }

    private static List<ResumeToken> pollAll(MergedLog log) {
        return Stream.generate(log::poll)
                .takeWhile(Objects::nonNull)
                .map(MergedLog.Entry::token)
                .toList();
    }

    private ChangeRequest.Changes changes(String shard, ChangeRequest.ReadChanges read) {
        if (failing.contains(shard)) {
            throw ErrorCode.INTERNAL_ERROR.error(shard + " cannot be read");
        }
        ResumeToken after = new ResumeToken(read.after().time(), read.after().order(), shard, ResumeToken.Kind.PLAIN);
        List<ChangeRequest.Event> events = logged.stream()
                .filter(token -> token.shard().equals(shard) && token.compareTo(after) > 0)
                .limit(PAGE)
                .map(token -> new ChangeRequest.Event(
                        new ChangeRequest.Place(token.time(), token.order()),
                        token.kind() == ResumeToken.Kind.PLAIN ? CHANGE : RawDocument.EMPTY))
                .toList();
        ChangeRequest.Place reached = events.size() == PAGE
                ? events.get(PAGE - 1).place()
                : new ChangeRequest.Place(read.upTo(), Long.MAX_VALUE);
        return new ChangeRequest.Changes(events, reached, bucketsSince.getOrDefault(shard, 0L));
    }

    private static ResumeToken event(int time, int order, String shard) {
        return new ResumeToken(time, order, shard, ResumeToken.Kind.PLAIN);
    }

    private static ReplicaGroup group(String name) {
        return new ReplicaGroup(name, List.of(new Node("1", "1", "node", "", "")));
    }
}
