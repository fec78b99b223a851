package org.ostraca.server.launcher;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.bson.BsonDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.link.Link;
import org.ostraca.link.NetworkLink;
import org.ostraca.server.process.ClusterProcess;
import org.ostraca.server.process.Parts;
import org.ostraca.server.secret.ClusterKey;

/** Drains a node of a local cluster by asking the catalog directly, so that no router needs to be running. */
final class NodeDrain {
    private static final long POLL_MILLIS = 500;

    private NodeDrain() {}

    /** Prints what is left whenever that changes, and returns when nothing is. */
    static void run(String name, ClusterFolder cluster) throws IOException, InterruptedException {
        List<LocalProcess> nodes = cluster.nodes();
        try (Parts parts = new Parts()) {
            Optional<Path> keyFile = cluster.keyFile();
            SSLContext tls =
                    keyFile.isEmpty() ? null : ClusterKey.read(keyFile.get()).linkTls();
            Link link =
                    parts.add(new NetworkLink(parts.eventLoops(), HybridClock.unconfirmed(SystemEnv.INSTANCE), tls));
            List<String> addresses = nodes.stream()
                    .map(node -> Layout.HOST + ":" + node.ports().get(ClusterProcess.LINK_PORT_OFFSET))
                    .toList();
            GroupClient groups = new GroupClient(SystemEnv.INSTANCE, link, group -> addresses);
            List<String> shown = List.of();
            while (true) {
                BsonDocument reply = SystemEnv.INSTANCE
                        .await(groups.call(
                                ReplicaGroup.CATALOG,
                                new CatalogRequest.RunJob(
                                        SystemEnv.INSTANCE.newUuid(), new Ddl.DrainNode(name, false))))
                        .orThrow();
                if (reply.getString("state").getValue().equals("completed")) {
                    return;
                }
                List<String> remaining = reply.getArray("remaining").stream()
                        .map(group -> group.asString().getValue())
                        .sorted()
                        .toList();
                if (!remaining.equals(shown) && !remaining.isEmpty()) {
                    System.out.println(name + " still holds " + String.join(", ", remaining));
                }
                shown = remaining;
                Thread.sleep(POLL_MILLIS);
            }
        } catch (OstracaException e) {
            // The catalog does not know a node that is stopped and has no replica.
            if (!e.is(ErrorCode.NODE_NOT_FOUND)
                    || nodes.stream()
                            .anyMatch(node ->
                                    node.name().equals(name) && node.running().isPresent())) {
                throw new IOException(e.getMessage(), e);
            }
        }
    }
}
