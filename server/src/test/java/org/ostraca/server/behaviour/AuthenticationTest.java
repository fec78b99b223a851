package org.ostraca.server.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCredential;
import com.mongodb.MongoOperationTimeoutException;
import com.mongodb.MongoSecurityException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.handler.CommandTable;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Logins and privileges, on two routers that enforce them. The cluster's own clients use routers that do not. */
class AuthenticationTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private static String uri;
    private static String otherUri;

    private final List<MongoClient> clients = new ArrayList<>();
    private final MongoDatabase open = CLUSTER.newDatabase();
    private final MongoDatabase admin = CLUSTER.client().getDatabase("admin");
    private final String db = open.getName();

    @BeforeAll
    static void makeTheFirstUser() throws IOException {
        uri = CLUSTER.startRouter(true);
        otherUri = CLUSTER.startRouter(true);
        try (MongoClient stranger = MongoClients.create(uri)) {
            assertFails(13, "requires authentication", () -> stranger.getDatabase("shop")
                    .runCommand(doc("{createUser: 'a', pwd: 'p', roles: []}")));
            stranger.getDatabase("admin").runCommand(doc("{createUser: 'root', pwd: 'p', roles: ['root']}"));
            assertFails(13, "requires authentication", () -> stranger.getDatabase("admin")
                    .runCommand(doc("{createUser: 'second', pwd: 'p', roles: ['root']}")));
        }
    }

    @AfterEach
    void disconnect() {
        clients.forEach(MongoClient::close);
    }

    private MongoClient connect(String router, MongoCredential credential) {
        clients.add(MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(router))
                .credential(credential)
                .build()));
        return clients.get(clients.size() - 1);
    }

    private MongoClient login(String user) {
        return connect(uri, MongoCredential.createCredential(user, db, "p".toCharArray()));
    }

    /** A new user of this test's database, logged in. */
    private MongoClient user(String name, String roles) {
        open.runCommand(doc("{createUser: '%s', pwd: 'p', roles: %s}", name, roles));
        return login(name);
    }

    private MongoClient userWith(String name, String collection, String actions) {
        open.runCommand(doc(
                "{createRole: '%s', roles: [], privileges: [{resource: {db: '%s', collection: '%s'}, actions: %s}]}",
                name, db, collection, actions));
        return user(name, "['" + name + "']");
    }

    private void assertRefused(MongoClient client, String... commands) {
        for (String command : commands) {
            assertFails(13, "not authorized", () -> client.getDatabase(db).runCommand(doc(command)));
        }
    }

    @Test
    void aStrangerCanRunNoCommandButTheHandshakeAndTheLogin() {
        Set<String> harmless = Set.of(
                "hello",
                "isMaster",
                "ismaster",
                "isdbgrid",
                "ping",
                "buildInfo",
                "buildinfo",
                "whatsmyuri",
                "connectionStatus",
                "logout",
                "authenticate",
                "saslStart",
                "saslContinue");
        try (MongoClient stranger = MongoClients.create(uri)) {
            for (String command : CommandTable.COMMANDS.keySet()) {

                if (!harmless.contains(command)) {
                    assertFails(13, "requires authentication", () -> stranger.getDatabase("admin")
                            .runCommand(new Document(command, "c")));
                }
            }
        }
    }

    @Test
    void bothMechanismsAcceptOnlyTheRightPassword() {
        // SASLprep drops the soft hyphen and turns the Roman numeral into letters.
        open.runCommand(doc("{createUser: 'a,b=c', roles: ['read']}").append("pwd", "pass\u00ADword\u2168"));
        for (MongoCredential right : List.of(
                MongoCredential.createScramSha256Credential("a,b=c", db, "passwordIX".toCharArray()),
                MongoCredential.createScramSha1Credential("a,b=c", db, "pass\u00ADword\u2168".toCharArray()))) {
            assertThat(connect(uri, right).getDatabase(db).getCollection("c").countDocuments())
                    .isZero();
        }
        for (MongoCredential wrong : List.of(
                MongoCredential.createScramSha256Credential("a,b=c", db, "password".toCharArray()),
                MongoCredential.createScramSha1Credential("a,b=c", db, "passwordIX".toCharArray()),
                MongoCredential.createCredential("nobody", db, "p".toCharArray()))) {
            assertThatThrownBy(() -> connect(uri, wrong)
                            .getDatabase(db)
                            .getCollection("c")
                            .countDocuments())
                    .isInstanceOf(MongoSecurityException.class)
                    .cause()
                    .hasMessageContaining("Authentication failed.");
        }
        open.runCommand(doc("{createUser: 'old', pwd: 'p', roles: ['read'], mechanisms: ['SCRAM-SHA-1']}"));
        assertThat(login("old").getDatabase(db).getCollection("c").countDocuments())
                .isZero();
        assertFails(
                2,
                "SASLprep",
                () -> open.runCommand(doc("{createUser: 'x', roles: []}").append("pwd", "a\u0007")));
        assertFails(
                2,
                "empty",
                () -> open.runCommand(doc("{createUser: 'x', roles: []}").append("pwd", "\u00AD")));
        Document speculative = doc("{saslStart: 1, mechanism: 'SCRAM-SHA-256', db: 'admin'}")
                .append("payload", "n,,n=root,r=abc".getBytes(UTF_8));
        assertThat(admin.runCommand(doc("{hello: 1}").append("speculativeAuthenticate", speculative))
                        .get("speculativeAuthenticate", Document.class))
                .containsEntry("done", false);
    }

    @Test
    void privilegesReachEveryCollectionThatAPipelineNames() {
        open.getCollection("secret").insertOne(doc("{_id: 1, shown: 1, hidden: 2}"));
        MongoClient reader = userWith("reader", "c", "['find', 'changeStream']");
        reader.getDatabase(db)
                .runCommand(
                        doc(
                                "{aggregate: 'c', pipeline: [{$lookup: {from: 'c', pipeline: [{$unionWith: 'c'}], as: 'x'}}], cursor: {}}"));
        reader.getDatabase(db).getCollection("c").watch().cursor().close();
        for (String stage : List.of(
                "{$lookup: {from: 'secret', localField: 'a', foreignField: 'b', as: 'x'}}",
                "{$unionWith: 'secret'}",
                "{$unionWith: {coll: 'c', pipeline: [{$unionWith: {coll: 'secret'}}]}}",
                "{$lookup: {pipeline: [{$documents: [{}]}, {$unionWith: 'secret'}], as: 'x'}}",
                "{$lookup: {from: {db: 'other', coll: 'c'}, pipeline: [], as: 'x'}}",
                "{$facet: {f: [{$graphLookup: {from: 'secret', startWith: 1, connectFromField: 'a', connectToField: 'b', as: 'x'}}]}}",
                "{$out: 'c'}",
                "{$merge: {into: {db: 'other', coll: 'c'}}}",
                "{$listSearchIndexes: {}}",
                "{$collStats: {}}",
                "{$indexStats: {}}")) {
            String aggregate = "{aggregate: 'c', pipeline: [" + stage + "], cursor: {}}";
            assertRefused(reader, aggregate, "{explain: " + aggregate + "}");
        }
        assertRefused(
                reader,
                "{explain: {find: 'secret'}}",
                "{explain: {delete: 'c', deletes: [{q: {}, limit: 1}]}}",
                "{aggregate: 1, pipeline: [{$changeStream: {}}], cursor: {}}",
                "{partitionStats: 'c'}",
                "{listCollections: 1}");
        assertFails(13, "not authorized", () -> reader.watch().cursor());
        assertThat(all(reader.listDatabaseNames())).containsExactly(db);
        open.createCollection("c");
        assertThat(all(reader.getDatabase(db).listCollectionNames().authorizedCollections(true)))
                .containsExactly("c");
    }

    @Test
    void aStageThatReportsOpensNoWayToTheDocuments() {
        Stream.of("c", "secret").forEach(name -> open.getCollection(name).insertOne(doc("{_id: 1}")));
        MongoClient monitor = userWith("monitor", "c", "['find']");
        open.runCommand(doc(
                "{grantPrivilegesToRole: 'monitor', privileges: [{resource: {db: '%s', collection: 'secret'}, actions: ['collStats']}]}",
                db));
        assertFails(
                40602,
                "first",
                () -> monitor.getDatabase(db)
                        .runCommand(
                                doc(
                                        "{aggregate: 'c', pipeline: [{$lookup: {from: 'secret', localField: '_id', foreignField: '_id', pipeline: [{$collStats: {}}], as: 'x'}}], cursor: {}}")));
        assertRefused(
                monitor, "{aggregate: 'secret', pipeline: [{$collStats: {}}, {$unionWith: 'secret'}], cursor: {}}");
    }

    @Test
    void aViewIsReadByItsOwnPrivilegeAndDefinedOnlyByThoseWhoCanReadItsSources() {
        open.getCollection("secret").insertOne(doc("{_id: 1, shown: 1, hidden: 2}"));
        open.createView("view", "secret", docs("[{$project: {shown: 1}}]"));
        MongoClient viewer = userWith("viewer", "view", "['find', 'collMod', 'createCollection', 'dropCollection']");
        assertThat(all(viewer.getDatabase(db).getCollection("view").find())).containsExactly(doc("{_id: 1, shown: 1}"));
        assertRefused(
                viewer,
                "{collMod: 'view', viewOn: 'secret', pipeline: []}",
                "{create: 'view', viewOn: 'secret'}",
                "{createGlobalIndex: 'view', source: 'secret', key: {a: 'hashed'}}");
        assertFails(72, "together", () -> viewer.getDatabase(db).runCommand(doc("{collMod: 'view', pipeline: []}")));
        assertFails(13, "not authorized", () -> viewer.getDatabase("admin")
                .runCommand(doc("{renameCollection: '%s.secret', to: '%s.view', dropTarget: true}", db, db)));
    }

    @Test
    void eachSearchIndexCommandTakesItsOwnAction() {
        String definition =
                "definition: {fields: [{type: 'vector', path: 'v', numDimensions: 1, similarity: 'euclidean'}]}";
        MongoClient maker = userWith("maker", "c", "['createSearchIndexes']");
        String create = "{createSearchIndexes: 'c', indexes: [{name: 's', type: 'vectorSearch', " + definition + "}]}";
        maker.getDatabase(db).runCommand(doc(create));
        assertRefused(user("looker", "['read']"), create);
        assertRefused(
                maker,
                "{updateSearchIndex: 'c', name: 's', " + definition + "}",
                "{dropSearchIndex: 'c', name: 's'}",
                "{aggregate: 'c', pipeline: [{$vectorSearch: {index: 's', path: 'v', queryVector: [1], exact: true, limit: 1}}], cursor: {}}",
                "{aggregate: 'c', pipeline: [{$rankFusion: {input: {pipelines: {a: [{$sort: {a: 1}}]}}}}], cursor: {}}");
    }

    @Test
    void eachKindOfWriteTakesItsOwnAction() {
        MongoClient updater = userWith("updater", "c", "['update']");
        updater.getDatabase(db).getCollection("c").updateOne(doc("{}"), doc("{$set: {a: 1}}"));
        assertRefused(
                updater,
                "{insert: 'c', documents: [{}]}",
                "{update: 'c', updates: [{q: {}, u: {a: 1}, upsert: true}]}",
                "{update: 'c', updates: [{q: {}, u: {a: 1}}], bypassDocumentValidation: true}",
                "{findAndModify: 'c', update: {a: 1}}",
                "{drop: 'c'}");
        for (String op : List.of(
                "{insert: 0, document: {}}",
                "{update: 1, filter: {}, updateMods: {a: 1}}",
                "{update: 0.6, filter: {}, updateMods: {a: 1}, upsert: true}")) {
            assertFails(13, "not authorized", () -> updater.getDatabase("admin")
                    .runCommand(
                            doc("{bulkWrite: 1, ops: [%s], nsInfo: [{ns: '%s.c'}, {ns: '%s.other'}]}", op, db, db)));
        }
        assertRefused(
                updater,
                "{grantRolesToUser: 'updater', roles: []}",
                "{revokePrivilegesFromRole: 'updater', privileges: []}");
        MongoClient owner = user("owner", "['dbOwner']");
        owner.getDatabase(db)
                .runCommand(doc("{aggregate: 'c', pipeline: [{$merge: {into: {db: '', coll: 'copy'}}}], cursor: {}}"));
        assertRefused(
                owner,
                "{createUser: 'x', pwd: 'p', roles: [{role: 'root', db: 'admin'}]}",
                "{grantRolesToUser: 'owner', roles: [{role: 'read', db: 'other'}]}",
                "{usersInfo: 1, showCredentials: true}",
                "{customAction: 'CreateCollection', collection: 'sharded', shardKey: 'k'}",
                "{customAction: 'UpdateCollection', collection: 'c', offerThroughput: 30000}");
        owner.getDatabase(db).runCommand(doc("{customAction: 'CreateCollection', collection: 'unsharded'}"));
        assertFails(13, "not authorized", () -> owner.getDatabase("admin").runCommand(doc("{addShard: 1}")));
        assertFails(13, "not authorized", () -> owner.getDatabase("config")
                .getCollection("collections")
                .find()
                .first());
    }

    @Test
    void aUsersCursorsSessionsAndCommandsAreTheirOwn() {
        open.getCollection("c").insertMany(docs("[{}, {}, {}]"));
        MongoClient first = user("first", "['readWrite']");
        MongoClient second = user("second", "['readWrite']");
        long cursor = first.getDatabase(db)
                .runCommand(doc("{find: 'c', batchSize: 1}"))
                .get("cursor", Document.class)
                .getLong("id");
        assertFails(13, "another user's", () -> second.getDatabase(db)
                .runCommand(new Document("getMore", cursor).append("collection", "c")));
        assertFails(13, "another user's", () -> second.getDatabase(db)
                .runCommand(new Document("killCursors", "c").append("cursors", List.of(cursor))));
        try (ClientSession session = first.startSession()) {
            session.startTransaction();
            first.getDatabase(db).getCollection("c").insertOne(session, doc("{_id: 'kept'}"));
            second.getDatabase("admin")
                    .runCommand(new Document(
                            "killSessions", List.of(session.getServerSession().getIdentifier())));
            session.commitTransaction();
        }
        LocalCluster.Held held = CLUSTER.holdFirst((shard, request) -> request instanceof CatalogRequest.RunJob);
        MongoClient root = root();
        CompletableFuture<Void> creation = Background.start(
                () -> root.getDatabase(db).runCommand(doc("{createUser: 'third', pwd: 'hunter2', roles: []}")));
        held.awaitArrival();
        Document shown = running(root, "'command.createUser': 'third'").get(0);
        assertThat(shown.get("command", Document.class)).doesNotContainKey("pwd");
        assertThat(all(second.getDatabase("admin").aggregate(docs("[{$currentOp: {}}]"))))
                .hasSize(1);
        assertFails(13, "not authorized", () -> second.getDatabase("admin").runCommand(doc("{currentOp: 1}")));
        assertFails(13, "another user's", () -> second.getDatabase("admin")
                .runCommand(new Document("killOp", 1).append("op", shown.get("opid"))));
        held.release();
        creation.join();
    }

    @Test
    void aGrantHoldsAtOnceOnEveryRouter() {
        open.getCollection("c").insertOne(doc("{}"));
        open.runCommand(doc("{createUser: 'u', pwd: 'p', roles: []}"));
        MongoCollection<Document> c = connect(otherUri, MongoCredential.createCredential("u", db, "p".toCharArray()))
                .getDatabase(db)
                .getCollection("c");
        assertFails(13, "not authorized", c::countDocuments);
        open.runCommand(doc("{createRole: 'inner', privileges: [], roles: ['read']}"));
        open.runCommand(doc("{createRole: 'outer', privileges: [], roles: ['inner']}"));
        open.runCommand(doc("{grantRolesToUser: 'u', roles: ['outer']}"));
        assertThat(c.countDocuments()).isOne();
        assertFails(49, "itself", () -> open.runCommand(doc("{grantRolesToRole: 'inner', roles: ['outer']}")));
        assertFails(
                49,
                "outside",
                () -> open.runCommand(
                        doc(
                                "{grantPrivilegesToRole: 'inner', privileges: [{resource: {db: '', collection: ''}, actions: ['find']}]}")));
        assertFails(31, "no role", () -> open.runCommand(doc("{grantRolesToUser: 'u', roles: ['missing']}")));
    }

    @Test
    void aRevokedRoleEndsAnOpenStreamAndADroppedUserIsNotItsNamesake() {
        MongoCollection<Document> c = user("u", "['read']").getDatabase(db).getCollection("c");
        try (MongoCursor<ChangeStreamDocument<Document>> stream =
                c.watch().maxAwaitTime(10, TimeUnit.MILLISECONDS).cursor()) {
            open.runCommand(doc("{revokeRolesFromUser: 'u', roles: ['read']}"));
            assertFails(13, "not authorized", () -> Shards.await(() -> stream.tryNext() != null));
        }
        open.runCommand(doc("{dropUser: 'u'}"));
        open.runCommand(doc("{createUser: 'u', pwd: 'other', roles: ['read']}"));
        assertFails(13, "requires authentication", c::countDocuments);
        assertThat(open.runCommand(doc("{usersInfo: 1}")).getList("users", Document.class))
                .singleElement()
                .satisfies(shown -> assertThat(shown).containsEntry("user", "u").doesNotContainKey("credentials"));
    }

    private List<Document> running(MongoClient root, String filter) {
        return root.getDatabase("admin")
                .runCommand(doc("{currentOp: 1, %s}", filter))
                .getList("inprog", Document.class);
    }

    private MongoClient root() {
        return connect(uri, MongoCredential.createCredential("root", "admin", "p".toCharArray()));
    }

    @Test
    void aBatchThatWaitedThroughARevocationIsNotDelivered() {
        MongoClient root = root();
        MongoCollection<Document> c = user("u", "['read']").getDatabase(db).getCollection("c");
        try (MongoCursor<ChangeStreamDocument<Document>> stream =
                c.watch().maxAwaitTime(1, TimeUnit.HOURS).cursor()) {
            CompletableFuture<Void> waiting = Background.start(() -> assertFails(13, "not authorized", stream::next));
            Shards.await(
                    () -> !running(root, "op: 'getmore', ns: '" + db + ".c'").isEmpty());
            root.getDatabase(db).runCommand(doc("{revokeRolesFromUser: 'u', roles: ['read']}"));
            open.getCollection("c").insertOne(doc("{_id: 'written afterwards'}"));
            waiting.join();
        }
    }

    @Test
    void aStrangersWaitingHandshakeEndsWithItsConnection() {
        MongoClient root = root();
        String filter = "'command.comment': 'patient'";
        try (MongoClient stranger = MongoClients.create(uri)) {
            MongoDatabase database = stranger.getDatabase("admin");
            Document hello = doc("{hello: 1, maxAwaitTimeMS: 3600000, comment: 'patient'}")
                    .append(
                            "topologyVersion",
                            database.runCommand(doc("{hello: 1}")).get("topologyVersion"));
            CompletableFuture<Void> waiting = Background.start(() -> assertThatThrownBy(
                            () -> database.withTimeout(2, TimeUnit.SECONDS).runCommand(hello))
                    .isInstanceOf(MongoOperationTimeoutException.class));
            Shards.await(() -> running(root, filter).size() == 1);
            waiting.join();
        }
        Shards.await(() -> running(root, filter).isEmpty());
    }
}
