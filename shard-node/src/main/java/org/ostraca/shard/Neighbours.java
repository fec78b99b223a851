package org.ostraca.shard;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.replication.Surroundings;

/** What a node knows of the others: where they are, whose they are, which groups they have recovered, and whether clients keep them busy. */
final class Neighbours implements Surroundings {
    private static final long ANSWER_MILLIS = 1_000;
    /** Longer than membership goes on listing a process that has died. */
    private static final Duration TWIN_PATIENCE = Duration.ofSeconds(15);
    /** Of all clients, in a second. */
    private static final long BUSY_OPERATIONS = 20;

    private final Member self;
    private final ProcessContext process;
    /** By id. They outlast a split of the membership. */
    private final Map<String, String> raftAddresses = new ConcurrentHashMap<>();

    private final Map<String, Long> generations = new ConcurrentHashMap<>();
    private volatile long clientLoad;

    Neighbours(Member self, ProcessContext process) {
        this.self = self;
        this.process = process;
    }

    @Override
    public @Nullable String addressOf(String nodeId) {
        // The oldest come first, so a node that has just moved ends with its new address.
        others().forEach(member -> raftAddresses.put(member.id(), member.raftAddress()));
        return raftAddresses.get(nodeId);
    }

    @Override
    public boolean clientsAreBusy() {
        return clientLoad >= BUSY_OPERATIONS;
    }

    void learn(NodeRequest.Survey survey) {
        clientLoad = survey.clientLoad();
        survey.generations().forEach(this::learn);
    }

    void learn(NodeRequest.Generation generation) {
        if (generation.number() > 0) {
            generations.merge(generation.group(), generation.number(), Math::max);
        }
    }

    /** The latest that any replica of the group is known to be in. */
    long generation(String group) {
        return generations.getOrDefault(group, 0L);
    }

    NodeRequest.Introduction introduce(String cluster) {
        return new NodeRequest.Introduction(
                Node.of(self),
                cluster,
                generations.entrySet().stream()
                        .map(known -> new NodeRequest.Generation(known.getKey(), known.getValue()))
                        .toList(),
                others().stream().map(Member::linkAddress).toList());
    }

    /** Asks the nodes in sight, before any replica opens. Throws if this node must not run among them. */
    void meet(String cluster) {
        awaitNoTwin();
        List<NodeRequest.Introduction> placed = askAll("", new NodeRequest.Introduce()).stream()
                .filter(other -> !other.cluster().isEmpty())
                .toList();
        if (!cluster.isEmpty()
                && !placed.isEmpty()
                && placed.stream().noneMatch(other -> other.cluster().equals(cluster))) {
            throw new IllegalStateException(
                    "The data folder belongs to another cluster than "
                            + placed.get(0).node().name()
                            + ", which --join leads to. Join with an empty folder, and bring the data over with backup and restore");
        }
        placed.stream().filter(other -> other.cluster().equals(cluster)).forEach(other -> other.generations()
                .forEach(this::learn));
    }

    /** Two processes on copies of one folder would vote as the same member. */
    private void awaitNoTwin() {
        Backoff backoff = new Backoff(process.env(), TWIN_PATIENCE);
        for (Optional<Member> twin = twin(); twin.isPresent(); twin = twin()) {
            if (backoff.exhausted()) {
                throw new IllegalStateException(
                        "The node at " + twin.get().address()
                                + " has the same id, so one data folder is a copy of the other. A new node starts on an empty folder");
            }
            process.env().await(backoff.pause());
        }
    }

    private Optional<Member> twin() {
        return others().stream().filter(member -> member.id().equals(self.id())).findFirst();
    }

    /** The answers of the other nodes in sight that come in time. */
    <R extends Record> List<R> askAll(String group, NodeRequest<R> request) {
        return process
                .env()
                .await(Futures.all(others().stream()
                        .map(member -> process.env()
                                .completeOnTimeout(
                                        process.link()
                                                .call(member.linkAddress(), group, request)
                                                .handle((answer, failure) -> Optional.ofNullable(answer)),
                                        Optional.<R>empty(),
                                        ANSWER_MILLIS))
                        .toList()))
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    private List<Member> others() {
        return process.membership().members(Role.SHARD_NODE).stream()
                .filter(member -> !member.address().equals(self.address()))
                .toList();
    }
}
