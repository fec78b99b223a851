package org.ostraca.router.routing;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.PipelineSources;
import org.ostraca.cluster.client.GroupClient;

/**
 * The snapshot of a query that reads more than once, as one with {@code $lookup} does. It is taken with the first read,
 * on every shard that the later ones may need, and they go by the routes of that moment. Safe on any thread.
 */
public final class QuerySnapshot {
    private Set<Namespace> wanted = Set.of();
    private boolean required;
    private volatile boolean mayBePartial;
    private volatile boolean partial;
    private volatile @Nullable Taken taken;

    /** A collection that did not exist has an empty route. */
    public record Taken(long time, Map<Namespace, Optional<Route>> routes, Deadline age) {}

    /** The client is to be told its time, so it is taken even for one read. */
    public synchronized void require() {
        required = true;
    }

    public void allowPartialResults() {
        mayBePartial = true;
    }

    /** Returns whether the query goes on without a shard that failed in this way. */
    public boolean doesWithout(Throwable failure) {
        if (!mayBePartial || !GroupClient.isTransient(OstracaException.from(failure))) {
            return false;
        }
        partial = true;
        return true;
    }

    public boolean isPartial() {
        return partial;
    }

    /** Notes the collections that these stages read besides their input. */
    public synchronized void cover(Namespace input, List<BsonDocument> stages) {
        if (taken == null && PipelineSources.rereadsInput(stages)) {
            cover(input);
        }
        Set<String> names = taken == null ? PipelineSources.of(stages) : Set.of();
        if (!names.isEmpty()) {
            wanted = new HashSet<>(wanted);
            names.forEach(name -> wanted.add(new Namespace(input.database(), name)));
        }
    }

    /** Notes a collection that is read twice. */
    public synchronized void cover(Namespace namespace) {
        wanted = new HashSet<>(wanted);
        wanted.add(namespace);
    }

    /** Whether the next read must take it. */
    public synchronized boolean isDue() {
        return taken == null && (required || !wanted.isEmpty());
    }

    public synchronized Set<Namespace> wanted() {
        return wanted;
    }

    public void take(Env env, long time, Map<Namespace, Optional<Route>> routes) {
        taken = new Taken(time, routes, new Deadline(env, 0));
    }

    public @Nullable Taken taken() {
        return taken;
    }

    /** Lets a query start again that has given no result yet. Returns whether it had a snapshot. */
    public boolean discard() {
        boolean had = taken != null;
        taken = null;
        return had;
    }

    synchronized long reportedTime() {
        Taken known = taken;
        return required && known != null ? known.time : 0;
    }
}
