package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.name.Peer;
import org.ostraca.base.time.Deadline;
import org.ostraca.replication.Generations;
import org.ostraca.replication.LogEnd;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.Voters;
import org.ostraca.replication.lease.Applier;
import org.ostraca.replication.lease.Fragment;
import org.ostraca.replication.lease.LeaderRole;
import org.ostraca.replication.lease.RaftRole;
import org.ostraca.shard.Disk;
import org.ostraca.shard.ShardNode;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.network.Machine;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineException;

/** One open replica: it follows, syncs, applies and takes checkpoints, with the production lease on top. */
final class SimulatedReplica implements Replica, RaftRole {
    private static final long BEAT_NANOS = 250_000_000;
    private static final int ELECTION_MILLIS = 750;
    private static final long MAX_REFUSAL_MILLIS = 200;

    final Groups groups;
    final String group;
    final Peer self;
    final Machine machine;
    final SimulatedEnv process;
    final RaftLog log;

    @Nullable
    Leader leader;

    long committed;

    private final SimulatedDisk disk;
    private final ReplicaFiles files;
    private final ReplicatedState state;
    private final Applier applier;
    private final LeaderRole role;
    private final SerialThread applying;
    private final Deadline silence;
    private @Nullable Peer followed;
    private long applied;
    private boolean stopped;
    private boolean checkpointWanted;
    private @Nullable Throwable failure;

    /** What a leader sends. With a checkpoint, the entries follow that. */
    record Append(
            long term,
            Peer from,
            RaftLog.@Nullable Checkpoint checkpoint,
            long previous,
            long previousTerm,
            List<RaftLog.Entry> entries,
            long committed,
            Answer answer) {}

    /** A follower has synced its log up to the index, or else asks for what comes after that. */
    interface Answer {
        void give(long term, boolean accepted, long index);
    }

    SimulatedReplica(Groups groups, String group, Peer self, SimulatedDisk disk, ReplicatedState state) {
        this.groups = groups;
        this.group = group;
        this.self = self;
        this.disk = disk;
        this.state = state;
        machine = groups.network.machine(self.address());
        process = machine.process();
        files = disk.files(group);
        log = requireNonNull(files.log);
        applier = new Applier(process, state, this::stop);
        role = new LeaderRole(process, group, this, applier, ShardNode.CEILING_LEAD);
        applying = process.newThread(group + "-apply");
        silence = new Deadline(process, 0);
        committed = log.checkpoint().index();
        applied = -1;
        restoreIfBehind();
        groups.add(this);
        process.after(process.random().nextInt((int) BEAT_NANOS), this::tick);
    }

    private void tick() {
        if (stopped) {
            return;
        }
        if (leader != null) {
            leader.tick();
        } else if (followed == null
                || silence.elapsedMillis() > ELECTION_MILLIS + process.random().nextInt(ELECTION_MILLIS)) {
            followed = null;
            Election.hold(this, false);
        }
        process.after(BEAT_NANOS, this::tick);
    }

    boolean hearsLeader() {
        return leader != null || (followed != null && silence.elapsedMillis() < ELECTION_MILLIS);
    }

    /** Enters a term that is not below its own, as a follower. */
    void follow(long term, @Nullable Peer known) {
        log.term = term;
        followed = known;
        silence.restart(0);
        Leader deposed = leader;
        leader = null;
        if (deposed != null) {
            deposed.end();
            role.deposed();
        }
    }

    void lead() {
        process.trace().event("leads " + group + " in term " + log.term);
        followed = self;
        leader = new Leader(this);
        leader.begin();
    }

    void post(Peer to, Consumer<SimulatedReplica> message) {
        long term = log.term;
        groups.network.post(machine, groups.network.machine(to.address()), () -> {
            SimulatedReplica receiver = groups.find(group, to);
            if (receiver != null && Generations.mayTalk(receiver.log.term, term)) {
                message.accept(receiver);
            }
        });
    }

    void receive(Append append) {
        if (append.term < log.term) {
            answer(append, false, log.last());
            return;
        }
        follow(append.term, append.from);
        if (append.checkpoint != null && !log.has(append.previous, append.previousTerm)) {
            process.trace().reached(LogPath.CHECKPOINT_INSTALLED);
            log.replaceUpTo(append.checkpoint);
        }
        if (!log.has(append.previous, append.previousTerm)) {
            answer(append, false, Math.min(committed, append.previous - 1));
            return;
        }
        long index = append.previous;
        for (RaftLog.Entry entry : append.entries) {
            if (!log.has(++index, entry.term())) {
                overwrite(index, entry);
            }
        }
        long last = index;
        sync(() -> {
            if (log.term == append.term) {
                commit(Math.min(append.committed, last));
                answer(append, true, last);
            }
        });
    }

    private void overwrite(long index, RaftLog.Entry entry) {
        if (index <= committed) {
            process.trace().anomaly("A committed entry of " + group + " was overwritten");
        }
        if (index <= log.last()) {
            process.trace().reached(LogPath.ENTRIES_OVERWRITTEN);
        }
        log.keepUpTo(index - 1);
        log.append(entry);
    }

    private void answer(Append append, boolean accepted, long index) {
        long term = log.term;
        post(append.from, receiver -> append.answer.give(term, accepted, index));
    }

    void sync(Runnable then) {
        if (log.synced() == log.last()) {
            then.run();
            return;
        }
        process.after(disk.syncNanos(), () -> {
            if (!stopped && (disk.isFull() || files.damaged)) {
                process.trace().reached(LogPath.SYNC_FAILED);
                stop(new IOException("The log cannot be written"));
            }
            if (!stopped) {
                log.sync();
                then.run();
            }
        });
    }

