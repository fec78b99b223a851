package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.link.Done;

/** Requests about the replicas that a shard node hosts. */
public sealed interface NodeRequest<R extends Record> extends ClusterRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> deliver(String group, Receiver receiver) {
        return accept(receiver.node(group));
    }

    interface Handler {
        CompletableFuture<ClockReading> readClock(ReadClock request);

        CompletableFuture<MemoryUse> reportMemory(ReportMemory request);

        CompletableFuture<Applied> readApplied(ReadApplied request);

        CompletableFuture<Hosting> inspect(Inspect request);

        CompletableFuture<Introduction> introduce(Introduce request);

        CompletableFuture<Done> checkFiles(CheckFiles request);

        CompletableFuture<Report> survey(Survey request);

        CompletableFuture<Done> dropReplica(DropReplica request);

        CompletableFuture<Done> rebuildReplica(RebuildReplica request);

        CompletableFuture<Pair> inspectPair(InspectPair request);

        CompletableFuture<Done> hostReplica(HostReplica request);

        CompletableFuture<Done> reconfigure(Reconfigure request);

        CompletableFuture<Done> transferLeadership(TransferLeadership request);
    }

    record ReadClock() implements NodeRequest<ClockReading> {
        @Override
        public CompletableFuture<ClockReading> accept(Handler handler) {
            return handler.readClock(this);
        }
    }

    /** What the node's host shows, and what the node takes for the cluster's date, or zero while it does not know. */
    record ClockReading(long hostMillis, long agreedMillis) {}

    record ReportMemory() implements NodeRequest<MemoryUse> {
        @Override
        public CompletableFuture<MemoryUse> accept(Handler handler) {
            return handler.reportMemory(this);
        }
    }

    /** The node's tree of memory contexts, as {@code serverStatus} shows it. */
    record MemoryUse(BsonDocument tree) {}

    /** Asks how far the node's replica has applied the log. With {@code asLeader}, only one that surely leads answers. */
    record ReadApplied(boolean asLeader) implements NodeRequest<Applied> {
        @Override
        public CompletableFuture<Applied> accept(Handler handler) {
            return handler.readApplied(this);
        }
    }

    record Applied(long index) {}

    /** Asks who the node is, and changes nothing. */
    record Introduce() implements NodeRequest<Introduction> {
        @Override
        public CompletableFuture<Introduction> accept(Handler handler) {
            return handler.introduce(this);
        }
    }

    /**
     * A node's word on itself.
     *
     * @param cluster its id, or empty until the node has joined one
     * @param generations the latest that it knows of, for the groups that were recovered
     * @param inSight the link addresses of the other nodes that it sees
     */
    record Introduction(Node node, String cluster, List<Generation> generations, List<String> inSight) {}

    record Generation(String group, long number) {}

    /** Has the node read all files of its replica, and fails if one is damaged. */
    record CheckFiles() implements NodeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.checkFiles(this);
        }
    }

    /** Asks whether the node hosts a replica of the group. */
    record Inspect() implements NodeRequest<Hosting> {
        @Override
        public CompletableFuture<Hosting> accept(Handler handler) {
            return handler.inspect(this);
        }
    }

    /**
     * A node's part in one group.
     *
     * @param canLead it is a full member, and is not stopping
     * @param inCluster it belongs to a cluster that has formed
     */
    record Hosting(boolean hosted, boolean leading, boolean canLead, boolean inCluster, long generation) {}

    /**
     * Asks the node about all that it hosts. A new node thereby joins this cluster, and one of another refuses.
     *
     * @param term of the catalog's leader, so that the node refuses the orders of earlier ones
     * @param fullDisks what the previous survey found
     * @param clientLoad the operations a second that it found on all nodes together
     * @param generations of the groups that were recovered
     */
    record Survey(
            UUID cluster,
            long term,
            long minFreeBytes,
            List<FullDisk> fullDisks,
            long clientLoad,
            List<Generation> generations)
            implements NodeRequest<Report> {
        @Override
        public CompletableFuture<Report> accept(Handler handler) {
            return handler.survey(this);
        }
    }

    /** A node that is short of disk space, and the groups that it hosts. */
    record FullDisk(String node, List<String> groups) {}

    /** A node is accepting if it can be given more: it has a Raft port and disk space, and is not stopping. */
    record Report(
            Node node, boolean accepting, boolean diskFull, long freeBytes, long clientLoad, List<Held> replicas) {
        public @Nullable Held held(String group) {
            return replicas.stream()
                    .filter(held -> held.group.equals(group))
                    .findFirst()
                    .orElse(null);
        }
    }

    /**
     * One replica on a node.
     *
     * @param instance new each time that the replica is made, and when its node starts
     * @param applied its position in the log
     * @param members the ids of the group's members, as far as it knows
     * @param damaged it is closed, and stays so until it is rebuilt
     * @param trouble why it is not, or not wholly, in service
     */
    record Held(
            String group,
            long instance,
            boolean leading,
            boolean joined,
            long applied,
            List<String> members,
            boolean damaged,
            @Nullable String trouble,
            long generation) {}

    /** Deletes this instance of a replica, once its cursors have ended unless that is urgent. A later instance is left alone. */
    record DropReplica(long instance, boolean urgent) implements NodeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.dropReplica(this);
        }
    }

    /** Empties this instance of a damaged replica, which is no member now. It then waits for the leader to add it. */
    record RebuildReplica(long instance) implements NodeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.rebuildReplica(this);
        }
    }

    /** Asks whether the node's replica is one of only two, has all that they committed, and does not lead. */
    record InspectPair() implements NodeRequest<Pair> {
        @Override
        public CompletableFuture<Pair> accept(Handler handler) {
            return handler.inspectPair(this);
        }
    }

    /**
     * What a replica knows of a pair.
     *
     * @param members both if it is one of them, and otherwise none
     * @param joining those that an unfinished change is adding to the pair
     * @param waiting it runs, and no finished change has made it a member
     * @param lastTerm with {@code lastIndex}, the end of its log. That counts as empty unless the log makes it a voter
     */
    record Pair(
            String nodeId, List<Peer> members, List<Peer> joining, boolean waiting, long lastTerm, long lastIndex) {}

    /** Starts a replica on the node with this id. With no peers, it waits for the group's leader to add it. */
    record HostReplica(String nodeId, List<Peer> peers) implements NodeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.hostReplica(this);
        }
    }

    /** Asks the group's leader to make these its members. Success means that they are, and that no change is under way. */
    record Reconfigure(long term, List<Peer> peers) implements NodeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.reconfigure(this);
        }
    }

    /** Asks the group's leader to hand over. */
    record TransferLeadership(String nodeId) implements NodeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.transferLeadership(this);
        }
    }
}
