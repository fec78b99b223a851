package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.bson.types.Binary;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.link.Done;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** An operator on one router finds and stops what the clients of another are doing. */
class DiagnosisTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 2, 2);

    @AutoClose
    private static final MongoClient APP = MongoClients.create(CLUSTER.uri() + "/?appName=shop");

    private final MongoDatabase admin = CLUSTER.secondClient().getDatabase("admin");
    private final MongoDatabase database =
            APP.getDatabase(CLUSTER.databaseOf(CLUSTER.sharded("_id")).getName());
    private final MongoCollection<Document> c = database.getCollection("c");
    private final String ns = c.getNamespace().getFullName();

    private List<Document> currentOp(String options, String filter) {
        return all(admin.aggregate(docs("[{$currentOp: {%s}}, {$match: {%s}}]".formatted(options, filter))));
    }

    private Document awaitOne(String filter) {
        return Awaitility.await()
                .pollInterval(Duration.ofMillis(20))
                .until(() -> currentOp("", filter), found -> found.size() == 1)
                .get(0);
    }

    private static Object at(Document document, String path) {
        return document.getEmbedded(List.of(path.split("\\.")), Object.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "update: 'c', updates: [{q: {_id: 1}, u: {$set: {secret: 1}}}]",
                "update: 'c', updates: [{q: {k: 1}, u: {$set: {secret: 1}}, multi: true}]",
                "delete: 'c', deletes: [{q: {k: 1}, limit: 1}]",
                "insert: 'c', documents: [{_id: 2, secret: 1}]",
                "insert: 'c', documents: [{_id: 3, k: 2, secret: 1}]"
            })
    void aBlockedWriteNamesTheTransactionAndKillingThatFreesIt(String write) {
        if (write.contains("k: 2")) {
            c.createIndex(doc("{k: 1}"), new IndexOptions().unique(true));
        }
        c.insertOne(doc("{_id: 1, k: 1}"));
        try (ClientSession forgotten = APP.startSession()) {
            forgotten.startTransaction();
            c.updateOne(forgotten, doc("{_id: 1}"), doc("{$set: {n: 1}}"));
            c.insertOne(forgotten, doc("{_id: 2, k: 2}"));
            CompletableFuture<Void> blocked = Background.start(
                    () -> assertThat(database.runCommand(doc("{%s}", write))).containsEntry("n", 1));
            Document waiting = awaitOne("waitingForLock: true, ns: '%s'".formatted(ns));
            assertThat(waiting)
                    .containsEntry("appName", "shop")
                    .containsEntry("host", CLUSTER.uri().substring("mongodb://".length()));
            assertThat(waiting.getString("client")).startsWith("127.0.0.1:");
            assertThat(waiting.get("command", Document.class).toJson())
                    .doesNotContain("secret")
                    .contains(write.startsWith("insert") ? "insert" : "\"q\": {\"");
            Document idle = awaitOne("type: 'idleSession', 'locksHeld.namespaces': '%s'".formatted(ns));
            assertThat(at(waiting, "waitingFor.heldBy.lsid")).isEqualTo(idle.get("lsid"));
            assertThat(((Binary) at(idle, "lsid.id")).getData())
                    .isEqualTo(forgotten
                            .getServerSession()
                            .getIdentifier()
                            .getBinary("id")
                            .getData());
            assertThat(currentOp("idleSessions: false", "type: 'idleSession'")).isEmpty();
            admin.runCommand(new Document("killSessions", List.of(idle.get("lsid"))));
            blocked.join();
            assertFails(251, "aborted", forgotten::commitTransaction);
        }
    }

    @Test
    void aScanShowsItsPlanAndProgressAndIsKilledFromAnotherRouter() {
        c.insertOne(doc("{n: 50000}"));
        CompletableFuture<Void> scan = Background.start(() -> assertFails(11601, "killed", () -> c.find(
                        doc(
                                "{$expr: {$gt: [{$reduce: {input: {$range: [0, '$n']}, initialValue: 0, in: {$size: {$range: [0, '$n']}}}}, 0]}}"))
                .first()));
        Document running = awaitOne("ns: '%s', docsExamined: 1".formatted(ns));
        assertThat(running)
                .containsEntry("planSummary", "COLLSCAN")
                .containsEntry("op", "query")
                .containsEntry("shards", List.of("shard-1", "shard-2"));
        assertThat(currentOp("localOps: true", "ns: '%s'".formatted(ns))).isEmpty();
        admin.runCommand(new Document("killOp", 1).append("op", running.get("opid")));
        scan.join();
        // What the shard did is counted, though no reply told of it.
        Awaitility.await()
                .untilAsserted(() -> assertThat(shapes()).singleElement().satisfies(shape -> assertThat(
                                at(shape, "metrics.docsExamined.sum"))
                        .isEqualTo(1L)));
    }

    @Test
    void aTransactionThatNoRouterKnowsIsListedAndKilled() {
        c.insertOne(doc("{_id: 1}"));
        try (ClientSession lost = APP.startSession()) {
            lost.startTransaction();
            c.deleteOne(lost, doc("{_id: 1}"));
            CLUSTER.intercept((shard, request, deliver) -> request instanceof TransactionRequest.Finish
                    ? CompletableFuture.completedFuture(Done.DONE)
                    : deliver.get());
            lost.abortTransaction();
            CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        }
        Document orphan = awaitOne("desc: 'transaction of no router'");
        admin.runCommand(new Document("killSessions", List.of(orphan.get("lsid"))));
        assertThat(currentOp("", "type: 'idleSession'")).isEmpty();
        assertThat(c.deleteOne(doc("{_id: 1}")).getDeletedCount()).isOne();
    }

    @Test
    void idleCursorsConnectionsAndSessionsAreListedOnRequest() {
        c.insertMany(docs("[{}, {}, {}, {}]"));
        try (ClientSession session = APP.startSession();
                MongoCursor<Document> cursor = c.find(session).batchSize(1).cursor()) {
            cursor.next();
            cursor.next();
            assertThat(currentOp("", "ns: '%s'".formatted(ns))).isEmpty();
            Document idle =
                    currentOp("idleCursors: true", "ns: '%s'".formatted(ns)).get(0);
            assertThat(idle).containsEntry("type", "idleCursor").containsEntry("planSummary", "COLLSCAN");
            assertThat(idle.get("cursor", Document.class))
                    .containsEntry("nDocsReturned", 2L)
                    .containsEntry("nBatchesReturned", 2L)
                    .containsEntry("cursorId", cursor.getServerCursor().getId());
            assertThat(currentOp("idleConnections: true", "appName: 'shop', active: false"))
                    .isNotEmpty();

            assertThat(CLUSTER.secondClient()
                            .getDatabase("config")
                            .getCollection("system.sessions")
                            .aggregate(docs("[{$listSessions: {}}]")))
                    .extracting("_id")
                    .contains(idle.get("lsid"));
            assertThat(database.aggregate(docs("[{$listLocalSessions: {}}]")))
                    .extracting("_id")
                    .contains(idle.get("lsid"));
            assertThat(admin.aggregate(docs("[{$listLocalSessions: {allUsers: true}}]")))
                    .extracting("_id")
                    .doesNotContain(idle.get("lsid"));

            admin.runCommand(new Document("killSessions", List.of(idle.get("lsid"))));
            assertFails(43, "", cursor::next);
        }
    }

    private List<Document> shapes() {
        return all(admin.aggregate(docs(
                "[{$queryStats: {}}, {$match: {'key.queryShape.cmdNs.db': '%s'}}]".formatted(database.getName()))));
    }

    @Test
    void aShapeAddsUpAllRoutersAndAllBatches() {
        c.insertMany(IntStream.range(0, 10)
                .mapToObj(i -> doc("{a: %d, b: 'private'}", i))
                .toList());
        all(c.find(doc("{a: {$gte: 4}, b: 'private'}")).batchSize(2));
        all(CLUSTER.onSecondRouter(c).find(doc("{b: 'private', a: {$gte: 9}}")));
        assertThat(shapes()).singleElement().satisfies(shape -> {
            assertThat(shape.toJson()).doesNotContain("private");
            assertThat(Stream.of(
                                    "execCount",
                                    "docsExamined.sum",
                                    "docsReturned.sum",
                                    "docsReturned.max",
                                    "docsReturned.min",
                                    "keysExamined.sum")
                            .map(figure -> at(shape, "metrics." + figure)))
                    .containsExactly(2L, 20L, 7L, 6L, 1L, 0L);
        });
    }

    private Document advice() {
        return CLUSTER.secondClient().getDatabase(database.getName()).runCommand(doc("{indexAdvice: 'c'}"));
    }

    private long examined() {
        return shapes().stream()
                .mapToLong(shape -> Math.max(
                        (Long) at(shape, "metrics.docsExamined.sum"), (Long) at(shape, "metrics.keysExamined.sum")))
                .sum();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        find: 'c', filter: {n: {$gt: 5}, a: 7}, sort: {m: -1}                                    | [{a: 1, m: -1, n: 1}]
        find: 'c', sort: {n: -1}, limit: 3                                                       | [{n: -1}]
        count: 'c', query: {$or: [{a: 1}, {n: 2}]}                                               | [{a: 1}, {n: 1}]
        aggregate: 'c', pipeline: [{$match: {a: {$in: [1, 2]}}}, {$group: {_id: '$m'}}], cursor: {} | [{a: 1}]
        update: 'c', updates: [{q: {parts: {$elemMatch: {x: 3}}}, u: {$inc: {z: 1}}, multi: true}] | [{'parts.x': 1}]
        findAndModify: 'c', query: {n: -1}, remove: true                                         | [{n: 1}]
        """)
    void followingTheAdviceCutsTheWork(String query, String keys) {
        c.insertMany(
                IntStream.range(0, 600)
                        .mapToObj(i -> doc("{a: %d, n: %d, m: %d, parts: [{x: %d}]}", i % 100, i, i % 7, i))
                        .toList(),
                new InsertManyOptions().ordered(false));
        database.runCommand(doc("{%s}", query));
        long before = examined();
        List<Document> missing = advice().getList("missing", Document.class);
        assertThat(missing).extracting("key").containsExactlyInAnyOrderElementsOf(docs(keys));
        for (Document index : missing) {
            assertThat(index.getString("command"))
                    .isEqualTo(
                            "db.getSiblingDB(\"%s\").getCollection(\"c\").createIndex(%s)",
                            database.getName(), index.get("key", Document.class).toJson());
            c.createIndex(index.get("key", Document.class));
        }
        database.runCommand(doc("{%s}", query));
        assertThat(before).isEqualTo(600);
        assertThat(examined() - before).isLessThan(30);
        assertThat(advice()).containsEntry("missing", List.of()).containsEntry("unused", List.of());
    }

    @Test
    void noIndexIsAdvisedWhereNoneWouldHelpAndOnlyNeedlessOnesAreUnused() {
        c.insertMany(
                IntStream.range(0, 300)
                        .mapToObj(i -> doc("{a: 1, u: %d, read: %d}", i, i))
                        .toList(),
                new InsertManyOptions().ordered(false));
        c.createIndex(doc("{u: 1}"), new IndexOptions().unique(true));
        c.createIndex(doc("{at: 1}"), new IndexOptions().expireAfter(1L, TimeUnit.DAYS));
        c.createIndexes(List.of(new IndexModel(doc("{read: 1}")), new IndexModel(doc("{idle: 1}"))));
        c.countDocuments(doc("{a: 1}"));
        c.countDocuments(doc("{a: {$ne: 1}}"));
        c.countDocuments(doc("{read: 1}"));
        assertThat(advice().getList("missing", Document.class)).isEmpty();
        assertThat(advice().getList("unused", Document.class))
                .singleElement()
                .satisfies(index -> assertThat(index.getString("command")).endsWith(".hideIndex(\"idle_1\")"));
    }

    @Test
    void serverStatusCountsCommandsErrorsAndTransactions() {
        List<String> figures = List.of(
                "asserts.user",
                "metrics.commands.count.failed",
                "metrics.commands.insert.total",
                "metrics.commands.<UNKNOWN>",
                "transactions.totalStarted",
                "transactions.totalCommitted",
                "transactions.totalAborted",
                "transactions.currentInactive");
        c.insertOne(doc("{_id: 1}"));
        Document before = database.runCommand(doc("{serverStatus: 1}"));
        assertFails(2, "", () -> database.runCommand(doc("{count: 'c', query: {$bad: 1}}")));
        assertFails(59, "", () -> database.runCommand(doc("{nothing: 1}")));
        assertFails(11000, "", () -> c.insertOne(doc("{_id: 1}")));
        try (ClientSession session = APP.startSession()) {
            session.withTransaction(() -> c.insertOne(session, doc("{}")));
            session.startTransaction();
            c.find(session).first();
            session.abortTransaction();
            session.startTransaction();
            c.find(session).first();
            Document after = database.runCommand(doc("{serverStatus: 1}"));
            assertThat(figures.stream()
                            .map(figure ->
                                    ((Number) at(after, figure)).intValue() - ((Number) at(before, figure)).intValue()))
                    .containsExactly(3, 1, 2, 1, 3, 1, 1, 1);
            assertThat((Long) at(after, "network.numRequests"))
                    .isGreaterThan((Long) at(before, "network.numRequests") + 8);
        }
        assertThat(database.runCommand(doc("{serverStatus: 1, asserts: 0, metrics: false}")))
                .containsKey("network")
                .doesNotContainKeys("asserts", "metrics");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        killOp: 1                | 50759
        killOp: 1, op: null      | 50760
        killOp: 1, op: 'x'       | 28625
        killOp: 1, op: 1.5       | 2
        killAllSessions: [{}]    | 40414
        indexAdvice: {}          | 14
        $currentOp: 1            | 14
        $currentOp: {idleCursors: null} | 14
        $currentOp: {localOps: true, targetAllNodes: true} | 9
        $queryStats: 1           | 9
        $queryStats: {x: 1}      | 40415
        $queryStats: {transformIdentifiers: {}} | 40414
        $listSessions: {}        | 73
        $listLocalSessions: {users: [{user: 'a'}]} | 40414
        $listLocalSessions: {allUsers: true, users: [{user: 'a', db: 'b'}]} | 12
        """)
    void badArgumentsGetMongoDbsCodes(String given, int code) {
        assertFails(
                code,
                "",
                () -> admin.runCommand(
                        doc(given.startsWith("$") ? "{aggregate: 1, pipeline: [{%s}], cursor: {}}" : "{%s}", given)));
    }

    @Test
    void usersReachOnlyTheirOwnSessionsOnAnyRouterWithoutAPrivilege() throws IOException {
        String db = database.getName();
        Stream.of("a", "b")
                .forEach(user -> database.runCommand(doc("{createUser: '%s', pwd: 'p', roles: ['readWrite']}", user)));
        database.runCommand(doc("{createUser: 'operator', pwd: 'p', roles: [{role: 'clusterAdmin', db: 'admin'}]}"));
        String one = CLUSTER.startRouter(true).replace("//", "//%s:p@") + "/" + db;
        String other = CLUSTER.startRouter(true).replace("//", "//%s:p@") + "/" + db;
        try (MongoClient a = MongoClients.create(one.formatted("a"));
                MongoClient b = MongoClients.create(other.formatted("b"));
                MongoClient operator = MongoClients.create(other.formatted("operator"));
                ClientSession session = a.startSession()) {
            session.startTransaction();
            a.getDatabase(db).getCollection("c").insertOne(session, doc("{_id: 'private'}"));
            CompletableFuture<Void> blocked =
                    Background.start(() -> b.getDatabase(db).getCollection("c").insertOne(doc("{_id: 'private'}")));
            CompletableFuture<Void> own = Background.start(() -> assertFails(
                    11601, "", () -> a.getDatabase(db).getCollection("c").insertOne(doc("{_id: 'private'}"))));
            Object opid =
                    awaitOne("waitingForLock: true, 'effectiveUsers.user': 'a'").get("opid");
            awaitOne("waitingForLock: true, 'effectiveUsers.user': 'b'");

            MongoDatabase ofB = b.getDatabase("admin");
            assertThat(ofB.aggregate(docs("[{$currentOp: {}}, {$match: {op: {$ne: 'command'}}}]")))
                    .singleElement()
                    .satisfies(shown ->
                            assertThat(shown.get("waitingFor", Document.class)).containsOnlyKeys("reason", "shard"));
            Object lsid = operator.getDatabase("admin")
                    .runCommand(doc("{currentOp: 1, type: 'idleSession'}"))
                    .getList("inprog", Document.class)
                    .get(0)
                    .get("lsid");
            assertFails(13, "another user's", () -> ofB.runCommand(new Document("killOp", 1).append("op", opid)));
            assertFails(13, "killAnySession", () -> ofB.runCommand(new Document("killSessions", List.of(lsid))));
            Stream.of(
                            "$queryStats: {}",
                            "$listLocalSessions: {allUsers: true}",
                            "$listLocalSessions: {users: [{user: 'a', db: '" + db + "'}]}")
                    .forEach(stage -> assertFails(13, "not authorized", () -> ofB.aggregate(docs("[{" + stage + "}]"))
                            .first()));
            assertThat(b.getDatabase("config")
                            .getCollection("system.sessions")
                            .aggregate(docs("[{$listSessions: {}}]")))
                    .extracting("user")
                    .containsOnly(doc("{name: 'b@%s'}", db));
            assertFails(13, "indexStats", () -> b.getDatabase(db).runCommand(doc("{indexAdvice: 'c'}")));
            database.runCommand(doc("{grantRolesToUser: 'operator', roles: [{role: 'read', db: 'admin'}]}"));
            for (String whole : List.of("1", "'$cmd'", "'$cmd.aggregate'")) {
                assertFails(13, "not authorized", () -> operator.getDatabase("admin")
                        .runCommand(doc("{aggregate: %s, pipeline: [{$listCatalog: {}}], cursor: {}}", whole)));
            }

            operator.getDatabase("admin").runCommand(new Document("killOp", 1).append("op", opid));
            own.join();
            operator.getDatabase("admin").runCommand(new Document("killSessions", List.of(lsid)));
            blocked.join();
            assertFails(251, "aborted", session::commitTransaction);
        }
    }
}
