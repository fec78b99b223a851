package org.ostraca.replication.ratis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.LogEnd;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.ReplicationOptions;
import org.ostraca.replication.Voters;
import org.ostraca.replication.lease.Applier;
import org.ostraca.replication.lease.LeaderRole;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One group's replica: the state machine that Ratis calls, passing each event to the part that handles it. */
final class RatisReplica extends BaseStateMachine implements Replica {
    private static final Logger LOG = LoggerFactory.getLogger(RatisReplica.class);

    private final ReplicationOptions options;
    private final RaftMember member;
    private final Applier applier;
    private final LeaderRole leader;
    private final CheckpointStore checkpoints;
    private final Checkpointer checkpointer;
    private final HardStateFile hardState;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    /** Held while the descriptor changes. */
    private final Object describing = new Object();

    private volatile GroupDescriptor descriptor;
    private volatile boolean restoring;
    private volatile CompletableFuture<Void> stopping = completedFuture(null);

    /** The last applied change of members. Every term starts with one. */
    private volatile TermIndex configuration;

    RatisReplica(
            RaftServer server,
            ReplicationOptions options,
            GroupDescriptor descriptor,
            Path hardStateFile,
            ReplicatedState state)
            throws IOException {
        this.hardState = new HardStateFile(hardStateFile, this::stop);
        this.options = options;
        this.descriptor = descriptor;
        LogEntryProto members = descriptor.members();
        this.configuration = members == null ? TermIndex.INITIAL_VALUE : TermIndex.valueOf(members);
        this.member = new RaftMember(server, descriptor.groupId());
        this.applier = new Applier(SystemEnv.INSTANCE, state, this::stop);
        this.leader = new LeaderRole(SystemEnv.INSTANCE, descriptor.name(), member, applier, options.ceilingLead());
        this.checkpoints = CheckpointStore.of(options.directory(), descriptor.groupId());
        this.checkpointer = new Checkpointer(descriptor.name(), options, state, checkpoints, member);
    }

    @Override
    public @Nullable String leaderId() {
        return member.leaderId();
    }

    @Override
    public boolean hasJoined() {
        return member.hasJoined();
    }

    @Override
    public boolean hasCaughtUp() {
        return member.hasJoined() && member.hasAppliedInThisTerm(configuration);
    }

    @Override
    public List<Peer> leaderlessPair() {
        return hasStopped() ? List.of() : member.leaderlessPair();
    }

    @Override
    public LogEnd logEnd() {
        return member.logEnd();
    }

    @Override
    public boolean hasStopped() {
        return failure.get() != null || !member.isAlive();
    }

    @Override
    public @Nullable Throwable failure() {
        return failure.get();
    }

    @Override
    public @Nullable Path checkpoint() {
        SnapshotInfo latest = checkpoints.latest();
        return latest == null || !options.durable() ? null : checkpoints.directoryOf(latest.getTermIndex());
    }

    @Override
    public long bytesSinceCheckpoint() {
        return checkpointer.bytes();
    }

    @Override
    public void requestCheckpoint() {
        checkpointer.request();
    }

    @Override
    public void scrubLog() throws IOException {
        try {
            new GroupFiles(options.directory(), descriptor.name()).verifyFinishedSegments();
        } catch (DamagedFileException e) {
            if (member.peers().size() > 1) {
                stop(e);
            } else {
                checkpointer.request();
            }
            throw e;
        }
    }

    /** Called once a second. */
    void tick() {
        if (hasStopped()) {
            return;
        }
        checkpointer.tick();
        try {
            hardState.sync();
        } catch (ClosedChannelException e) {
            LOG.debug("{} has closed", descriptor.name(), e);
        } catch (IOException e) {
            stop(e);
        }
    }

    @Override
    public DataApi data() {
        return hardState;
    }

    @Override
    public long term() {
        return hardState.term();
    }

    @Override
    public Voters voters() {
        return member.voters();
    }

    @Override
    public List<Peer> peers() {
        return member.peers();
    }

    @Override
    public CompletableFuture<Void> reconfigure(List<Peer> peers) {
        return leader.onThread(() -> {
            if (peers.isEmpty()) {
                throw new IllegalArgumentException("A group needs at least one member");
            }
            if (peers.stream().anyMatch(peer -> !peer.id().equals(options.nodeId()))) {
                markShared();
            }
            return member.reconfigure(peers);
        });
    }

    private void markShared() {
        if (options.port() == null) {
            throw new IllegalStateException("A node that opens no port cannot share a group with other nodes");
        }
        describe(GroupDescriptor::asShared);
    }

