package org.ostraca.server.process;

import java.io.IOException;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.HostAndPort;
import org.ostraca.link.Link;
import org.ostraca.link.NetworkLink;
import org.ostraca.server.secret.ClusterKey;

/** The nodes of one cluster that answer a process which is no member of it. */
public final class RunningNodes {
    private static final int ANSWER_MILLIS = 5_000;
    private static final int CONNECT_MILLIS = 2_000;

    private final Link link;
    private final Map<String, Node> byId = new TreeMap<>();
    private final Set<String> asked = new TreeSet<>();
    private final List<String> mute = new ArrayList<>();

    /** A running node's replica of a group, with its position in the log. */
    public record Holder(Node node, NodeRequest.Hosting hosting, long applied) {}

    /** Asks the nodes at these link addresses, and those that they see. */
    public RunningNodes(String cluster, Collection<String> addresses, @Nullable ClusterKey key, Parts parts) {
        link = parts.add(new NetworkLink(
                parts.eventLoops(), HybridClock.unconfirmed(SystemEnv.INSTANCE), key == null ? null : key.linkTls()));
        Deque<String> left = new ArrayDeque<>(addresses);
        while (!left.isEmpty()) {
            String address = left.remove();
            if (!asked.add(address) || !isListening(HostAndPort.parse(address))) {
                continue;
            }
            Optional<NodeRequest.Introduction> answer = ask(address, "", new NodeRequest.Introduce());
            if (answer.isEmpty()) {
                mute.add(address);
            } else if (answer.get().cluster().equals(cluster)) {
                byId.put(answer.get().node().id(), answer.get().node());
                left.addAll(answer.get().inSight());
            }
        }
    }

    private static boolean isListening(HostAndPort address) {
        try (Socket probe = new Socket()) {
            probe.connect(address.resolve(), CONNECT_MILLIS);
            return true;
        } catch (IOException down) {
            return false;
        }
    }

    private <R extends Record> Optional<R> ask(String address, String group, NodeRequest<R> request) {
        return link.call(address, group, request)
                .orTimeout(ANSWER_MILLIS, TimeUnit.MILLISECONDS)
                .handle((answer, failure) -> Optional.ofNullable(answer))
                .join();
    }

    /** The link addresses that were tried. */
    public Set<String> asked() {
        return asked;
    }

    public List<String> names() {
        return byId.values().stream().map(Node::name).sorted().toList();
    }

    /** The addresses at which something listens and does not answer, so that a node may be running there. */
    public List<String> mute() {
        return mute;
    }

    public List<Holder> holders(String group) {
        return byId.values().stream()
                .flatMap(node -> ask(node.linkAddress(), group, new NodeRequest.Inspect())
                        .filter(NodeRequest.Hosting::hosted)
                        .map(hosting -> new Holder(
                                node,
                                hosting,
                                ask(node.linkAddress(), group, new NodeRequest.ReadApplied(false))
                                        .map(NodeRequest.Applied::index)
                                        .orElse(-1L)))
                        .stream())
                .toList();
    }
}