    void commit(long index) {
        if (index > committed) {
            committed = index;
            applying.execute(this::apply);
        }
    }

    private void apply() {
        restoreIfBehind();
        while (!stopped && applied < committed) {
            RaftLog.Entry entry = log.entry(++applied);
            Fragment fragment = entry.fragment();
            if (fragment != null) {
                if (applier.apply(entry.term(), applied, () -> fragment)) {
                    checkpointIfDue();
                }
            } else if (leader != null && entry.term() == leader.term && log.termAt(applied - 1) < leader.term) {
                role.elected(leader.term, log.shared);
            }
        }
    }

    private void restoreIfBehind() {
        RaftLog.Checkpoint checkpoint = log.checkpoint();
        Path directory = checkpoint.directory();
        if (directory != null && applied < checkpoint.index()) {
            try {
                applier.catchUpWith(directory, checkpoint.index());
            } catch (EngineException e) {
                applier.fail(e);
            }
            applied = checkpoint.index();
        }
    }

    private void checkpointIfDue() {
        if (!stopped && (checkpointWanted || applied - log.checkpoint().index() >= groups.entriesPerCheckpoint)) {
            checkpointWanted = false;
            Path directory = groups.checkpoints.newDirectory();
            try {
                state.checkpoint(directory);
                log.replaceUpTo(
                        new RaftLog.Checkpoint(applied, log.termAt(applied), log.membersAt(applied), directory));
            } catch (EngineException e) {
                stop(e);
            }
        }
    }

    /** Without a cause, it was told that it is no member. */
    void stop(@Nullable Throwable cause) {
        if (stopped) {
            return;
        }
        if (cause != null && !(cause instanceof IOException) && !files.damaged) {
            process.trace().anomaly("The replica of " + group + " stopped", cause);
        }
        stopped = true;
        failure = cause;
        follow(log.term, null);
    }

    void close() {
        stop(null);
        applying.interrupt();
        role.close();
        log.sync();
    }

    long applied() {
        return applied;
    }

    boolean isInGoodOrder() {
        Disk.Standing standing = disk.standing(group);
        return hasCaughtUp() && !files.damaged && (standing == Disk.Standing.SHARED || standing == Disk.Standing.LONE);
    }

    Engine copyOfStore() {
        ReplicaFiles copy = new ReplicaFiles();
        copy.flushed = files.written;
        return new SimulatedEngine(copy, groups.checkpoints, process);
    }

    @Override
    public boolean leads(long term) {
        return leader != null && leader.term == term;
    }

    @Override
    public long commitIndex() {
        return committed;
    }

    @Override
    public long lastIndex() {
        return log.last();
    }

    @Override
    public CompletableFuture<Void> append(Fragment entry) {
        if (leader == null || !leader.takesEntries()) {
            return notLeader();
        }
        if (process.chance().strikes(Fault.LOSE_PROPOSAL)) {
            return process.delay(process.chance().scale(1, MAX_REFUSAL_MILLIS)).thenCompose(late -> notLeader());
        }
        leader.append(new RaftLog.Entry(leader.term, entry, null));
        return completedFuture(null);
    }

    private static CompletableFuture<Void> notLeader() {
        return failedFuture(new IllegalStateException("This replica does not lead"));
    }

    @Override
    public CompletableFuture<Void> stepDown() {
        follow(log.term, null);
        return completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> handOver(String peerId) {
        return leader == null ? notLeader() : leader.handOver(peerId);
    }

    @Override
    public CompletableFuture<Void> transferLeadership(String peerId) {
        return role.transferTo(peerId);
    }

    @Override
    public CompletableFuture<Void> reconfigure(List<Peer> peers) {
        return role.onThread(() -> {
            log.shared |= !peers.equals(List.of(self));
            return leader == null ? notLeader() : leader.reconfigure(peers);
        });
    }

    @Override
    public List<Peer> peers() {
        return log.members().peers().stream()
                .sorted(Comparator.comparing(Peer::id))
                .toList();
    }

    @Override
    public @Nullable String leaderId() {
        return followed == null ? null : followed.id();
    }

    @Override
    public boolean hasJoined() {
        Members members = log.members();
        return followed != null && members.isStable() && members.has(self) && applied >= members.index();
    }

    @Override
    public boolean hasCaughtUp() {
        return hasJoined() && applied >= log.checkpoint().index() && log.termAt(applied) == log.term;
    }

    @Override
    public List<Peer> leaderlessPair() {
        return !stopped && leader == null ? voters().pairOf(self.id()) : List.of();
    }

    @Override
    public long term() {
        return log.term;
    }

    @Override
    public LogEnd logEnd() {
        return new LogEnd(log.termAt(log.last()), log.last());
    }

    @Override
    public Voters voters() {
        return new Voters(log.members().peers(), log.members().before());
    }

    @Override
    public boolean hasStopped() {
        return stopped || !process.isAlive();
    }

    @Override
    public @Nullable Throwable failure() {
        return failure;
    }

    @Override
    public @Nullable Path checkpoint() {
        return log.checkpoint().directory();
    }

    @Override
    public long bytesSinceCheckpoint() {
        return log.after(log.checkpoint().index()).stream()
                .map(RaftLog.Entry::fragment)
                .filter(Objects::nonNull)
                .mapToLong(fragment -> fragment.data().remaining())
                .sum();
    }

    @Override
    public void requestCheckpoint() {
        checkpointWanted = true;
    }

    @Override
    public void scrubLog() throws IOException {
        if (files.damaged) {
            IOException damage = new IOException("The log is damaged");
            stop(damage);
            throw damage;
        }
    }
}
