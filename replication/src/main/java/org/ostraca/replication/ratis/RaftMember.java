package org.ostraca.replication.ratis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.function.CheckedSupplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.LogEnd;
import org.ostraca.replication.Voters;
import org.ostraca.replication.lease.Fragment;
import org.ostraca.replication.lease.RaftRole;

/** Questions and requests to the local Ratis member of one group. Requests can wait for its lock. */
final class RaftMember implements RaftRole {
    private static final long TRANSFER_TIMEOUT_MILLIS = 3_000;

    /** A follower that has been silent for longer is taken to be down. */
    private static final long FOLLOWER_SILENCE_MILLIS = 3_000;

    private final RaftServer server;
    private final RaftGroupId groupId;
    private final ClientId clientId = ClientId.randomId();
    private final AtomicLong callIds = new AtomicLong();
    private final SerialThread eviction = SystemEnv.INSTANCE.newThread("log-eviction");
    private volatile RaftServer.@Nullable Division division;

    RaftMember(RaftServer server, RaftGroupId groupId) {
        this.server = server;
        this.groupId = groupId;
    }

    static List<RaftPeer> toRaft(List<Peer> peers) {
        return peers.stream()
                .map(peer -> RaftPeer.newBuilder()
                        .setId(peer.id())
                        .setAddress(peer.address())
                        .build())
                .toList();
    }

    /** Ratis makes the member after its state machine, which calls this before anything else. */
    void attach() throws IOException {
        division = server.getDivision(groupId);
    }

    /** Ratis has opened the log. */
    void started() {
        RatisInternals.trimCacheOn(eviction, division().getRaftLog());
        RatisInternals.keepSignalsToApplier(division());
    }

    private RaftServer.Division division() {
        return requireNonNull(division);
    }

    @Override
    public boolean leads(long term) {
        return division().getInfo().isAlive()
                && division().getInfo().isLeader()
                && division().getInfo().getCurrentTerm() == term;
    }

    @Nullable
    String leaderId() {
        RaftPeerId leader = division().getInfo().getLeaderId();
        return leader == null || !division().getInfo().isAlive() ? null : leader.toString();
    }

    boolean hasJoined() {
        RaftConfiguration members = division().getRaftConf();
        DivisionInfo info = division().getInfo();
        return info.getLeaderId() != null
                && info.getLifeCycleState() == LifeCycle.State.RUNNING
                && members.getPeer(server.getId()) != null
                && members.getPreviousPeers().isEmpty()
                && info.getLastAppliedIndex() >= members.getLogEntryIndex();
    }

    boolean isAlive() {
        return division().getInfo().isAlive();
    }

    /** Whether it has applied this entry, which its present leader logged. */
    boolean hasAppliedInThisTerm(TermIndex entry) {
        DivisionInfo info = division().getInfo();
        return entry.getTerm() == info.getCurrentTerm() && info.getLastAppliedIndex() >= entry.getIndex();
    }

    List<Peer> leaderlessPair() {
        return isAlive() && !division().getInfo().isLeader()
                ? voters().pairOf(server.getId().toString())
                : List.of();
    }

    LogEnd logEnd() {
        TermIndex last = division().getRaftLog().getLastEntryTermIndex();
        SnapshotInfo checkpoint = division().getStateMachine().getLatestSnapshot();
        if (checkpoint != null && (last == null || last.getIndex() < checkpoint.getIndex())) {
            last = checkpoint.getTermIndex();
        }
        return last == null ? LogEnd.EMPTY : new LogEnd(last.getTerm(), last.getIndex());
    }

    Voters voters() {
        RaftConfiguration members = division().getRaftConf();
        return new Voters(fromRaft(members.getCurrentPeers()), fromRaft(members.getPreviousPeers()));
    }

    @Override
    public List<Peer> peers() {
        return fromRaft(division().getRaftConf().getCurrentPeers());
    }

