package org.ostraca.server.harness;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.awaitility.Awaitility;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.types.MinKey;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.coordinator.ClusterPlan;
import org.ostraca.link.LocalLink;
import org.ostraca.link.Request;
import org.ostraca.router.Router;
import org.ostraca.server.process.DiskSpill;
import org.ostraca.server.process.Parts;
import org.ostraca.shard.DataFolder;
import org.ostraca.shard.ShardNode;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.wire.ClientPort;
import org.ostraca.wire.WireServer;

/** Nodes and two routers in the test's JVM, joined by a link on which a test can hold, lose or watch messages. */
public final class LocalCluster implements AutoCloseable {
    private static final String ADDRESS = "local";
    private static final AtomicInteger NAMES = new AtomicInteger();

    private final Parts parts = new Parts();
    private final LocalLink link = new LocalLink();
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final List<LocalNode> nodes = new ArrayList<>();
    private final Map<String, WireServer> ports = new ConcurrentHashMap<>();
    private final ClusterPlan plan;
    private final Retention retention;
    private final ProcessContext process;
    private final String uri;
    private final MongoClient client;
    private final MongoClient secondClient;
    private volatile Interceptor interceptor = Interceptor.NONE;

    /** Stands between a request and the node. */
    public interface Interceptor {
        Interceptor NONE = (shard, request, deliver) -> deliver.get();

        CompletableFuture<? extends Record> intercept(
                String shard, Request<?> request, Supplier<CompletableFuture<? extends Record>> deliver);
    }

    public LocalCluster(EngineKind engine, int shards) {
        this(engine, shards, Retention.standard(engine), MemoryTree::of);
    }

    /** The function makes the memory for queries, given the disk that they spill to. */
    public LocalCluster(
            EngineKind engine, int shards, Retention retention, Function<Supplier<SpillStore>, MemoryTree> memory) {
        this(engine, shards, 1, retention, memory);
    }

    /** Each group has one replica. The catalog is on the first node, and the shards go round the nodes. */
    public LocalCluster(EngineKind engine, int shards, int nodeCount) {
        this(engine, shards, nodeCount, Retention.standard(engine), MemoryTree::of);
    }

