package org.ostraca.coordinator;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ostraca.base.async.Futures;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.NodeRequest;

/** Asks the nodes how they are. Membership only suggests whom to ask: a node is running if it answers. */
final class Surveyor {
    private static final long ANSWER_MILLIS = 2_000;

    private final CatalogLeader catalogLeader;

    /** By node id. A new leader of the catalog starts these times anew, which can only delay a repair. */
    private final Map<String, Deadline> silences = new ConcurrentHashMap<>();

    private volatile List<NodeRequest.FullDisk> fullDisks = List.of();
    private volatile long clientLoad;

    Surveyor(CatalogLeader catalogLeader) {
        this.catalogLeader = catalogLeader;
    }

    CompletableFuture<ClusterView> survey() {
        Topology topology = catalogLeader.catalog.topology();
        NodeRequest.Survey survey = new NodeRequest.Survey(
                topology.clusterId(),
                catalogLeader.term(),
                topology.setting(Setting.MIN_FREE_DISK_BYTES),
                fullDisks,
                clientLoad,
                topology.groups().stream()
                        .filter(group -> group.generation() > 0)
                        .map(group -> new NodeRequest.Generation(group.name(), group.generation()))
                        .toList());
        Stream<String> visible = catalogLeader.process.membership().members(Role.SHARD_NODE).stream()
                .map(Member::linkAddress);
        Stream<String> recorded = Stream.concat(
                        topology.groups().stream().flatMap(group -> group.holders().stream()),
                        topology.reshaping().drainedNodes().stream().filter(node -> !isLost(node, topology)))
                .map(Node::linkAddress);
        return Futures.all(Stream.concat(visible, recorded)
                        .distinct()
                        .map(address -> ask(address, survey))
                        .toList())
                .thenApply(answers ->
                        pictureOf(answers.stream().flatMap(Optional::stream).toList()));
    }

    private CompletableFuture<Optional<NodeRequest.Report>> ask(String address, NodeRequest.Survey survey) {
        return catalogLeader.env.completeOnTimeout(
                catalogLeader
                        .process
                        .link()
                        .call(address, "", survey)
                        .handle((report, failure) -> Optional.ofNullable(report)),
                Optional.empty(),
                ANSWER_MILLIS);
    }

    private ClusterView pictureOf(List<NodeRequest.Report> reports) {
        Topology topology = catalogLeader.catalog.topology();
        ClusterView seen = new ClusterView(topology, reports, Set.of());
        for (Node node : Stream.concat(seen.nodes().stream(), topology.reshaping().drainedNodes().stream())
                .toList()) {
            silences.compute(
                    node.id(),
                    (id, since) -> seen.report(node) != null
                            ? null
                            : requireNonNullElse(since, new Deadline(catalogLeader.env, 0)));
        }
        clientLoad = reports.stream().mapToLong(NodeRequest.Report::clientLoad).sum();
        fullDisks = reports.stream()
                .filter(NodeRequest.Report::diskFull)
                .map(report -> new NodeRequest.FullDisk(
                        report.node().name(), seen.status(report.node()).replicas()))
                .toList();
        return new ClusterView(
                topology,
                reports,
                seen.nodes().stream()
                        .filter(node -> isLost(node, topology))
                        .map(Node::id)
                        .collect(Collectors.toSet()));
    }

    private boolean isLost(Node node, Topology topology) {
        Deadline silence = silences.get(node.id());
        return silence != null
                && silence.elapsedMillis() > TimeUnit.SECONDS.toMillis(topology.setting(Setting.NODE_GRACE_SECONDS));
    }
}
