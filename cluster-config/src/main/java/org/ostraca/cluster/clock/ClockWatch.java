package org.ostraca.cluster.clock;

import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Link;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps this process's {@linkplain Env#millis date} at the cluster's date, and says when its host's clock is wrong. */
public final class ClockWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ClockWatch.class);
    private static final long PERIOD_MILLIS = 5_000;
    private static final long FIRST_PERIOD_MILLIS = 100;

    /** A slower answer says too little of the time, and a smaller difference may be the answer's delay. */
    private static final long PRECISION_MILLIS = 1_000;

    private final Env env;
    private final Link link;
    private final Membership membership;
    private final HybridClock clock;
    private final ClusterClient cluster;
    private final CompletableFuture<Void> agreed = new CompletableFuture<>();
    private volatile @Nullable Topology topology;
    private volatile boolean lookingUp;
    private volatile boolean complained;
    private volatile boolean closed;

    /** A node's answer, and when it was given by this host's clock. */
    private record Answer(String address, NodeRequest.ClockReading reading, long hostMillis) {}

    private ClockWatch(Link link, Membership membership, HybridClock clock) {
        env = clock.env();
        this.link = link;
        this.membership = membership;
        this.clock = clock;
        cluster = new ClusterClient(env, link, membership);
    }

    public static ClockWatch start(Link link, Membership membership, HybridClock clock) {
        ClockWatch watch = new ClockWatch(link, membership, clock);
        Futures.repeat(() -> Futures.attempt(watch::round)
                .handle((done, failure) -> clock.env().delay(clock.isConfirmed() ? PERIOD_MILLIS : FIRST_PERIOD_MILLIS))
                .thenCompose(pause -> pause.thenApply(over -> !watch.closed)));
        return watch;
    }

    /**
     * Blocks until the cluster's date is known.
     *
     * @throws IOException with a message for the operator, if this host's clock is far from it
     */
    public void requireRightClock() throws IOException {
        env.await(agreed);
        if (isHostWrong()) {
            throw new IOException(describeHost() + ": set it right, and start again");
        }
    }

    private CompletableFuture<Void> round() {
        Topology known = topology;
        List<String> voters = known == null
                ? List.of()
                : known.catalog().nodes().stream().map(Node::linkAddress).toList();
        Stream<String> others = clock.isConfirmed()
                ? Stream.of()
                : membership.members(Role.SHARD_NODE).stream().map(Member::linkAddress);
        return Futures.all(Stream.concat(voters.stream(), others)
                        .distinct()
                        .map(this::ask)
                        .toList())
                .thenAccept(answers -> take(voteOf(
                        voters, answers.stream().flatMap(Optional::stream).toList())));
    }

    private CompletableFuture<Optional<Answer>> ask(String address) {
        long asked = env.hostMillis();
        return env.completeOnTimeout(
                link.call(address, "", new NodeRequest.ReadClock()).handle((reading, failure) -> {
                    long took = env.hostMillis() - asked;
                    return failure == null && Math.abs(took) <= PRECISION_MILLIS
                            ? Optional.of(new Answer(address, reading, asked + took / 2))
                            : Optional.<Answer>empty();
                }),
                Optional.empty(),
                PRECISION_MILLIS);
    }

    private ClockVote voteOf(List<String> voters, List<Answer> all) {
        // An answer from before a jump of this host's clock would carry the jump into the date.
        long now = env.hostMillis();
        List<Answer> answers = all.stream()
                .filter(answer -> Math.abs(now - answer.hostMillis) <= 2 * PRECISION_MILLIS)
                .toList();
        return new ClockVote(
                voters.size(),
                answers.stream()
                        .filter(answer -> voters.contains(answer.address))
                        .map(answer -> answer.reading.hostMillis() - answer.hostMillis)
                        .toList(),
                answers.stream()
                        .filter(answer -> answer.reading.agreedMillis() != 0)
                        .map(answer -> answer.reading.agreedMillis() - answer.hostMillis)
                        .toList());
    }

    private void take(ClockVote vote) {
        Long difference = vote.result(clock.isConfirmed());
        if (difference != null) {
            env.setMillis(env.hostMillis() + (Math.abs(difference) > PRECISION_MILLIS ? difference : 0));
            clock.confirm();
            agreed.complete(null);
        }
        if (!vote.isComplete()) {
            lookUpVoters();
        }
        boolean wrong = clock.isConfirmed() ? isHostWrong() : vote.hosts().size() > vote.voters() / 2;
        if (wrong && !complained && clock.isConfirmed()) {
            LOG.error("{}, and is ignored: set it right, or this process will not start again", describeHost());
        } else if (wrong && !complained) {
            LOG.error(
                    "Waiting: the clocks of the catalog's nodes differ by over {} minutes",
                    ClockVote.TOLERANCE.toMinutes());
        }
        complained = wrong;
    }

    private void lookUpVoters() {
        if (!lookingUp) {
            lookingUp = true;
            cluster.currentTopology().whenComplete((current, failure) -> {
                topology = failure == null ? current : topology;
                lookingUp = false;
            });
        }
    }

    private boolean isHostWrong() {
        return Math.abs(env.hostMillis() - env.millis()) > ClockVote.TOLERANCE.toMillis();
    }

    private String describeHost() {
        return "The clock of this host shows " + date(env.hostMillis()) + " where the cluster's shows "
                + date(env.millis());
    }

    private static Instant date(long millis) {
        return Instant.ofEpochMilli(millis).truncatedTo(ChronoUnit.SECONDS);
    }

    @Override
    public void close() {
        closed = true;
    }
}