    private LocalCluster(
            EngineKind engine,
            int shards,
            int nodeCount,
            Retention retention,
            Function<Supplier<SpillStore>, MemoryTree> memory) {
        this.retention = retention;
        try {
            parts.add(() -> loops.shutdownGracefully(0, 1, TimeUnit.SECONDS));
            for (int i = 0; i < nodeCount; i++) {
                nodes.add(new LocalNode(engine, i == 0 ? ADDRESS : ADDRESS + i));
            }
            plan = new ClusterPlan(List.of(ADDRESS), shards, 1);
            process = new ProcessContext(
                    link,
                    new SoloMembership(nodes.stream().map(node -> node.member).toArray(Member[]::new)),
                    new HybridClock(SystemEnv.INSTANCE),
                    memory.apply(DiskSpill.in(nodes.get(0).folder.path())));
            for (LocalNode node : nodes) {
                node.start();
                parts.add(node::stop);
            }
            uri = startRouter(false);
            client = parts.add(MongoClients.create(uri));
            secondClient = parts.add(MongoClients.create(startRouter(false)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class LocalNode {
        private final DataFolder folder;
        private final Member member;
        private volatile ShardNode running;

        LocalNode(EngineKind engine, String address) throws IOException {
            folder = parts.add(DataFolder.open(parts.temporaryFolder(), engine, address));
            member = new Member(
                    folder.identity().nodeId(), address, Role.SHARD_NODE, address, address, address + ":0", "");
        }

        void start() {
            ShardNode started = new ShardNode(member, folder, folder.replication(null), plan, retention, process);
            running = started;
            link.listen(
                    member.linkAddress(),
                    (shard, request) -> request instanceof NodeRequest.Survey
                                    || request instanceof NodeRequest.Inspect
                                    || request instanceof DiagnosisRequest
                            ? started.handle(shard, request)
                            : interceptor.intercept(shard, request, () -> started.handle(shard, request)));
            started.formClusterIfFirst();
        }

        void stop() {
            link.listen(
                    member.linkAddress(),
                    (shard, request) -> failedFuture(ErrorCode.HOST_NOT_FOUND.error("restarting")));
            running.close();
        }
    }

    /** Starts one more router, and returns its URI. */
    public String startRouter(boolean authenticates) throws IOException {
        return startRouter(authenticates, ClientPort.DEFAULT_MAX_CONNECTIONS);
    }

    public String startRouterWithoutScripting() throws IOException {
        return startRouter(process.withScripting(false), false, ClientPort.DEFAULT_MAX_CONNECTIONS);
    }

    public String startRouter(boolean authenticates, int maxConnections) throws IOException {
        return startRouter(process, authenticates, maxConnections);
    }

    private String startRouter(ProcessContext own, boolean authenticates, int maxConnections) throws IOException {
        Router router = parts.add(new Router(own, authenticates, ""));
        router.awaitCluster();
        WireServer server = parts.add(
                router.listen(loops, new ClientPort(new InetSocketAddress("127.0.0.1", 0), null, maxConnections)));
        int port = server.port();
        ports.put("mongodb://127.0.0.1:" + port, server);
        router.joinRouters("127.0.0.1:" + port);
        return "mongodb://127.0.0.1:" + port;
    }

    /** Closes its port, and its connections. */
    public void stopRouter(String uri) {
        ports.get(uri).close();
    }

    /** Stops the coordinator and every shard, and opens them again from their folder. */
    public void restartNode() {
        restartNode(0);
    }

    public void restartNode(int index) {
        withoutNode(index, () -> {});
    }

    public synchronized void withoutNode(int index, Runnable meanwhile) {
        nodes.get(index).stop();
        try {
            meanwhile.run();
        } finally {
            nodes.get(index).start();
        }
    }

    public void intercept(Interceptor replacement) {
        interceptor = replacement;
    }

    /** A request that is kept from the node until the test releases it. */
    public record Held(CompletableFuture<Void> arrived, CompletableFuture<Void> released) {
        public void awaitArrival() {
            arrived.orTimeout(30, TimeUnit.SECONDS).join();
        }

        public void release() {
            released.complete(null);
        }

        /** The sender hears that its connection broke. */
        public void lose() {
            released.completeExceptionally(ErrorCode.HOST_UNREACHABLE.error("The message was lost"));
        }
    }

    /** Holds the first request that matches. All others pass. */
    public Held holdFirst(BiPredicate<String, Request<?>> wanted) {
        Held held = new Held(new CompletableFuture<>(), new CompletableFuture<>());
        Interceptor others = interceptor;
        interceptor = (shard, request, deliver) -> wanted.test(shard, request) && held.arrived.complete(null)
                ? held.released.thenCompose(now -> deliver.get().thenApply(Record.class::cast))
                : others.intercept(shard, request, deliver);
        return held;
    }

    /** Lets the node handle the first request that matches, and keeps its reply. All others pass. */
    public Held holdFirstReply(BiPredicate<String, Request<?>> wanted) {
        Held held = new Held(new CompletableFuture<>(), new CompletableFuture<>());
        AtomicBoolean taken = new AtomicBoolean();
        Interceptor others = interceptor;
        interceptor = (shard, request, deliver) -> wanted.test(shard, request) && !taken.getAndSet(true)
                ? deliver.get().<Record>thenCompose(reply -> {
                    held.arrived.complete(null);
                    return held.released.thenApply(now -> reply);
                })
                : others.intercept(shard, request, deliver);
        return held;
    }

    /** Sends a shard a request of the test's own, past the interceptor. */
    public CompletableFuture<? extends Record> ask(String shard, Request<?> request) {
        return nodes.get(0).running.handle(shard, request);
    }

    /** Has the shards do at once the chores of so many seconds: expiring transactions, versions and changes. */
    public void skipSeconds(int seconds) {
        IntStream.range(0, seconds)
                .forEach(second ->
                        nodes.forEach(node -> node.running.hurryChores().join()));
    }

    /** Lets time pass until the change log has lost the latest changes. It needs a short retention. */
    public void forgetChanges() {
        MongoCollection<Document> mark = client.getDatabase("marks").getCollection("c");
        BsonTimestamp before =
                client.getDatabase("admin").runCommand(Json.doc("{ping: 1}")).get("operationTime", BsonTimestamp.class);
        mark.insertOne(new Document());
        Awaitility.await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
            skipSeconds(5);
            Assertions.assertThatThrownBy(() ->
                            client.watch().startAtOperationTime(before).cursor().tryNext())
                    .hasMessageContaining("286");
        });
    }

    /** Waits until no shard holds an open or a prepared transaction. */
    public void awaitNoTransactions() {
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(() -> IntStream.rangeClosed(1, plan.shards())
                        .allMatch(shard -> ask("shard-" + shard, new ReadRequest.CountTransactions())
                                .join()
                                .equals(new ReadRequest.Transactions(0, 0))));
    }

    /** The collection as the other router serves it. */
    public MongoCollection<Document> onSecondRouter(MongoCollection<Document> collection) {
        return secondClient
                .getDatabase(collection.getNamespace().getDatabaseName())
                .getCollection(collection.getNamespace().getCollectionName());
    }

    public String uri() {
        return uri;
    }

    public MongoClient client() {
        return client;
    }

    /** A client of the other router. */
    public MongoClient secondClient() {
        return secondClient;
    }

    public MongoDatabase newDatabase() {
        return client.getDatabase("db" + NAMES.incrementAndGet());
    }

    /** A collection in a new database, sharded by the field. */
    public MongoCollection<Document> sharded(String field) {
        MongoCollection<Document> collection = newDatabase().getCollection("c");
        Sharding.setKey(client, "shardCollection", collection, "{'" + field + "': 'hashed'}");
        return collection;
    }

    /** A collection in a new database with a ranged key, cut at these values of its first field and dealt to the shards. */
    public MongoCollection<Document> ranged(String key, String... cuts) {
        MongoCollection<Document> collection = newDatabase().getCollection("c");
        Sharding.setKey(client, "shardCollection", collection, key);
        for (int i = 0; i < cuts.length; i++) {
            Document min = Json.doc(key);
            min.replaceAll((field, kind) -> new MinKey());
            min.putAll(Json.doc("{'%s': %s}", min.keySet().iterator().next(), cuts[i]));
            client.getDatabase("admin")
                    .runCommand(
                            new Document("moveRange", collection.getNamespace().getFullName())
                                    .append("min", min)
                                    .append("toShard", "shard-" + (1 + i % plan.shards())));
        }
        return collection;
    }

    public MongoDatabase databaseOf(MongoCollection<Document> collection) {
        return client.getDatabase(collection.getNamespace().getDatabaseName());
    }

    /** The id by which requests to shards name the collection. */
    public long idOf(MongoCollection<Document> collection) {
        return definitionOf(collection).id();
    }

    public CollectionDefinition definitionOf(MongoCollection<Document> collection) {
        MongoNamespace name = collection.getNamespace();
        Request<?> lookup = new CatalogRequest.Lookup(new Namespace(name.getDatabaseName(), name.getCollectionName()));
        return ((CatalogRequest.Found) ask(ReplicaGroup.CATALOG, lookup).join())
                .collections()
                .get(0);
    }

    /** Moves the cluster's time ahead, as a host's clock does that all believe. */
    public void advanceClock(long time) {
        process.clock().observe(time);
    }

    public void reshard(MongoCollection<Document> collection, String field) {
        Sharding.setKey(client, "reshardCollection", collection, "{'" + field + "': 'hashed'}");
    }

    @Override
    public void close() {
        parts.close();
    }
}
