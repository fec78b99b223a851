package org.ostraca.router.write;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Done;
import org.ostraca.link.LocalLink;
import org.ostraca.link.Request;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;

/** A catalog with one collection, sharded by {@code k}, and shards "a" and "b". All succeeds unless the test says otherwise. */
final class FakeCluster {
    static final Namespace NAMESPACE = new Namespace("db", "c");
    static final ShardKey KEY = new ShardKey(List.of("k"), false, false, List.of());
    static final TransactionId RETRY = new TransactionId(new UUID(0, 1), 1);
    static final WriteRequest.Candidate NO_CANDIDATE = new WriteRequest.Candidate(null, null, null, null, 0, null);

    private static final BucketMap HALVES = BucketMap.even(List.of("a", "b"));

    final Cluster cluster;
    final Operation operation = new Operation(
            1,
            new Deadline(SystemEnv.INSTANCE, 0),
            null,
            RawDocument.EMPTY,
            0,
            new QuerySnapshot(),
            null,
            Workspace.UNSHARED,
            new Cost(),
            ReadPreference.PRIMARY,
            null,
            RawDocument.EMPTY,
            false);
    volatile boolean exists = true;
    private volatile long copy = 1;

    private final List<Call> calls = new CopyOnWriteArrayList<>();
    private final Map<Class<?>, BiFunction<String, Object, Record>> handlers = new ConcurrentHashMap<>();
    private volatile Topology topology =
            Topology.formed(new UUID(0, 0), 1, group(ReplicaGroup.CATALOG), List.of(group("a"), group("b")));

    private record Call(String group, Request<?> request) {}

    FakeCluster() {
        LocalLink link = new LocalLink();
        link.listen("node", (group, request) -> {
            calls.add(new Call(group, request));
            return completedFuture(handlers.get(request.getClass()).apply(group, request));
        });
        Membership membership = new SoloMembership(new Member("1", "1", Role.SHARD_NODE, "", "node", "", ""));
        cluster = new Cluster(new ProcessContext(link, membership, new HybridClock(SystemEnv.INSTANCE), null), "");

        on(
                CatalogRequest.Lookup.class,
                (catalog, lookup) ->
                        new CatalogRequest.Found(topology, exists ? List.of(collection()) : List.of(), 0, false));
        on(CatalogRequest.RunJob.class, (catalog, create) -> {
            exists = true;
            return Outcome.OK;
        });
        on(NodeRequest.Inspect.class, (shard, inspect) -> new NodeRequest.Hosting(true, true, true, true, 0));
        onStatement((shard, statement) -> done(statement));
        on(WriteRequest.Probe.class, (shard, probe) -> NO_CANDIDATE);
        on(WriteRequest.Choose.class, (shard, choose) -> new WriteRequest.Chosen(choose.choice()));
        on(
                WriteRequest.Forgo.class,
                (shard, forgo) -> WriteRequest.Results.of(forgo.statements().stream()
                        .map(id -> Result.counted(id, 0, 0))
                        .toList()));
        on(TransactionRequest.Prepare.class, (shard, prepare) -> new TransactionRequest.Time(1));
        on(TransactionRequest.Decide.class, (shard, decide) -> new TransactionRequest.Time(2));
        on(TransactionRequest.Finish.class, (shard, finish) -> Done.DONE);
    }

    /** Answers requests of this type from now on. What the handler throws is the request's error. */
    <T> void on(Class<T> type, BiFunction<String, T, Record> handler) {
        handlers.put(type, (group, request) -> handler.apply(group, type.cast(request)));
    }

    /** Answers writes statement by statement. An ordered one stops at its first error. */
    void onStatement(BiFunction<String, Statement, Result> handler) {
        on(WriteRequest.Write.class, (shard, write) -> {
            List<Result> results = new ArrayList<>();
            for (Statement statement : write.statements()) {
                Result result = handler.apply(shard, statement);
                results.add(result);
                if (write.ordered() && result.error() != null) {
                    break;
                }
            }
            return new WriteRequest.Results(results, List.of(), 1, null);
        });
    }

    <T> List<T> requests(Class<T> type) {
        return calls.stream()
                .map(Call::request)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    List<String> asked(Class<?> type) {
        return calls.stream()
                .filter(call -> type.isInstance(call.request))
                .map(Call::group)
                .toList();
    }

    /** The shard and the statements of each write so far, such as {@code a[0, 2]}. */
    List<String> writes() {
        List<String> shards = asked(WriteRequest.Write.class);
        List<WriteRequest.Write> writes = requests(WriteRequest.Write.class);
        return IntStream.range(0, writes.size())
                .mapToObj(i -> shards.get(i)
                        + writes.get(i).statements().stream().map(Statement::id).toList())
                .toList();
    }

    /** The router is not told. */
    void moveAllTo(String shard) {
        topology = topology.withBuckets(BucketMap.even(List.of(shard))).withVersion(topology.version() + 1);
    }

    /** Before the router's first request. */
    void reshard(long id) {
        copy = id;
    }

    private CollectionDefinition collection() {
        return new CollectionDefinition(
                copy,
                1,
                new UUID(0, 0),
                NAMESPACE,
                KEY,
                RawDocument.EMPTY,
                List.of(),
                Quota.NONE,
                null,
                0,
                RangeMap.NONE,
                List.of());
    }

    WriteOptions options(boolean ordered, TransactionId retry) {
        return new WriteOptions(NAMESPACE, operation, ordered, false, retry);
    }

    Statement.Modification update(String filter, boolean multi, boolean upsert) {
        return new Statement.Modification(
                BsonDocument.parse(filter),
                BsonDocument.parse("{$inc: {n: 1}}"),
                List.of(),
                null,
                null,
                multi,
                upsert,
                Statement.Image.NONE,
                null,
                null,
                false,
                operation.evaluation());
    }

    /** A shard key that the shard owns at the start, as JSON. */
    static String keyOn(String shard) {
        return Stream.iterate(0, k -> k + 1)
                .map(k -> "{k: " + k + "}")
                .filter(key ->
                        HALVES.owner(KEY.tokenOf(BsonDocument.parse(key))).equals(shard))
                .findFirst()
                .orElseThrow();
    }

    static Token tokenOn(String shard) {
        return KEY.tokenOf(BsonDocument.parse(keyOn(shard)));
    }

    static String homeOfSession() {
        return HALVES.owner(Token.of(RETRY.session()));
    }

    static Result done(Statement statement) {
        return Result.counted(statement.id(), 1, 1);
    }

    private static ReplicaGroup group(String name) {
        return new ReplicaGroup(name, List.of(new Node("1", "1", "node", "", "")));
    }
}
