package org.ostraca.router.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.routing.Route;

/**
 * Makes the shards of one query read at one time, which is not before any write that was acknowledged before the query.
 *
 * <p>The router proposes its own time. A shard that has a later write reads at that instead, and says so; the others
 * then read again. Secondaries read what they have applied, and read again only if a transaction may have been torn.
 */
public final class Snapshots {
    /** Shards keep old versions for a minute unasked, but a collection that was copied only for a few seconds. */
    private static final long KEEP_AFTER_MILLIS = 1_000;

    private final Cluster cluster;
    private final String name;

    /** One shard's share of a query. */
    interface Part {
        /** Reads, in place of any earlier read. */
        CompletableFuture<ReadTime.Seen> readAt(ReadTime time);
    }

    public Snapshots(Cluster cluster) {
        this.cluster = cluster;
        name = "router-" + cluster.env().newUuid();
    }

    /** Reads the parts, and takes the operation's snapshot with them if that is due. */
    CompletableFuture<?> read(List<? extends Part> parts, Operation operation, ReadPreference preference) {
        if (!operation.snapshot().isDue()) {
            return agree(parts, preference.mode() == ReadPreference.Mode.PRIMARY ? proposal() : ReadTime.LATEST);
        }
        Map<Namespace, Optional<Route>> routes = new ConcurrentHashMap<>();
        return resolve(operation.snapshot().wanted(), routes)
                .thenCompose(resolved -> {
                    List<Part> all = new ArrayList<>(parts);
                    routes.values().forEach(route -> route.ifPresent(found -> all.addAll(marksOf(found))));
                    return agree(all, proposal()).thenCompose(time -> confirmAbsent(routes)
                            .thenRun(() -> operation.snapshot().take(cluster.env(), time, routes)));
                })
                .whenComplete((taken, failure) -> {
                    if (failure != null) {
                        routes.keySet().forEach(cluster::forget);
                    }
                });
    }

    private ReadTime proposal() {
        return ReadTime.of(ReadTime.Kind.FRESH, cluster.clock().next());
    }

    /** Finds the routes of these names, and of all that the views among them read. */
    private CompletableFuture<?> resolve(Collection<Namespace> names, Map<Namespace, Optional<Route>> routes) {
        return Futures.all(names.stream()
                .filter(name -> routes.putIfAbsent(name, Optional.empty()) == null)
                .map(name -> cluster.route(name).thenCompose(route -> {
                    routes.put(name, route);
                    List<Namespace> sources = route.map(Route::collection).stream()
                            .flatMap(collection -> collection.kind().sources().stream())
                            .map(source -> new Namespace(name.database(), source))
                            .toList();
                    return resolve(sources, routes).thenApply(resolved -> name);
                }))
                .toList());
    }

    /** A collection that is read later only has its time closed now, and its route confirmed at that time. */
    private List<Part> marksOf(Route route) {
        return route.owners().entrySet().stream()
                .<Part>map(owner -> time -> cluster.ask(
                                owner.getKey(),
                                new ReadRequest.FindMark(Target.of(route.collection(), owner.getValue()), time))
                        .thenApply(mark -> new ReadTime.Seen(mark.time(), mark.time())))
                .toList();
    }

    /** A transaction may have made one while the time was being agreed. */
    private CompletableFuture<?> confirmAbsent(Map<Namespace, Optional<Route>> routes) {
        return Futures.all(routes.entrySet().stream()
                .filter(route -> route.getValue().isEmpty())
                .map(absent -> cluster.lookup(absent.getKey()).thenAccept(route -> {
                    if (route.isPresent()) {
                        throw overtaken();
                    }
                }))
                .toList());
    }

    private CompletableFuture<Long> agree(List<? extends Part> parts, ReadTime first) {
        return Futures.all(parts.stream().map(part -> part.readAt(first)).toList())
                .thenCompose(seen -> catchUp(parts, seen, first.at()))
                .exceptionally(failure -> {
                    OstracaException error = OstracaException.from(failure);
                    throw error.is(ErrorCode.SNAPSHOT_TOO_OLD) ? overtaken() : error;
                });
    }

    private CompletableFuture<Long> catchUp(List<? extends Part> parts, List<ReadTime.Seen> seen, long least) {
        long needed = Timestamps.max(least, Timestamps.max(seen.stream().mapToLong(ReadTime.Seen::othersFrom)));
        if (seen.stream().noneMatch(read -> Timestamps.isBefore(read.time(), needed))) {
            return completedFuture(needed);
        }
        cluster.env().reached(RarePath.READ_AGAIN_LATER);
        return Futures.all(IntStream.range(0, parts.size())
                        .mapToObj(i -> Timestamps.isBefore(seen.get(i).time(), needed)
                                ? parts.get(i).readAt(ReadTime.of(ReadTime.Kind.NOT_BEFORE, needed))
                                : completedFuture(seen.get(i)))
                        .toList())
                .thenCompose(later -> catchUp(parts, later, needed));
    }

    /** A refusal, after which the query starts again. */
    private static OstracaException overtaken() {
        return ErrorCode.STALE_CONFIG.error("The cluster changed while the query's snapshot was being taken");
    }

    /** To be called every second with the snapshots in use, so that the shards keep what those will read. */
    public void keep(Stream<QuerySnapshot> inUse) {
        Map<String, Long> oldest = new HashMap<>();
        Set<Long> collections = new HashSet<>();
        inUse.map(QuerySnapshot::taken)
                .filter(Objects::nonNull)
                .filter(taken -> taken.age().elapsedMillis() > KEEP_AFTER_MILLIS)
                .forEach(taken -> taken.routes().values().stream()
                        .flatMap(Optional::stream)
                        .forEach(route -> {
                            collections.add(route.collection().id());
                            route.owners()
                                    .keySet()
                                    .forEach(shard -> oldest.merge(shard, taken.time(), Timestamps::min));
                        }));
        oldest.forEach((shard, time) ->
                cluster.ask(shard, new ReadRequest.KeepVersions(name, time, List.copyOf(collections))));
    }
}
