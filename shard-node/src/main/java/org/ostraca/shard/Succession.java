package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Peer;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Done;
import org.ostraca.replication.Replica;
import org.ostraca.shard.read.ReadPoints;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands the lead of this node's groups to other nodes, and changes their members. */
record Succession(String nodeId, Replicas replicas, ProcessContext process) {
    private static final Logger LOG = LoggerFactory.getLogger(Succession.class);
    private static final long ANSWER_MILLIS = 1_000;

    /** Lets the writes end first that could not be sent again. */
    CompletableFuture<Done> handOver(String group, String successor) {
        Replica replica = led(group);
        if (successor.equals(nodeId)) {
            return completedFuture(Done.DONE);
        }
        ShardReplica shard = replicas.shard(group);
        Supplier<CompletableFuture<Void>> transfer = () -> replica.transferLeadership(successor);
        return reported(
                shard == null ? transfer.get() : shard.whenQuiet(transfer),
                "The lead of " + group + " was not handed over");
    }

    /** Yields false if no other member could take over. */
    CompletableFuture<Boolean> leave(String group) {
        return Futures.attempt(() -> handToAny(group, led(group).peers())).exceptionally(failure -> {
            LOG.info("{}", OstracaException.from(failure).getMessage());
            return false;
        });
    }

    /** A leader that is to leave hands over, and then refuses, so that the request goes to its successor. */
    CompletableFuture<Done> reconfigure(String group, List<Peer> wanted) {
        Replica replica = led(group);
        String failed = "The members of " + group + " did not change";
        if (wanted.stream().anyMatch(peer -> peer.id().equals(nodeId))) {
            return reported(replica.reconfigure(wanted), failed)
                    .thenCompose(changed -> replicas.confirmLead(group))
                    .thenApply(confirmed -> Done.DONE);
        }
        List<Peer> current = replica.peers();
        List<Peer> staying =
                wanted.stream().filter(peer -> peer.isAmong(current)).toList();
        // A lone replica has nobody to hand over to until the new one is a member beside it.
        CompletableFuture<Boolean> handed = staying.isEmpty()
                ? reported(
                                replica.reconfigure(Stream.concat(current.stream(), wanted.stream())
                                        .toList()),
                                failed)
                        .thenCompose(added -> handOver(group, wanted.get(0).id()))
                        .thenApply(done -> true)
                : handToAny(group, staying);
        return handed.thenApply(done -> {
            throw done
                    ? ReadPoints.notLeader()
                    : ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(
                            "No other replica of " + group + " is ready to lead");
        });
    }

    private CompletableFuture<Boolean> handToAny(String group, List<Peer> peers) {
        List<CompletableFuture<Optional<String>>> answers = process.membership().members().stream()
                .filter(member -> !member.id().equals(nodeId)
                        && peers.stream().anyMatch(peer -> peer.id().equals(member.id())))
                .map(member -> process.env()
                        .completeOnTimeout(
                                process.link()
                                        .call(member.linkAddress(), group, new NodeRequest.Inspect())
                                        .handle((hosting, failure) -> Optional.of(member.id())
                                                .filter(id -> failure == null && hosting.canLead())),
                                Optional.<String>empty(),
                                ANSWER_MILLIS))
                .toList();
        return Futures.all(answers).thenCompose(all -> {
            List<String> able = all.stream().flatMap(Optional::stream).toList();
            // The group's name picks among them, so that one node does not get every lead.
            return able.isEmpty()
                    ? completedFuture(false)
                    : handOver(group, able.get(Math.floorMod(group.hashCode(), able.size())))
                            .thenApply(done -> true);
        });
    }

    private Replica led(String group) {
        Replica replica = replicas.replica(group);
        if (replica == null || !replicas.isLeading(group)) {
            throw ReadPoints.notLeader();
        }
        return replica;
    }

    private static CompletableFuture<Done> reported(CompletableFuture<Void> change, String what) {
        return change.handle((done, failure) -> {
            if (failure != null) {
                throw ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(what + ": " + failure.getMessage());
            }
            return Done.DONE;
        });
    }
}
