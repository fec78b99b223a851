package org.ostraca.router.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.client.Contention;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.link.Link;
import org.ostraca.link.Request;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The catalog and the shards, as a router reaches them. */
public final class Cluster {
    private static final int POOL_THREADS = 4;

    private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);
    private static final long RETRY_MILLIS = 1_000;
    private static final long POLL_MILLIS = 20;

    private final ProcessContext process;
    private final String zone;
    private final ClusterClient client;
    private final Contention contention;
    private final WorkerPool pool;
    private final SpareSessions spareSessions;
    private final Map<Namespace, Route> routes = new ConcurrentHashMap<>();

    /** The zone is this process's, or empty. */
    public Cluster(ProcessContext process, String zone) {
        pool = new WorkerPool(process.env(), "routing", POOL_THREADS);
        this.zone = zone;
        this.process = process;
        contention = new Contention(process.env());
        spareSessions = new SpareSessions(process.env());
        client = new ClusterClient(process.env(), process.link(), process.membership());
    }

    public Env env() {
        return process.env();
    }

    public String zone() {
        return zone;
    }

    public boolean allowsScripts() {
        return process.scripting();
    }

    public MemoryTree memory() {
        return process.memory();
    }

    public HybridClock clock() {
        return process.clock();
    }

    public List<Member> members(Role role) {
        return process.membership().members(role);
    }

    /** The collection's route, which may be stale. That it does not exist is never cached. */
    public CompletableFuture<Optional<Route>> route(Namespace namespace) {
        Route cached = cached(namespace);
        return cached != null ? completedFuture(Optional.of(cached)) : lookup(namespace);
    }

    /** The same, as the operation's snapshot and transaction see it. */
    public CompletableFuture<Optional<Route>> route(Namespace namespace, Operation operation) {
        long at = operation.at();
        if (at == 0) {
            return route(namespace);
        }
        Route cached = cached(namespace);
        if (cached != null && existedAt(cached, at)) {
            return completedFuture(Optional.of(cached));
        }
        Transaction transaction = operation.transaction();
        return client.lookup(namespace, transaction == null ? null : transaction.id())
                .thenApply(listing -> {
                    Optional<Route> route = learn(namespace, listing);
                    if (Timestamps.isBefore(at, listing.vacatedAt())
                            && route.filter(found -> existedAt(found, at)).isEmpty()) {
                        throw ErrorCode.SNAPSHOT_TOO_OLD.error(
                                namespace + " may have been dropped or renamed since this snapshot: start again");
                    }
                    return route;
                });
    }

    /** A collection's id is the time at which it was made. */
    private static boolean existedAt(Route route, long time) {
        return !Timestamps.isAfter(route.collection().id(), time);
    }

    /** A move of buckets or replicas changes no definition, so it costs one look-up and not one for each collection. */
    private @Nullable Route cached(Namespace namespace) {
        Route cached = routes.get(namespace);
        if (cached == null) {
            return null;
        }
        Topology newest = client.newest(cached.topology());
        if (newest.version() == cached.topology().version()) {
            return cached;
        }
        if (!newest.shardNames().equals(cached.topology().shardNames())) {
            return null;
        }
        Route renewed = Route.of(cached.collection(), newest);
        routes.replace(namespace, cached, renewed);
        return renewed;
    }

    /** The collection's route as the catalog has it now. */
    public CompletableFuture<Optional<Route>> lookup(Namespace namespace) {
        return client.lookup(namespace, null).thenApply(listing -> learn(namespace, listing));
    }

    private Optional<Route> learn(Namespace namespace, CatalogRequest.Listing listing) {
        Optional<Route> route =
                listing.collections().stream().findFirst().map(found -> Route.of(found, listing.topology()));
        // No shard would tell a router that a view has changed, or that a collection is not for this client.
        routes.compute(namespace, (name, old) -> route.filter(
                        found -> found.collection().kind().isStored() && !listing.provisional())
                .orElse(null));
        return route;
    }

    /** The same, for a collection that must exist. */
    public CompletableFuture<Route> existing(Namespace namespace) {
        return lookup(namespace).thenApply(route -> route.orElseThrow(namespace::notFound));
    }

    /** The collection that a command on this name is about: itself, or the time series whose buckets it names. */
    public CompletableFuture<Namespace> behind(Namespace name) {
        return !name.showsBuckets()
                ? completedFuture(name)
                : lookup(name.backing())
                        .thenApply(route ->
                                route.filter(found -> found.collection().kind() instanceof TimeSeries)
                                                .isPresent()
                                        ? name.backing()
                                        : name);
    }

    public void forgetAll() {
        routes.clear();
    }

    public Link.Connections connections() {
        return process.link().connections();
    }

    public void forget(Namespace namespace) {
        routes.remove(namespace);
    }

    public CompletableFuture<Topology> topology() {
        return client.currentTopology();
    }

    /** Asks each shard's leader. */
    public CompletableFuture<List<ReadRequest.Transactions>> countTransactions() {
        return topology()
                .thenCompose(topology -> Futures.all(topology.shards().stream()
                        .map(shard -> ask(shard.name(), new ReadRequest.CountTransactions()))
                        .toList()));
    }

    /** Brings the clock past every commit so far. Any reply carries its sender's clock, so the question is a cheap one. */
    public CompletableFuture<Void> catchUpClock() {
        return countTransactions().thenAccept(counts -> {});
    }

    /** Blocks until the catalog answers, however long that takes. For the start of a process. */
    public Topology awaitTopology() {
        while (true) {
            try {
                return process.env().await(topology());
            } catch (OstracaException e) {
                if (!e.is(ErrorCode.NOT_WRITABLE_PRIMARY)) {
                    throw e;
                }
                LOG.info("Waiting for the cluster: {}", e.getMessage());
                process.env().sleep(RETRY_MILLIS);
            }
        }
    }

    /** The collections of one database, or of all. */
    public CompletableFuture<CatalogRequest.Listing> list(@Nullable String database) {
        return list(database, null);
    }

    /** The same, or with a name only that collection of the database. */
    public CompletableFuture<CatalogRequest.Listing> list(@Nullable String database, @Nullable String name) {
        return client.list(new CatalogRequest.ListCollections(database, name, false));
    }

    public CompletableFuture<List<String>> databases() {
        return client.list(new CatalogRequest.ListCollections(null, null, true))
                .thenApply(listing -> listing.collections().stream()
                        .map(collection -> collection.namespace().database())
                        .distinct()
                        .toList());
    }

    public CompletableFuture<CatalogRequest.Jobs> jobs() {
        return client.ask(ReplicaGroup.CATALOG, new CatalogRequest.ListJobs());
    }

    public ClusterClient client() {
        return client;
    }

    public Transaction begin(TransactionId id, long at) {
        return new Transaction(client, id, at, false);
    }

    /** Makes the change, and then keeps asking until the balancer's work that the reply must wait for is over. */
    public CompletableFuture<BsonDocument> changeAndWait(
            Ddl ddl, Deadline deadline, Supplier<CompletableFuture<Boolean>> busy) {
        Supplier<CompletableFuture<Boolean>> poll = () -> busy.get().thenCompose(still -> {
            deadline.check();
            return still ? process.env().delay(POLL_MILLIS).thenApply(later -> true) : completedFuture(false);
        });
        return change(ddl).thenCompose(reply -> Futures.repeat(poll).thenApply(over -> reply));
    }

    /** Creates a collection or its indexes, as a part of the operation's transaction if it has one. */
    public CompletableFuture<BsonDocument> create(Ddl creation, Operation operation) {
        Transaction transaction = operation.transaction();
        return transaction == null ? change(creation) : transaction.creations().create(creation);
    }

    /** Has the coordinator change definitions, and returns the fields of the reply. */
    public CompletableFuture<BsonDocument> change(Ddl ddl) {
        return client.ask(
                        ReplicaGroup.CATALOG,
                        new CatalogRequest.RunJob(process.env().newUuid(), ddl))
                .thenApply(outcome -> {
                    if (ddl instanceof Ddl.DropDatabase drop) {
                        routes.keySet().removeIf(name -> name.database().equals(drop.database()));
                    }
                    forget(ddl.namespace());
                    return outcome.orThrow();
                });
    }

    public <R extends Record> CompletableFuture<R> ask(String shard, Request<R> request) {
        return client.ask(shard, request);
    }

    /** Sends the request to each shard's leader, and waits for no answer. */
    public CompletableFuture<Void> tellShards(Request<?> request) {
        return topology().thenAccept(topology -> topology.shardNames().forEach(shard -> ask(shard, request)));
    }

    /** Asks one node's replica, leader or not. */
    public <R extends Record> CompletableFuture<R> askNode(String address, String shard, Request<R> request) {
        return process.link().call(address, shard, request);
    }

    /** The replies of the nodes in sight that answer within a few seconds. */
    public <R extends Record> CompletableFuture<List<R>> askNodes(DiagnosisRequest<R> request) {
        return Futures.all(members(Role.SHARD_NODE).stream()
                        .map(node -> env().completeOnTimeout(
                                        askNode(node.linkAddress(), ReplicaGroup.CATALOG, request)
                                                .handle((reply, failure) -> Optional.ofNullable(reply)),
                                        Optional.<R>empty(),
                                        DiagnosisRequest.ANSWER_MILLIS + RETRY_MILLIS))
                        .toList())
                .thenApply(replies -> replies.stream().flatMap(Optional::stream).toList());
    }

    public Contention contention() {
        return contention;
    }

    public SpareSessions spareSessions() {
        return spareSessions;
    }

    /** For the rare step of routing that must not run on an event loop. */
    public WorkerPool pool() {
        return pool;
    }
}
