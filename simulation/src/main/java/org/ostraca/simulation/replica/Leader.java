package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Peer;
import org.ostraca.base.time.Deadline;

/** One term of one replica as Raft's leader: it sends entries, commits them, and changes the members. */
final class Leader {
    private static final long STAGING_MILLIS = 15_000;
    private static final long HANDOVER_MILLIS = 3_000;
    private static final long HANDOVER_POLL_MILLIS = 5;

    final long term;

    private final SimulatedReplica replica;
    private final RaftLog log;
    private final long patienceMillis;
    private final Map<Peer, Follower> followers = new LinkedHashMap<>();
    private @Nullable Change change;
    private boolean handingOver;

    private record Change(List<Peer> peers, Deadline age, CompletableFuture<Void> done) {}

    private final class Follower {
        private final Deadline silence = new Deadline(replica.process, 0);
        private long sent = log.last();
        private long matched = -1;
    }

    Leader(SimulatedReplica replica) {
        this.replica = replica;
        log = replica.log;
        term = log.term;
        patienceMillis = replica.process.chance().scale(1_500, 10_000);
    }

    void begin() {
        if (!log.members().isStable()) {
            replica.process.trace().reached(LogPath.CHANGE_INHERITED);
        }
        appendMembers(log.members().peers(), log.members().before());
    }

    private boolean isCurrent() {
        return equals(replica.leader);
    }

    boolean takesEntries() {
        return !handingOver;
    }

    boolean isChanging() {
        return change != null || !log.members().isStable() || log.members().index() > replica.committed;
    }

    /** Whether the candidate has missed that it is no member any more. */
    boolean dismisses(SimulatedReplica candidate) {
        return !isChanging()
                && !log.members().has(candidate.self)
                && candidate.log.last() < log.members().index();
    }

    private void appendMembers(List<Peer> peers, List<Peer> before) {
        Members members = new Members(log.last() + 1, peers, before);
        members.all().forEach(this::enrol);
        append(new RaftLog.Entry(term, null, members));
    }

    private void enrol(Peer peer) {
        if (!peer.equals(replica.self)) {
            followers.computeIfAbsent(peer, first -> new Follower());
        }
    }

    void append(RaftLog.Entry entry) {
        log.append(entry);
        replica.sync(this::advance);
        followers.forEach(this::send);
    }

    void tick() {
        if (!log.members()
                .haveMajority(peer ->
                        peer.equals(replica.self) || follower(peer).silence.elapsedMillis() < patienceMillis)) {
            replica.follow(term, null);
            return;
        }
        if (change != null && isStaging() && change.age.elapsedMillis() > STAGING_MILLIS) {
            endChange("The new members did not catch up");
        }
        followers.forEach(this::send);
    }

    private Follower follower(Peer peer) {
        return requireNonNull(followers.get(peer));
    }

    private void send(Peer peer, Follower follower) {
        RaftLog.Checkpoint checkpoint = follower.sent < log.checkpoint().index() ? log.checkpoint() : null;
        long previous = Math.max(follower.sent, log.checkpoint().index());
        SimulatedReplica.Append append = new SimulatedReplica.Append(
                term,
                replica.self,
                checkpoint,
                previous,
                log.termAt(previous),
                log.after(previous),
                replica.committed,
                (theirs, accepted, index) -> answered(follower, theirs, accepted, index));
        follower.sent = log.last();
        replica.post(peer, receiver -> receiver.receive(append));
    }

    private void answered(Follower follower, long followersTerm, boolean accepted, long index) {
        if (!isCurrent() || !followers.containsValue(follower)) {
            return;
        }
        if (followersTerm > term) {
            replica.follow(followersTerm, null);
            return;
        }
        follower.silence.restart(0);
        if (accepted) {
            follower.matched = Math.max(follower.matched, index);
            advance();
        } else if (index < follower.sent) {
            // Every message under way may be refused like this one, so the next beat sends it again.
            follower.sent = index;
        }
    }

    private long matched(Peer peer) {
        return peer.equals(replica.self) ? log.synced() : follower(peer).matched;
    }

    private void advance() {
        if (!isCurrent()) {
            return;
        }
        for (long index = log.synced(); index > replica.committed && log.termAt(index) == term; index--) {
            long wanted = index;
            if (log.members().haveMajority(peer -> matched(peer) >= wanted)) {
                replica.commit(index);
            }
        }
        Members members = log.members();
        if (members.index() > replica.committed) {
            return;
        }
        if (!members.isStable()) {
            appendMembers(members.peers(), List.of());
        } else if (change == null || !isStaging()) {
            endChange(null);
        } else if (change.peers.stream().allMatch(peer -> members.has(peer) || matched(peer) >= members.index())) {
            replica.process.trace().reached(LogPath.MEMBERS_CHANGED);
            appendMembers(change.peers, members.peers());
        }
    }

    /** Whether the change has yet to reach the log. */
    private boolean isStaging() {
        return !Set.copyOf(requireNonNull(change).peers)
                .equals(Set.copyOf(log.members().peers()));
    }

    CompletableFuture<Void> reconfigure(List<Peer> peers) {
        if (isChanging() || handingOver) {
            return failedFuture(new IllegalStateException("Another change is under way"));
        }
        Change wanted = new Change(peers, new Deadline(replica.process, 0), new CompletableFuture<>());
        change = wanted;
        peers.forEach(this::enrol);
        followers.forEach(this::send);
        advance();
        return wanted.done;
    }

    private void endChange(@Nullable String failure) {
        followers.keySet().removeIf(peer -> !log.members().has(peer));
        Change ended = change;
        change = null;
        if (ended != null) {
            replica.process.after(0, () -> {
                if (failure == null) {
                    ended.done.complete(null);
                } else {
                    ended.done.completeExceptionally(new IllegalStateException(failure));
                }
            });
        }
    }

    CompletableFuture<Void> handOver(String id) {
        Optional<Peer> successor = log.members().peers().stream()
                .filter(peer -> peer.id().equals(id))
                .findFirst();
        if (successor.isEmpty() || isChanging() || handingOver) {
            return failedFuture(new IllegalStateException(id + " cannot take over now"));
        }
        handingOver = true;
        Deadline waiting = new Deadline(replica.process, 0);
        return Futures.repeat(() -> {
            if (id.equals(replica.leaderId())) {
                replica.process.trace().reached(LogPath.LEAD_HANDED_OVER);
                return completedFuture(false);
            }
            if (waiting.elapsedMillis() > HANDOVER_MILLIS) {
                handingOver = false;
                throw ErrorCode.EXCEEDED_TIME_LIMIT.error(id + " did not take over");
            }
            if (isCurrent() && matched(successor.get()) == log.last()) {
                replica.post(successor.get(), receiver -> Election.hold(receiver, receiver.log.term == term));
            }
            return replica.process
                    .delay(HANDOVER_POLL_MILLIS + waiting.elapsedMillis() / 4)
                    .thenApply(later -> true);
        });
    }

    void end() {
        endChange("The lead was lost");
    }
}
