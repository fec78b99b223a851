package org.ostraca.cluster.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.link.Link;
import org.ostraca.link.Request;

/** Reaches the catalog and the shards, by the topology that the catalog last gave it. */
public final class ClusterClient {
    private static final long MILLIS_BETWEEN_REFRESHES = 200;

    private final Env env;
    private final Link link;
    private final Membership membership;
    private final AtomicBoolean refreshing = new AtomicBoolean();
    private final GroupClient groups;
    private volatile @Nullable Topology topology;

    public ClusterClient(Env env, Link link, Membership membership) {
        this.env = env;
        this.membership = membership;
        this.link = link;
        groups = new GroupClient(env, link, new Whereabouts());
    }

    public Env env() {
        return env;
    }

    private final class Whereabouts implements GroupClient.Directory {
        /** Nothing else says where the catalog has moved, so it is also looked for on every node in sight. */
        @Override
        public List<String> addresses(String group) {
            Stream<String> recorded = find(group).stream()
                    .flatMap(found -> found.holders().stream())
                    .map(Node::linkAddress);
            Stream<String> visible = group.equals(ReplicaGroup.CATALOG)
                    ? membership.members(Role.SHARD_NODE).stream().map(Member::linkAddress)
                    : Stream.of();
            return Stream.concat(recorded, visible).distinct().toList();
        }

        @Override
        public int replicas(String group) {
            return find(group).map(found -> found.nodes().size()).orElse(0);
        }

        /** A recovered shard serves only once the catalog knows of that. */
        @Override
        public boolean recognizes(String group, long generation) {
            long recorded = find(group).map(ReplicaGroup::generation).orElse(generation);
            return group.equals(ReplicaGroup.CATALOG) ? generation >= recorded : generation == recorded;
        }

        @Override
        public void doubt(String group) {
            if (!group.equals(ReplicaGroup.CATALOG) && refreshing.compareAndSet(false, true)) {
                Futures.attempt(ClusterClient.this::currentTopology)
                        .handle((current, failure) -> env.delay(MILLIS_BETWEEN_REFRESHES))
                        .thenCompose(Function.identity())
                        .thenRun(() -> refreshing.set(false));
            }
        }

        private Optional<ReplicaGroup> find(String group) {
            Topology known = topology;
            return known == null ? Optional.empty() : known.findGroup(group);
        }
    }

    /** Starts a read on a replica that the preference allows. */
    public CompletableFuture<ReadRequest.Batch> read(String shard, ReadRequest.Read read, ReadPreference preference) {
        return preference.mode() == ReadPreference.Mode.PRIMARY
                ? ask(shard, read)
                : new ReplicaSearch(this, link, groups.finder(shard), shard, read, preference).start();
    }

    /** Reads one collection, as the transaction sees it if there is one; or none, for the topology alone. */
    public CompletableFuture<CatalogRequest.Listing> lookup(
            @Nullable Namespace namespace, @Nullable TransactionId transaction) {
        Topology known = topology;
        return groups.call(
                        ReplicaGroup.CATALOG,
                        new CatalogRequest.Lookup(namespace, transaction, known == null ? 0 : known.version()))
                .thenApply(found -> {
                    Topology current = requireNonNull(found.topology() != null ? found.topology() : known);
                    learn(current);
                    return new CatalogRequest.Listing(
                            current, found.collections(), found.vacatedAt(), found.provisional());
                });
    }

    public CompletableFuture<CatalogRequest.Listing> list(CatalogRequest.ListCollections request) {
        return groups.call(ReplicaGroup.CATALOG, request).thenApply(listing -> {
            learn(listing.topology());
            return listing;
        });
    }

    private synchronized void learn(Topology seen) {
        Topology known = topology;
        if (known == null || Timestamps.isAfter(seen.version(), known.version())) {
            topology = seen;
        }
    }

    /** The newer of this topology and the one that was last seen. */
    public Topology newest(Topology other) {
        Topology known = topology;
        return known != null && Timestamps.isAfter(known.version(), other.version()) ? known : other;
    }

    /** A parameter as it was last seen. */
    public long knownSetting(Setting setting) {
        Topology known = topology;
        return known == null ? setting.standard() : known.setting(setting);
    }

    /** See {@link Topology#steering}. It is empty until the topology is known. */
    public BsonDocument knownSteering() {
        Topology known = topology;
        return known == null ? RawDocument.EMPTY : known.steering();
    }

    public CompletableFuture<Topology> currentTopology() {
        return lookup(null, null).thenApply(CatalogRequest.Listing::topology);
    }

    /** The topology as it was last seen, which a shard may refuse as stale. */
    public CompletableFuture<Topology> knownTopology() {
        Topology known = topology;
        return known != null ? completedFuture(known) : currentTopology();
    }

    public <R extends Record> CompletableFuture<R> ask(String group, Request<R> request) {
        return ask(group, request, null);
    }

    /** Once the deadline has passed, the request is not sent again. */
    public <R extends Record> CompletableFuture<R> ask(String group, Request<R> request, @Nullable Deadline deadline) {
        Topology known = topology;
        return known != null
                        && (groups.hasReached(group) || known.findGroup(group).isPresent())
                ? groups.call(group, request, deadline)
                : currentTopology()
                        .thenCompose(current -> groups.call(current.group(group).name(), request, deadline));
    }
}
