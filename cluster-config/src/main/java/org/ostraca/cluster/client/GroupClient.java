package org.ostraca.cluster.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.link.Link;
import org.ostraca.link.Request;

/** Sends a request to the leader of a group. It waits out an election, but not the lack of a majority. */
public final class GroupClient {
    /** How long a request waits for a leader while there are replicas enough to elect one. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** How long a request looks for replicas that have just come back, before it believes in a known outage. */
    private static final long SECOND_LOOK_MILLIS = 200;

    /** How often the other replicas are asked whether a leader that owes answers has been replaced. */
    private static final long WATCH_MILLIS = 500;

    private final Env env;
    private final Link link;
    private final Directory directory;
    private final Map<String, Group> groups = new ConcurrentHashMap<>();

    /** Where groups are. */
    public interface Directory {
        /** The link addresses at which the group may have a replica. */
        List<String> addresses(String group);

        /** How many replicas it has. With zero, a request waits its full time whoever is missing. */
        default int replicas(String group) {
            return 0;
        }

        /** Whether a leader of this {@link ReplicaGroup#generation} may be asked. */
        default boolean recognizes(String group, long generation) {
            return true;
        }

        /** A replica was not at its address, or none leads, so some may have moved. */
        default void doubt(String group) {}
    }

    public GroupClient(Env env, Link link, Directory directory) {
        this.env = env;
        this.link = link;
        this.directory = directory;
    }

    public <R extends Record> CompletableFuture<R> call(String group, Request<R> request) {
        return call(group, request, null);
    }

    /** Once the deadline has passed, the request is not sent again. */
    public <R extends Record> CompletableFuture<R> call(String group, Request<R> request, @Nullable Deadline deadline) {
        Search<R> search = new Search<>(group(group), request, deadline);
        search.ask();
        return search.reply;
    }

    private Group group(String name) {
        Group known = groups.get(name);
        return known != null ? known : groups.computeIfAbsent(name, Group::new);
    }

    LeaderFinder finder(String group) {
        return group(group).finder;
    }

    /** Whether it knows of a leader of the group. */
    boolean hasReached(String group) {
        Group known = groups.get(group);
        return known != null && known.finder.leader() != null;
    }

    /** Whether an error is about reaching a leader, and says nothing against the request itself. */
    public static boolean isTransient(OstracaException error) {
        return hadNoEffect(error)
                || error.is(ErrorCode.HOST_UNREACHABLE)
                || error.is(ErrorCode.PRIMARY_STEPPED_DOWN)
                || error.is(ErrorCode.SHUTDOWN_IN_PROGRESS);
    }

    /** Whether a shard turned the request away before it had any effect, and will take it later. */
    public static boolean isRefusal(OstracaException error) {
        return error.is(ErrorCode.STALE_CONFIG) || error.is(ErrorCode.TEMPORARILY_UNAVAILABLE);
    }

    private static boolean hadNoEffect(OstracaException error) {
        return error.is(ErrorCode.NOT_WRITABLE_PRIMARY) || error.is(ErrorCode.HOST_NOT_FOUND);
    }

    private record Sent<R>(long number, String address, boolean repeatable, CompletableFuture<R> reply) {}

    /** A group's unanswered requests. A leader that is paused or cut off fails none, so they are watched. */
    private final class Group {
        private final String name;
        private final LeaderFinder finder;
        private final Map<Long, Sent<?>> unanswered = new ConcurrentHashMap<>();
        private final AtomicLong sends = new AtomicLong();
        private final AtomicBoolean watched = new AtomicBoolean();
        private volatile boolean answered;

        Group(String name) {
            this.name = name;
            finder = new LeaderFinder(env, link, name, directory);
        }

        <R extends Record> Sent<R> send(String address, Request<R> request) {
            Sent<R> sent = new Sent<>(
                    sends.incrementAndGet(), address, request.repeatable(), link.call(address, name, request));
            unanswered.put(sent.number, sent);
            watch();
            return sent;
        }

        void settled(Sent<?> sent) {
            unanswered.remove(sent.number);
            answered = true;
        }

        private void watch() {
            if (!watched.get() && watched.compareAndSet(false, true)) {
                answered = false;
                env.delay(WATCH_MILLIS).thenRun(this::check);
            }
        }

        private void check() {
            watched.set(false);
            if (unanswered.isEmpty()) {
                return;
            }
            if (!answered) {
                finder.poll();
            }
            watch();
            String leader = finder.leader();
            for (Sent<?> sent : unanswered.values()) {
                // One that cannot be repeated has nothing to gain from giving up before the link does.
                if (leader != null && sent.repeatable && !sent.address.equals(leader)) {
                    sent.reply.completeExceptionally(
                            ErrorCode.PRIMARY_STEPPED_DOWN.error("The leader at " + sent.address + " was replaced"));
                }
            }
        }
    }

    private final class Search<R extends Record> {
        private final Group group;
        private final Request<R> request;
        private final @Nullable Deadline deadline;
        private final CompletableFuture<R> reply = new CompletableFuture<>();

        /** Starts at the first failure: a job may run for hours before its leader changes. */
        private @Nullable Backoff backoff;

        private @Nullable Deadline searching;
        private String lastFailure = "";

        Search(Group group, Request<R> request, @Nullable Deadline deadline) {
            this.deadline = deadline;
            this.group = group;
            this.request = request;
        }

        void ask() {
            String address = group.finder.destination();
            if (address == null) {
                lookAgain();
                return;
            }
            Sent<R> sent = group.send(address, request);
            sent.reply.whenComplete((answer, failure) -> {
                group.settled(sent);
                if (failure == null) {
                    group.finder.served(address);
                    reply.complete(answer);
                } else {
                    failed(address, OstracaException.from(failure));
                }
            });
        }

        private void askAgain() {
            if (deadline != null) {
                deadline.check();
            }
            ask();
        }

        private void failed(String address, OstracaException error) {
            if (isTransient(error)) {
                group.finder.refused(address);
            }
            if (hadNoEffect(error) || (isTransient(error) && request.repeatable())) {
                lastFailure = ". " + error.getMessage();
                lookAgain();
            } else {
                reply.completeExceptionally(error);
            }
        }

        private void lookAgain() {
            if (backoff == null || searching == null) {
                backoff = new Backoff(env, PATIENCE);
                searching = new Deadline(env, 0);
            }
            if (backoff.exhausted() || (searching.elapsedMillis() > SECOND_LOOK_MILLIS && group.finder.isDown())) {
                reply.completeExceptionally(ErrorCode.NOT_WRITABLE_PRIMARY.error(
                        "'" + group.name + "' has no leader: most of its replicas must be running" + lastFailure));
                return;
            }
            group.finder.poll();
            backoff.pause().thenRun(this::askAgain).exceptionally(failure -> {
                reply.completeExceptionally(failure);
                return null;
            });
        }
    }
}
