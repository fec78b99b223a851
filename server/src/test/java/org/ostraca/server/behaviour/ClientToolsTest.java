package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** What the database tools and other drivers rely on. {@code .ci/clients} runs the clients themselves. */
class ClientToolsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private static String guardedUri;

    private final MongoDatabase admin = CLUSTER.client().getDatabase("admin");
    private final MongoDatabase database = CLUSTER.newDatabase();
    private final String db = database.getName();

    @BeforeAll
    static void startGuardedRouter() throws IOException {
        guardedUri = CLUSTER.startRouter(true);
    }

    @Test
    void opcountersCountEachStatementOfAWrite() {
        MongoCollection<Document> items = database.getCollection("c");
        Document before = admin.runCommand(doc("{serverStatus: 1}")).get("opcounters", Document.class);
        items.insertMany(docs("[{n: 1}, {n: 2}, {n: 3}]"));
        database.runCommand(doc("{update: 'c', updates: [{q: {n: 1}, u: {n: 4}}, {q: {n: 2}, u: {n: 5}}]}"));
        admin.runCommand(doc(
                "{bulkWrite: 1, nsInfo: [{ns: '%s.c'}], ops: [{insert: 0, document: {}}, {delete: 0, filter: {}, multi: true}]}",
                db));
        items.find().first();
        Document after = admin.runCommand(doc("{serverStatus: 1}")).get("opcounters", Document.class);
        assertThat(Stream.of("insert", "update", "delete", "query")
                        .map(kind -> after.getLong(kind) - before.getLong(kind)))
                .containsExactly(4L, 2L, 1L, 1L);
    }

    @Test
    void aWriteToAReadOnlyDatabaseHasACodeWhoseMessageDriversKeep() {
        for (String name : List.of("config", "local")) {
            assertFails(73, "read-only", () -> CLUSTER.client()
                    .getDatabase(name)
                    .getCollection("settings")
                    .updateOne(doc("{}"), doc("{$set: {a: 1}}")));
            assertFails(
                    73,
                    "read-only",
                    () -> admin.runCommand(
                            doc("{bulkWrite: 1, nsInfo: [{ns: '%s.c'}], ops: [{insert: 0, document: {}}]}", name)));
        }
    }

    @Test
    void aMergeAddsTheDumpedUsersAndRolesOfOneDatabaseAndKeepsThoseThatAreThere() {
        assertThat(admin.runCommand(doc("{getParameter: 1, authSchemaVersion: 1}")))
                .containsEntry("authSchemaVersion", 5)
                .doesNotContainKey("featureCompatibilityVersion");
        dump(
                user("new", "['viewer']"),
                user("old", "['viewer']"),
                user("far", "[]").append("db", "elsewhere"));
        database.runCommand(doc("{createUser: 'old', pwd: 'kept', roles: []}"));
        merge(admin, false);
        assertThat(users()).containsExactly("new", "old");
        assertThat(admin.runCommand(doc("{usersInfo: {user: 'far', db: 'elsewhere'}}"))
                        .getList("users", Document.class))
                .isEmpty();
        try (MongoClient added = login("new", "dumped");
                MongoClient kept = login("old", "kept")) {
            assertThat(added.getDatabase(db).getCollection("c").countDocuments())
                    .isZero();
            assertFails(13, "not authorized", () -> kept.getDatabase(db)
                    .getCollection("c")
                    .countDocuments());
        }
    }

    @Test
    void aMergeWithDropReplacesTheDatabasesUsersAndLeavesItsCallerLoggedIn() {
        dump(user("restorer", "['viewer']"));
        database.runCommand(doc("{createUser: 'restorer', pwd: 'before', roles: [{role: 'restore', db: 'admin'}]}"));
        database.runCommand(doc("{createUser: 'surplus', pwd: 'p', roles: []}"));
        database.runCommand(doc("{createRole: 'surplus', privileges: [], roles: []}"));
        admin.runCommand(doc("{createUser: 'bystander', pwd: 'p', roles: []}"));
        try (MongoClient restorer = login("restorer", "before");
                MongoClient replaced = login("restorer", "dumped")) {
            merge(restorer.getDatabase("admin"), true);
            assertThat(restorer.getDatabase(db).getCollection("c").countDocuments())
                    .isZero();
            assertFails(13, "not authorized", () -> replaced.getDatabase(db)
                    .getCollection("c")
                    .insertOne(doc("{}")));
        }
        assertThat(users()).containsExactly("restorer");
        assertThat(database.runCommand(doc("{rolesInfo: 1}")).getList("roles", Document.class))
                .extracting(role -> role.getString("role"))
                .containsExactly("viewer");
        admin.runCommand(doc("{dropUser: 'bystander'}"));
    }

    @Test
    void aMergeThatIsRefusedChangesNothing() {
        Document good = user("good", "[]");
        Map<String, Integer> faults = Map.of(
                "{authenticationRestrictions: [{clientSource: ['127.0.0.1']}]}", 238,
                "{roles: ['missing']}", 31,
                "{credentials: {}}", 2,
                "{user: ''}", 2);
        database.runCommand(doc("{createUser: 'owner', pwd: 'p', roles: ['dbOwner']}"));
        faults.forEach((fault, code) -> {
            Document bad = user("bad", "[]");
            bad.putAll(doc(fault));
            dump(good, bad);
            assertFails(code, "", () -> merge(admin, true));
        });
        dump(user("promoted", "[{role: 'root', db: 'admin'}]"));
        try (MongoClient owner = login("owner", "p")) {
            assertFails(13, "not authorized", () -> merge(owner.getDatabase("admin"), false));
        }
        database.runCommand(doc("{grantRolesToUser: 'owner', roles: [{role: 'restore', db: 'admin'}]}"));
        try (MongoClient owner = login("owner", "p")) {
            assertFails(20, "who is restoring", () -> merge(owner.getDatabase("admin"), true));
        }
        assertThat(users()).containsExactly("owner");
    }

    /** As a dump has it, with the password "dumped". */
    private Document user(String name, String roles) {
        database.runCommand(doc("{createUser: '%s', pwd: 'dumped', roles: []}", name));
        Document user = database.runCommand(doc("{usersInfo: '%s', showCredentials: true}", name))
                .getList("users", Document.class)
                .get(0);
        database.runCommand(doc("{dropUser: '%s'}", name));
        user.putAll(doc("{roles: %s}", roles));
        return user;
    }

    private void dump(Document... users) {
        database.drop();
        database.getCollection("users").insertMany(List.of(users));
        database.getCollection("roles")
                .insertOne(doc("{role: 'viewer', db: '%s', privileges: [], roles: ['read']}", db));
    }

    private void merge(MongoDatabase through, boolean drop) {
        through.runCommand(doc(
                "{_mergeAuthzCollections: 1, tempUsersCollection: '%1$s.users', tempRolesCollection: '%1$s.roles', db: '%1$s', drop: %2$b}",
                db, drop));
    }

    private List<String> users() {
        return database.runCommand(doc("{usersInfo: 1}")).getList("users", Document.class).stream()
                .map(user -> user.getString("user"))
                .toList();
    }

    private MongoClient login(String user, String password) {
        return MongoClients.create(guardedUri.replace("//", "//" + user + ":" + password + "@") + "/" + db);
    }
}
