package org.ostraca.coordinator;

import java.util.List;
import java.util.stream.Stream;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.Ddl;

/** Plans the draining of a node. It only marks the node: the placer moves its replicas. */
record DrainPlanner(ClusterView cluster) {
    Transition plan(Ddl.DrainNode request) {
        Node node = named(request.node());
        if (request.cancel()) {
            return mark(node, false, reply(node, "cancelled"));
        }
        List<String> remaining = cluster.status(node).remaining();
        if (cluster.isDraining(node)) {
            return Transition.unchanged(reply(node, remaining.isEmpty() ? "completed" : "ongoing")
                    .add("remaining", Doc.strings(remaining))
                    .build());
        }
        for (ReplicaGroup group : cluster.topology().groups()) {
            List<Node> eligible = cluster.eligible(group);
            long staying = eligible.stream()
                    .filter(other -> !other.is(node) && !cluster.isDraining(other))
                    .count();
            int needed = Math.min(eligible.size(), cluster.neededReplicas(group));
            if (node.isAmong(eligible) && staying < needed) {
                throw ErrorCode.ILLEGAL_OPERATION.error(
                        "'" + group.name() + "' has its replicas on " + needed + " nodes, and without " + node.name()
                                + " there would be " + staying + ": add a node first, or lower the parameter replicas");
            }
        }
        return mark(node, true, reply(node, "started").add("remaining", Doc.strings(remaining)));
    }

    /** A name may have gone to a new node since an old one was drained, so those that are running come first. */
    private Node named(String name) {
        List<Node> known = cluster.nodes();
        List<Node> matches = known.stream().filter(node -> isCalled(node, name)).toList();
        if (matches.size() > 1) {
            throw ErrorCode.BAD_VALUE.error("Several nodes are named '" + name + "': give one of the ids "
                    + matches.stream().map(Node::id).toList());
        }
        return Stream.concat(
                        matches.stream(),
                        cluster.topology().reshaping().drainedNodes().stream().filter(node -> isCalled(node, name)))
                .findFirst()
                .orElseThrow(() -> ErrorCode.NODE_NOT_FOUND.error("There is no node '" + name + "', only "
                        + known.stream().map(Node::name).sorted().toList()));
    }

    private static boolean isCalled(Node node, String name) {
        return node.name().equals(name) || node.id().equals(name);
    }

    private static Transition mark(Node node, boolean drained, Doc reply) {
        return Transition.reshape(
                topology -> topology.withReshaping(reshaping -> reshaping.withDrained(node, drained)),
                Transition.end(Outcome.of(reply.build())));
    }

    private static Doc reply(Node node, String state) {
        return Doc.doc().add("node", node.name()).add("state", state);
    }
}