    private static List<Peer> fromRaft(Collection<RaftPeer> peers) {
        return peers.stream()
                .map(peer -> new Peer(peer.getId().toString(), Objects.toString(peer.getAddress(), "")))
                .sorted(Comparator.comparing(Peer::id))
                .toList();
    }

    @Override
    public long commitIndex() {
        return division().getRaftLog().getLastCommittedIndex();
    }

    @Override
    public long lastIndex() {
        return division().getRaftLog().getNextIndex() - 1;
    }

    /** The index up to which every running follower has the log; unlimited unless this member leads. */
    long slowestFollowerIndex() {
        long[] matched = division().getInfo().getFollowerMatchIndices();
        List<ServerRpcProto> followers =
                division().getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList();
        long slowest = Long.MAX_VALUE;
        // Ratis lists both in the same order.
        for (int i = 0; matched != null && i < Math.min(matched.length, followers.size()); i++) {
            if (followers.get(i).getLastRpcElapsedTimeMs() < FOLLOWER_SILENCE_MILLIS) {
                slowest = Math.min(slowest, matched[i]);
            }
        }
        return slowest;
    }

    /** The peers that this member needs and does not hear: all while it has no leader, or its silent followers. */
    List<RaftPeerId> unheardPeers() {
        DivisionInfo info = division().getInfo();
        if (!info.isAlive()) {
            return List.of();
        }
        if (info.getLeaderId() == null) {
            return division().getRaftConf().getAllPeers().stream()
                    .map(RaftPeer::getId)
                    .filter(peer -> !peer.equals(server.getId()))
                    .toList();
        }
        return info.getRoleInfoProto().getLeaderInfo().getFollowerInfoList().stream()
                .filter(follower -> follower.getLastRpcElapsedTimeMs() >= FOLLOWER_SILENCE_MILLIS)
                .map(follower -> RaftPeerId.valueOf(follower.getId().getId()))
                .toList();
    }

    void purge(long index) {
        division().getRaftLog().purge(index);
    }

    @Override
    public CompletableFuture<Void> append(Fragment entry) {
        RaftClientRequest request = RaftClientRequest.newBuilder()
                .setClientId(clientId)
                .setServerId(server.getId())
                .setGroupId(groupId)
                .setCallId(callIds.incrementAndGet())
                .setMessage(Message.valueOf(Fragments.encode(entry)))
                .setType(RaftClientRequest.writeRequestType())
                .build();
        // The server's method of the same name would hand the request to another thread and wait for it.
        return outcome(() -> ((RaftClientAsynchronousProtocol) division()).submitClientRequestAsync(request));
    }

    CompletableFuture<Void> reconfigure(List<Peer> peers) {
        return outcome(() -> server.setConfigurationAsync(new SetConfigurationRequest(
                clientId, server.getId(), groupId, callIds.incrementAndGet(), toRaft(peers))));
    }

    @Override
    public CompletableFuture<Void> handOver(String peerId) {
        return transfer(RaftPeerId.valueOf(peerId));
    }

    @Override
    public CompletableFuture<Void> stepDown() {
        return transfer(null);
    }

    private CompletableFuture<Void> transfer(@Nullable RaftPeerId successor) {
        return outcome(() -> server.transferLeadershipAsync(new TransferLeadershipRequest(
                clientId, server.getId(), groupId, callIds.incrementAndGet(), successor, TRANSFER_TIMEOUT_MILLIS)));
    }

    private static CompletableFuture<Void> outcome(
            CheckedSupplier<CompletableFuture<RaftClientReply>, IOException> request) {
        try {
            return request.get().thenAccept(reply -> {
                if (!reply.isSuccess()) {
                    throw new CompletionException(reply.getException());
                }
            });
        } catch (IOException | RuntimeException e) {
            return failedFuture(e);
        }
    }

    void close() {
        if (division != null) {
            division().close();
        }
        eviction.stop();
    }
}
