package org.ostraca.server.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoSecurityException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import com.mongodb.event.ConnectionPoolClearedEvent;
import com.mongodb.event.ConnectionPoolListener;
import com.mongodb.event.ServerHeartbeatFailedEvent;
import com.mongodb.event.ServerMonitorListener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.types.Binary;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** What a client learns and takes without a login, or without the privilege to find. */
class StrangerTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private static String uri;
    private final List<AutoCloseable> opened = new ArrayList<>();

    @BeforeAll
    static void makeUsers() throws IOException {
        Shards shards = new Shards(CLUSTER.client());
        Stream.of("root", "guessed")
                .forEach(name -> shards.admin("{createUser: '%s', pwd: 'p', roles: ['root']}", name));
        shards.admin("{createUser: 'manager', pwd: 'p', roles: ['clusterAdmin', 'dbAdminAnyDatabase']}");
        uri = CLUSTER.startRouter(true);
    }

    @AfterEach
    void disconnect() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    private <T extends AutoCloseable> T open(T closeable) {
        opened.add(closeable);
        return closeable;
    }

    private MongoClient connect(String router, String login) {
        return open(MongoClients.create(router.replace("://", "://" + login)));
    }

    /** The handshake's answers about a name, with the salt and the iterations. */
    private List<String> greet(MongoDatabase admin, String name, String mechanism) {
        Document start = doc("{saslStart: 1, mechanism: '%s'}", mechanism)
                .append("payload", ("n,,n=" + name + ",r=abc").getBytes(UTF_8));
        Document hello = admin.runCommand(doc("{hello: 1, saslSupportedMechs: 'admin.%s'}", name)
                .append("speculativeAuthenticate", new Document(start).append("db", "admin")));
        assertThat(hello).containsKeys("saslSupportedMechs", "speculativeAuthenticate");
        String challenge = new String(
                hello.getEmbedded(List.of("speculativeAuthenticate", "payload"), Binary.class)
                        .getData(),
                UTF_8);
        String[] parts =
                new String(admin.runCommand(start).get("payload", Binary.class).getData(), UTF_8).split(",");
        assertThat(challenge).endsWith(parts[1] + "," + parts[2]);
        return List.of(hello.get("saslSupportedMechs").toString(), parts[1], parts[2]);
    }

    @Test
    void aNameWithoutAUserLooksLikeOneWith() throws IOException {
        MongoDatabase here = connect(uri, "").getDatabase("admin");
        MongoDatabase there = connect(CLUSTER.startRouter(true), "").getDatabase("admin");
        for (String mechanism : List.of("SCRAM-SHA-1", "SCRAM-SHA-256")) {
            List<String> real = greet(here, "root", mechanism);
            List<String> absent = greet(here, "absent", mechanism);
            assertThat(absent).startsWith(real.get(0)).endsWith(real.get(2));
            assertThat(Base64.getDecoder().decode(absent.get(1).substring(2)))
                    .hasSameSizeAs(Base64.getDecoder().decode(real.get(1).substring(2)));
            assertThat(greet(there, "absent", mechanism)).isEqualTo(absent);
            assertThat(greet(here, "other", mechanism).get(1)).isNotIn(absent.get(1), real.get(1));
        }
        assertThat(Stream.of("root:wrong@", "absent:wrong@")
                        .map(this::failToLogIn)
                        .distinct())
                .containsExactly("18 Authentication failed.");
    }

    private String failToLogIn(String login) {
        try (MongoClient client = MongoClients.create(uri.replace("://", "://" + login))) {
            client.listDatabaseNames().first();
            return "logged in";
        } catch (MongoSecurityException e) {
            MongoCommandException cause = (MongoCommandException) e.getCause();
            return cause.getCode() + " " + cause.getErrorMessage();
        }
    }

    @Test
    void afterFailuresEveryAnswerWaitsButTheUserStillGetsIn() {
        IntStream.range(0, 5).forEach(guess -> failToLogIn("guessed:wrong@"));
        long began = System.nanoTime();
        assertThat(failToLogIn("guessed:p@")).isEqualTo("logged in");
        assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThanOrEqualTo(Duration.ofMillis(1_600));
    }

    @Test
    void aTimeLimitEndsTheWaitForTheCatalogsWordOnPrivileges() {
        MongoDatabase database = connect(uri, "manager:p@").getDatabase("any");
        database.runCommand(doc("{ping: 1}"));
        CLUSTER.intercept((shard, request, deliver) ->
                request instanceof CatalogRequest.ReadAccess ? new CompletableFuture<>() : deliver.get());
        try {
            assertFails(50, "maxTimeMS", () -> database.runCommand(doc("{find: 'c', maxTimeMS: 20}")));
        } finally {
            CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        }
    }

    @Test
    void strangersGiveWayToUsersAndNeverDisplaceTheirMonitors() throws IOException {
        String small = CLUSTER.startRouter(true, 12);
        List<Object> mishaps = new CopyOnWriteArrayList<>();
        MongoClient early = open(MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(small.replace("://", "://root:p@")))
                .applyToConnectionPoolSettings(pool -> pool.addConnectionPoolListener(new ConnectionPoolListener() {
                    @Override
                    public void connectionPoolCleared(ConnectionPoolClearedEvent event) {
                        mishaps.add(event);
                    }
                }))
                .applyToServerSettings(server -> server.addServerMonitorListener(new ServerMonitorListener() {
                    @Override
                    public void serverHeartbeatFailed(ServerHeartbeatFailedEvent event) {
                        mishaps.add(event);
                    }
                }))
                .build()));
        early.listDatabaseNames().first();
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 30; i++) {
                open(new Socket(
                        InetAddress.getLoopbackAddress(), URI.create(small).getPort()));
                assertThat(hello(small).getNumber("ok").intValue()).isOne();
            }
            connect(small, "root:p@").listDatabaseNames().first();
        }
        assertThat(new Shards(early)
                        .admin("{serverStatus: 1}")
                        .get("connections", Document.class)
                        .getInteger("current"))
                .isLessThanOrEqualTo(12);
        assertThat(mishaps).isEmpty();
    }

    /** The drivers themselves are in {@code .ci/clients}. */
    @Test
    void theRefusalOfAConnectionTellsDriversToKeepTheirPools() throws IOException {
        String small = CLUSTER.startRouter(false, 1);
        BsonDocument first = hello(small);
        BsonDocument second = hello(small);
        assertThat(second.getString("errmsg").getValue()).contains("limit of 1 connections");
        assertThat(second.get("topologyVersion")).isEqualTo(first.getDocument("topologyVersion"));
        assertThat(second.getArray("errorLabels").toString()).contains("SystemOverloadedError", "RetryableError");
    }

    /** On a new connection, which stays open. */
    private BsonDocument hello(String router) throws IOException {
        Socket socket = open(
                new Socket(InetAddress.getLoopbackAddress(), URI.create(router).getPort()));
        byte[] body = BsonOutput.encode(BsonDocument.parse("{hello: 1, $db: 'admin'}"));
        int header = 21;
        ByteBuffer message = ByteBuffer.allocate(header + body.length).order(ByteOrder.LITTLE_ENDIAN);
        message.putInt(message.capacity()).putLong(0).putInt(2013).putInt(0).put((byte) 0);
        socket.getOutputStream().write(message.put(body).array());
        int length = ByteBuffer.wrap(socket.getInputStream().readNBytes(header))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getInt();
        return new RawBsonDocument(socket.getInputStream().readNBytes(length - header));
    }

    @Test
    void whoeverManagesACollectionSeesItsValuesOnlyWithFind() {
        MongoDatabase open = CLUSTER.newDatabase();
        String db = open.getName();
        open.getCollection("c")
                .insertMany(IntStream.range(0, 1_000)
                        .mapToObj(i ->
                                doc("{_id: 'private%d', k: 'private', list: ['private'], place: {type: 'private'}}", i))
                        .toList());
        MongoClient manager = connect(uri, "manager:p@");
        MongoClient root = connect(uri, "root:p@");
        String analyze = "{analyzeShardKey: '%s.c', key: {k: 'hashed'}}";
        assertThat(new Shards(root).admin(analyze, db).toJson()).contains("private");
        assertThat(new Shards(manager).admin(analyze, db).toJson())
                .contains("\"frequency\": 1000", "cannot be split")
                .doesNotContain("private");

        open.runCommand(doc("{createIndexes: 'c', indexes: [{key: {k: 1}, name: 'k'}]}"));
        for (Document failing : List.of(
                doc("{createIndexes: 'c', indexes: [{key: {k: -1}, name: 'u', unique: true}]}"),
                doc("{createIndexes: 'c', indexes: [{key: {place: '2dsphere'}, name: 'g'}]}"),
                doc("{createIndexes: 'c', indexes: [{key: {place: '2d'}, name: 'p'}]}"),
                doc("{shardCollection: '%s.c', key: {list: 'hashed'}}", db))) {
            String on = failing.containsKey("key") ? "admin" : db;
            assertThatThrownBy(() -> root.getDatabase(on).runCommand(failing), "%s", failing)
                    .hasMessageContaining("private");
            assertThatThrownBy(() -> manager.getDatabase(on).runCommand(failing))
                    .hasMessageContaining("does not fit")
                    .hasMessageNotContaining("private");
        }

        LocalCluster.Held held = CLUSTER.holdFirst((shard, request) -> request instanceof ReadRequest);
        CompletableFuture<Void> query = Background.start(() -> root.getDatabase(db)
                .getCollection("c")
                .find(doc("{k: 'private'}"))
                .first());
        held.awaitArrival();
        String running = "{currentOp: 1, ns: '%s.c'}";
        assertThat(new Shards(connect(uri, "guessed:p@")).admin(running, db).toJson())
                .contains("private");
        assertThat(new Shards(manager).admin(running, db).toJson())
                .contains("{\"k\": \"?string\"}")
                .doesNotContain("private");
        held.release();
        query.join();
        assertFails(13, "not authorized", () -> manager.getDatabase(db).runCommand(doc("{find: 'c'}")));
    }
}
