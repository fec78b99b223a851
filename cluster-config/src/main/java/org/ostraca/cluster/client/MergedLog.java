package org.ostraca.cluster.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.link.Done;

/** The events of all shards from a position on, in their one order. */
public final class MergedLog {
    /** Nothing else tells it that a shard has been removed. */
    private static final long TOPOLOGY_MAX_AGE_MILLIS = 10_000;

    private static final long UNREAD = Timestamps.LAST;

    private final ClusterClient cluster;
    private final HybridClock clock;
    private final Wanted wanted;
    private final Map<String, Feed> feeds = new ConcurrentHashMap<>();
    private final Deadline sinceTopology;
    private volatile ResumeToken position;

    /** Whose events to read, and whether those of updates carry the document from before and from after. */
    public record Wanted(ChangeRequest.Watched watched, boolean before, boolean postImages) {}

    /** An event and where it stands. */
    public record Entry(ResumeToken token, RawDocument fields) {}

    private static final class Feed {
        private final String shard;
        private final Queue<ChangeRequest.Event> events = new ConcurrentLinkedQueue<>();
        private volatile ChangeRequest.Place reached;
        private volatile long bucketsSince = UNREAD;

        /** Of the latest reply, which its events are views of. */
        private volatile long bytes;

        private volatile CompletableFuture<Done> written = completedFuture(Done.DONE);

        Feed(String shard, ChangeRequest.Place reached) {
            this.shard = shard;
            this.reached = reached;
        }

        void take(ChangeRequest.Changes changes) {
            events.addAll(changes.events());
            bytes = changes.events().stream()
                    .mapToLong(event -> ValueSize.inHeap(event.fields()))
                    .sum();
            reached = changes.reached();
            bucketsSince = changes.bucketsSince();
        }

        /** Nothing that this shard has yet to give lies below this. */
        ResumeToken frontier() {
            ChangeRequest.Event next = events.peek();
            ChangeRequest.Place place = next == null ? reached : next.place();
            return new ResumeToken(place.time(), place.order(), shard, ResumeToken.Kind.PLAIN);
        }
    }

    public MergedLog(ClusterClient cluster, HybridClock clock, Wanted wanted, ResumeToken start, Topology topology) {
        this.cluster = cluster;
        sinceTopology = new Deadline(cluster.env(), 0);
        this.clock = clock;
        this.wanted = wanted;
        position = start;
        follow(topology);
    }

    /** Reads the shards that can have events after the position. One that is new has none before it. */
    private void follow(Topology topology) {
        if (Timestamps.isBefore(position.time(), topology.reshaping().logsLostUpTo())) {
            throw ErrorCode.CHANGE_STREAM_HISTORY_LOST.error(
                    "The change log of a removed shard no longer reaches back to this point: read the data anew, and watch from now");
        }
        Set<String> shards = new TreeSet<>(topology.shardNames());
        topology.reshaping().retired().stream()
                .filter(shard -> !Timestamps.isBefore(shard.since(), position.time()))
                .forEach(shard -> shards.add(shard.group().name()));
        feeds.keySet().retainAll(shards);
        shards.forEach(shard -> feeds.computeIfAbsent(shard, added -> new Feed(shard, placeIn(shard, position))));
        sinceTopology.restart(0);
    }

    /** Every event up to here has been polled. */
    public ResumeToken position() {
        return position;
    }

    /** The memory of the events that have been read and not yet polled. */
    public long bufferedBytes() {
        return feeds.values().stream()
                .filter(feed -> !feed.events.isEmpty())
                .mapToLong(feed -> feed.bytes)
                .sum();
    }

    /** The next event, or null if some shard must be read further first. */
    public @Nullable Entry poll() {
        Feed first = Collections.min(feeds.values(), Comparator.comparing(Feed::frontier));
        ResumeToken token = first.frontier();
        ChangeRequest.Event event = first.events.poll();
        if (event != null && !event.fields().containsKey("documentKey")) {
            token = token.as(ResumeToken.Kind.ANNOUNCEMENT);
        }
        if (token.compareTo(position) > 0) {
            position = token;
        }
        return event == null ? null : new Entry(token, event.fields());
    }

    /** Reads on in each shard whose events are used up. Returns whether all of them were read up to now. */
    public CompletableFuture<Boolean> fill() {
        long now = clock.next();
        List<Feed> due = feeds.values().stream()
                .filter(feed -> feed.events.isEmpty() && !Timestamps.isAfter(feed.reached.time(), now))
                .toList();
        return Futures.all(due.stream().map(feed -> read(feed, now)).toList()).thenCompose(replies -> {
            // What follows a shard's loss of buckets may be on a shard that is not being read yet.
            boolean reshaped = IntStream.range(0, due.size())
                    .anyMatch(i -> due.get(i).bucketsSince != replies.get(i).bucketsSince());
            if (!reshaped && sinceTopology.elapsedMillis() > TOPOLOGY_MAX_AGE_MILLIS) {
                // This is no reason to wait for the catalog: its answer is taken up the next time.
                cluster.currentTopology();
                cluster.knownTopology().thenAccept(this::follow);
            }
            return (reshaped
                            ? cluster.currentTopology().thenAccept(this::follow)
                            : CompletableFuture.<Void>completedFuture(null))
                    .thenApply(current -> {
                        IntStream.range(0, due.size()).forEach(i -> due.get(i).take(replies.get(i)));
                        return feeds.values().stream()
                                        .allMatch(feed -> feed.bucketsSince != UNREAD
                                                || Timestamps.isAfter(feed.reached.time(), now))
                                && replies.stream()
                                        .allMatch(changes -> changes.reached().order() == Long.MAX_VALUE);
                    });
        });
    }

    private CompletableFuture<ChangeRequest.Changes> read(Feed feed, long upTo) {
        return cluster.ask(
                feed.shard,
                new ChangeRequest.ReadChanges(wanted.watched, feed.reached, upTo, wanted.before, wanted.postImages));
    }

    /** Completes when a shard may have something new, or the time is up. A shard is asked once at a time. */
    public CompletableFuture<Void> awaitWrite(long millis) {
        CompletableFuture<Void> woken = new CompletableFuture<>();
        for (Feed feed : feeds.values()) {
            if (feed.written.isDone()) {
                feed.written = cluster.ask(
                        feed.shard, new ChangeRequest.AwaitChange(feed.reached.time(), Math.min(millis, 1_000)));
            }
            feed.written.whenComplete((done, failure) -> woken.complete(null));
        }
        return cluster.env().completeOnTimeout(woken, null, millis);
    }

    /** The place in one shard's log after which to read. An announcement is read again, to see if it ends the stream, and so is a split event. */
    private static ChangeRequest.Place placeIn(String other, ResumeToken token) {
        long time = token.time();
        long order = token.order();
        int side = other.compareTo(token.shard());
        if (side < 0
                || (side == 0 && token.kind() != ResumeToken.Kind.ANNOUNCEMENT && token.fragment() == 0)
                || order == Long.MAX_VALUE) {
            return new ChangeRequest.Place(time, order);
        }
        return order == 0
                ? new ChangeRequest.Place(Timestamps.justBefore(time), Long.MAX_VALUE)
                : new ChangeRequest.Place(time, order - 1);
    }
}
