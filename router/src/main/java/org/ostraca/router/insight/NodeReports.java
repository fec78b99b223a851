package org.ostraca.router.insight;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.router.routing.Cluster;

/** The shard nodes, as {@code listNodes} and {@code serverStatus} show them. */
public final class NodeReports {
    private NodeReports() {}

    /** Each node that is running or has a replica, by name. */
    public static CompletableFuture<List<BsonDocument>> of(Cluster cluster) {
        return cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.ListNodes())
                .thenApply(listed ->
                        listed.nodes().stream().map(NodeReports::describe).toList());
    }

    /** The memory contexts of each node that answers. */
    public static CompletableFuture<List<BsonDocument>> memory(Cluster cluster) {
        return Futures.all(cluster.members(Role.SHARD_NODE).stream()
                        .map(node -> cluster.askNode(
                                        node.linkAddress(), ReplicaGroup.CATALOG, new NodeRequest.ReportMemory())
                                .thenApply(use -> List.<BsonDocument>of(Doc.doc()
                                        .add("node", node.name())
                                        .addAll(use.tree())
                                        .build()))
                                .exceptionally(down -> List.of()))
                        .toList())
                .thenApply(each -> each.stream().flatMap(List::stream).toList());
    }

    public static BsonDocument describe(CatalogRequest.NodeStatus status) {
        Node node = status.node();
        NodeRequest.Report report = status.report();
        List<BsonDocument> troubles = report == null
                ? List.of()
                : report.replicas().stream()
                        .filter(held ->
                                held.trouble() != null && status.replicas().contains(held.group()))
                        .<BsonDocument>map(held -> Doc.doc()
                                .add("replica", held.group())
                                .add("damaged", held.damaged())
                                .add("reason", requireNonNull(held.trouble()))
                                .build())
                        .toList();
        Doc description = Doc.doc()
                .add("name", node.name())
                .add("id", node.id())
                .add("host", node.linkAddress())
                .add("zone", node.zone())
                .add("state", report == null ? "down" : troubles.isEmpty() ? "up" : "degraded")
                .add("draining", status.draining())
                .add("replicas", Doc.strings(status.replicas()))
                .add("arriving", Doc.strings(status.arriving()))
                .add("leads", Doc.strings(status.leads()))
                .addArray("troubles", troubles);
        return (report == null
                        ? description
                        : description.add("freeDiskBytes", report.freeBytes()).add("diskFull", report.diskFull()))
                .build();
    }
}