    private void describe(UnaryOperator<GroupDescriptor> change) {
        synchronized (describing) {
            GroupDescriptor changed = change.apply(descriptor);
            if (!changed.equals(descriptor)) {
                try {
                    changed.write(options.directory());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                descriptor = changed;
            }
        }
    }

    @Override
    public CompletableFuture<Void> transferLeadership(String peerId) {
        return leader.transferTo(peerId);
    }

    /** Ratis has locked the group's directory, and opens the log next. */
    @Override
    public void initialize(RaftServer server, RaftGroupId groupId, RaftStorage storage) throws IOException {
        super.initialize(server, groupId, storage);
        member.attach();
        checkpoints.recover();
        hardState.replaceFileOf(storage);
        catchUpWithCheckpoint();
    }

    /** Ratis has opened the log. */
    void started() {
        member.started();
    }

    List<RaftPeerId> unheardPeers() {
        return member.unheardPeers();
    }

    private void catchUpWithCheckpoint() {
        SnapshotInfo latest = checkpoints.latest();
        if (latest != null) {
            setLastAppliedTermIndex(latest.getTermIndex());
            applier.catchUpWith(checkpoints.directoryOf(latest.getTermIndex()), latest.getIndex());
            checkpointer.reached(latest.getTerm(), latest.getIndex());
        }
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        ByteString data = entry.getStateMachineLogEntry().getLogData();
        checkpointer.count(data.size());
        if (applier.apply(entry.getTerm(), entry.getIndex(), () -> Fragments.decode(data))) {
            checkpointer.reached(entry.getTerm(), entry.getIndex());
        }
        updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
        return completedFuture(Message.EMPTY);
    }

    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto members) {
        LogEntryProto entry = LogEntryProto.newBuilder()
                .setTerm(term)
                .setIndex(index)
                .setConfigurationEntry(members)
                .build();
        try {
            describe(stored -> stored.withMembers(entry));
        } catch (UncheckedIOException e) {
            applier.fail(e);
        }
        configuration = TermIndex.valueOf(term, index);
    }

    @Override
    public void notifyLeaderReady() {
        TermIndex firstOfTerm = configuration;
        if (applier.position().index() >= firstOfTerm.getIndex()) {
            applier.fail(new IllegalStateException("The stored data is ahead of the log, so part of the log is lost"));
            return;
        }
        leader.elected(firstOfTerm.getTerm(), descriptor.shared());
    }

    @Override
    public void notifyNotLeader(Collection<TransactionContext> pending) {
        leader.deposed();
    }

    @Override
    public void notifyLogFailed(Throwable cause, LogEntryProto entry) {
        stop(cause);
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        return checkpoints.latest();
    }

    /** Ratis calls this just before it puts a received checkpoint in place. If it throws, the leader sends again. */
    @Override
    public void pause() {
        if (restoring) {
            throw new IllegalStateException("The previous checkpoint is still being restored");
        }
        try {
            checkpoints.beginInstall();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public LifeCycle.State getLifeCycleState() {
        return checkpoints.isInstalling() ? LifeCycle.State.PAUSED : LifeCycle.State.RUNNING;
    }

    @Override
    public void reinitialize() throws IOException {
        restoring = true;
        try {
            checkpoints.finishInstall();
            hardState.installed(checkpoints.latestIndex());
            LOG.info("Restoring {} from its leader's checkpoint", descriptor.name());
            checkpointer.exclusively(this::catchUpWithCheckpoint);
        } catch (RuntimeException e) {
            applier.fail(e);
        } finally {
            restoring = false;
        }
    }

    /** Leaves the group's elections and majorities. Closing the member waits for the thread that calls this. */
    private void stop(Throwable cause) {
        if (!failure.compareAndSet(null, cause)) {
            return;
        }
        LOG.error("The replica of {} has stopped", descriptor.name(), cause);
        leader.deposed();
        ThreadFactory threads = GroupThreads.named(descriptor.name() + "-stop");
        stopping = CompletableFuture.allOf(
                stopping, CompletableFuture.runAsync(member::close, task -> threads.newThread(task)
                        .start()));
    }

    /** Closes the member if it is still open, and waits until nothing calls the state any more. */
    void shutDown() {
        member.close();
        stopping.join();
        leader.close();
        checkpointer.close();
        try {
            hardState.close();
        } catch (IOException e) {
            LOG.warn("Cannot sync the end of the log of {}", descriptor.name(), e);
        }
    }
}
