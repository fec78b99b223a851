package org.ostraca.server.behaviour;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.link.Request;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.backup.Backup;
import org.ostraca.tools.backup.Progress;
import org.ostraca.tools.backup.Restore;

/** Restores over collections that have changed since the backup: what they replace, and when. */
class RestoreTest {
    private static final Progress QUIET = (done, total) -> {};

    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2);

    private final MongoDatabase shop = cluster.client().getDatabase("shop");

    /** The ids of the drafts that shards hold. */
    private final Set<Long> drafts = ConcurrentHashMap.newKeySet();

    @TempDir
    private Path folder;

    private Path file;
    private Map<String, Object> saved;
    private Map<String, Object> changed;

    @BeforeEach
    void backUpAndChange() throws IOException {
        new Shards(cluster.client()).admin("{shardCollection: 'shop.orders', key: {k: 'hashed'}}");
        run(
                "{insert: 'orders', documents: [{_id: 1, k: 1, email: 'a'}, {_id: 2, k: 2, email: 'b'}]}",
                "{createIndexes: 'orders', indexes: [{key: {email: 1}, name: 'e', unique: true}]}",
                "{createGlobalIndex: 'byEmail', source: 'orders', key: {email: 'hashed'}}",
                "{insert: 'stock', documents: [{_id: 1}]}",
                "{create: 'emails', viewOn: 'orders', pipeline: [{$project: {email: 1}}]}");
        cluster.client().getDatabase("shop2").getCollection("c").insertOne(doc("{_id: 1}"));
        file = folder.resolve("all.zip");
        Backup.write(cluster.uri(), file, QUIET);
        saved = describe("shop");
        run(
                "{insert: 'orders', documents: [{_id: 3, k: 3, email: 'c'}]}",
                "{dropIndexes: 'orders', index: 'e'}",
                "{drop: 'emails'}",
                "{drop: 'stock'}",
                "{insert: 'emails', documents: [{_id: 'now a collection'}]}",
                "{create: 'stock', viewOn: 'emails'}");
        cluster.client().getDatabase("shop2").getCollection("c").insertOne(doc("{_id: 2}"));
        Shards.await(() -> shop.getCollection("byEmail").countDocuments() == 3);
        changed = describe("shop");
    }

    private void run(String... commands) {
        Stream.of(commands).forEach(command -> shop.runCommand(doc(command)));
    }

    /** Through the router that does not restore, whose routes go stale. */
    private Map<String, Object> describe(String name) {
        MongoDatabase database = cluster.secondClient().getDatabase(name);
        Map<String, Object> parts = new TreeMap<>();
        for (Document entry : database.listCollections()) {
            String collection = entry.getString("name");
            parts.put(
                    collection,
                    List.of(
                            entry.get("options"),
                            all(database.getCollection(collection).find().sort(doc("{_id: 1}"))),
                            entry.getString("type").equals("view")
                                    ? List.of()
                                    : all(database.getCollection(collection).listIndexes())));
        }
        return parts;
    }

    private long otherDocuments() {
        return cluster.client().getDatabase("shop2").getCollection("c").countDocuments();
    }

    private void noteDrafts(Request<?> request) {
        if (request instanceof JobRequest.Define define
                && define.collection().namespace().isDraft()) {
            if (define.phase() == Phase.DROPPED || define.phase() == Phase.RETIRED) {
                drafts.remove(define.collection().id());
            } else {
                drafts.add(define.collection().id());
            }
        }
    }

    private static boolean runs(Request<?> request, Class<? extends Ddl> kind) {
        return request instanceof CatalogRequest.RunJob job && kind.isInstance(job.ddl());
    }

    private CompletableFuture<Void> startRestore() {
        return Background.start(() -> {
            try {
                Restore.read(cluster.uri() + "/shop", file, true, QUIET);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    @Test
    void aDatabaseInTheUriLimitsBoth() throws IOException {
        Restore.read(cluster.uri() + "/shop", file, true, QUIET);
        assertThat(describe("shop")).isEqualTo(saved);
        assertThat(otherDocuments()).isEqualTo(2);
        assertThatThrownBy(() -> Restore.read(cluster.uri() + "/admin", file, true, QUIET))
                .hasMessageContainingAll("[shop, shop2]", "/?authSource=admin");
        assertThatThrownBy(() -> Backup.write(cluster.uri() + "/admin", folder.resolve("none.zip"), QUIET))
                .hasMessageContaining("/?authSource=admin");
        assertThatThrownBy(() -> Restore.read(cluster.uri() + "/shop.orders", file, true, QUIET))
                .hasMessageContaining("not a collection");

        Shards admin = new Shards(cluster.client());
        admin.admin("{createRole: 'wide', privileges: [], roles: []}");
        admin.admin("{createUser: 'operator', pwd: 'p', roles: []}");
        run(
                "{createRole: 'own', privileges: [], roles: []}",
                "{createUser: 'clerk', pwd: 'p', roles: ['own']}",
                "{createUser: 'guest', pwd: 'p', roles: [{role: 'wide', db: 'admin'}]}");
        Path part = folder.resolve("shop.zip");
        assertThat(Backup.write(cluster.uri() + "/shop", part, QUIET).databases())
                .containsExactly("shop");
        try (LocalCluster other = new LocalCluster(EngineKind.MEMORY, 1)) {
            assertThat(Restore.read(other.uri(), part, false, QUIET).leftOut())
                    .singleElement()
                    .asString()
                    .contains("user shop.guest", "wide");
            assertThat(new Shards(other.client())
                            .admin("{usersInfo: {forAllDBs: true}}")
                            .getList("users", Document.class))
                    .extracting(user -> user.get("_id"))
                    .containsExactly("shop.clerk");
        }
    }

    @Test
    void theOldCollectionsServeUntilAllCopiesAreWhole() {
        LocalCluster.Held commit = cluster.holdFirst((shard, request) -> runs(request, Ddl.CommitDrafts.class));
        try (MongoChangeStreamCursor<ChangeStreamDocument<Document>> stream =
                shop.getCollection("orders").watch().cursor()) {
            CompletableFuture<Void> restore = startRestore();
            commit.awaitArrival();
            assertThat(describe("shop")).isEqualTo(changed);
            run("{insert: 'orders', documents: [{_id: 4, k: 4, email: 'lost with its collection'}]}");
            commit.release();
            restore.join();
            assertThat(Stream.generate(stream::next).limit(3).map(ChangeStreamDocument::getOperationTypeString))
                    .containsExactly("insert", "rename", "invalidate");
        }
        assertThat(describe("shop")).isEqualTo(saved);
        assertTheGlobalIndexFollows();
        assertFails(11000, "", () -> shop.getCollection("orders").insertOne(doc("{k: 9, email: 'a'}")));
    }

    private void assertTheGlobalIndexFollows() {
        run("{insert: 'orders', documents: [{_id: 5, k: 5, email: 'e'}]}");
        Shards.await(() -> shop.getCollection("byEmail").countDocuments(doc("{_id: 5}")) == 1);
        assertThat(all(shop.getCollection("byEmail").distinct("email", String.class)))
                .containsExactlyInAnyOrder("a", "b", "e");
    }

    @Test
    void aCommitOutlivesTheCoordinator() {
        LocalCluster.Held drop = cluster.holdFirst((shard, request) -> request instanceof JobRequest.Define define
                && define.phase() == Phase.FENCED
                && define.collection().namespace().collection().equals("orders"));
        CompletableFuture<Void> restore = startRestore();
        drop.awaitArrival();
        CompletableFuture<Void> restart = Background.start(cluster::restartNode);
        drop.lose();
        restart.join();
        restore.join();
        assertThat(describe("shop")).isEqualTo(saved);
        assertTheGlobalIndexFollows();
    }

    @Test
    void oneThatFailsChangesNothingAndLeavesNothing() throws IOException {
        List<Integer> held = new ArrayList<>();
        cluster.intercept((shard, request, deliver) -> {
            noteDrafts(request);
            if (runs(request, Ddl.CreateIndexes.class)) {
                held.add(drafts.size());
                return failedFuture(ErrorCode.OPERATION_FAILED.error("No room"));
            }
            return deliver.get();
        });
        assertThatThrownBy(() -> Restore.read(cluster.uri(), file, true, QUIET))
                .hasMessageContainingAll("Nothing was restored", "No room");
        assertThat(held).containsExactly(4);

        assertThatThrownBy(() -> Restore.read(cluster.uri(), file, true, (done, total) -> overwriteArchive()))
                .hasMessageContaining("Nothing was restored");
        assertThat(describe("shop")).isEqualTo(changed);
        assertThat(otherDocuments()).isEqualTo(2);
        assertThat(drafts).isEmpty();
    }

    private void overwriteArchive() {
        try {
            Files.write(file, new byte[(int) Files.size(file)], StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void aDraftThatIsGoneStaysGoneAndOneThatIsThereTakesPrivileges() throws IOException {
        String draft = Namespace.draft("shop", UUID.randomUUID(), 0).collection();
        String commit = "{commitDrafts: {'%s': '%s'}, dropTargets: %s}";
        assertFails(26, "is gone", () -> shop.getCollection(draft).insertOne(doc("{}")));
        assertFails(26, "is gone", () -> shop.runCommand(doc(commit, draft, "emails", true)));
        shop.createCollection(draft);
        assertFails(48, "already exists", () -> shop.runCommand(doc(commit, draft, "emails", false)));
        assertFails(96, "global index", () -> shop.runCommand(doc(commit, draft, "orders", true)));
        assertFails(2, "draft", () -> shop.runCommand(doc(commit, "emails", "other", true)));
        new Shards(cluster.client()).admin("{createUser: 'reader', pwd: 'p', roles: ['readAnyDatabase']}");
        try (MongoClient reader = MongoClients.create(cluster.startRouter(true).replace("://", "://reader:p@"))) {
            assertFails(13, "not authorized", () -> reader.getDatabase("shop")
                    .runCommand(doc(commit, draft, "emails", true)));
        }
        assertThat(describe("shop")).isEqualTo(changed);
    }

    @Test
    @Tag("long")
    void theClusterKeepsTheDraftsOfASlowOneAndDropsThoseOfAKilledOne() {
        Set<Object> keeps = ConcurrentHashMap.newKeySet();
        cluster.intercept((shard, request, deliver) -> {
            noteDrafts(request);
            if (request instanceof CatalogRequest.KeepDraft) {
                keeps.add(new Object());
            }
            return runs(request, Ddl.CommitDrafts.class) ? new CompletableFuture<>() : deliver.get();
        });
        try (ServerProcess restore =
                new ServerProcess(folder, "restore", "restore", "--drop", "--uri=" + cluster.uri(), file.toString())) {
            restore.start();
            for (int count : List.of(5, 10, 14)) {
                Shards.await(() -> keeps.size() >= count);
            }
            assertThat(drafts).hasSize(4);
            ServerProcess.killAll(List.of(restore));
        }
        Shards.await(drafts::isEmpty);
        assertThat(describe("shop")).isEqualTo(changed);
        assertThat(otherDocuments()).isEqualTo(2);
    }

    @Test
    @Tag("long")
    void aCollectionThatIsReplacedKeepsItsZones() throws IOException {
        Shards admin = new Shards(cluster.client());
        admin.admin("{balancerStop: 1}");
        admin.admin("{addShardToZone: 'shard-1', zone: 'us'}");
        admin.admin("{addShardToZone: 'shard-2', zone: 'eu'}");
        admin.admin("{updateZoneKeyRange: 'crm.people', min: {c: 'de'}, max: {c: 'fs'}, zone: 'eu'}");
        admin.admin("{updateZoneKeyRange: 'crm.people', min: {c: 'us'}, max: {c: 'ut'}, zone: 'us'}");
        admin.admin("{shardCollection: 'crm.people', key: {c: 1, n: 1}}");
        MongoCollection<Document> people = cluster.client().getDatabase("crm").getCollection("people");
        people.insertMany(List.of(doc("{c: 'fr'}"), doc("{c: 'us'}")));
        cluster.client()
                .getDatabase("crm")
                .runCommand(doc("{createGlobalIndex: 'byN', source: 'people', key: {n: 1}}"));
        admin.admin("{updateZoneKeyRange: 'crm.byN', min: {n: 0}, max: {n: 9}, zone: 'eu'}");
        Path archive = folder.resolve("crm.zip");
        Backup.write(cluster.uri() + "/crm", archive, QUIET);

        Restore.read(cluster.uri(), archive, true, QUIET);

        assertThat(cluster.client().getDatabase("config").getCollection("tags").find())
                .map(pin -> pin.get("ns") + " " + pin.get("tag"))
                .containsExactlyInAnyOrder("crm.people eu", "crm.people us", "crm.byN eu");
        assertThat(people.find(doc("{c: 'fr'}")).explain().toJson())
                .contains("shard-2")
                .doesNotContain("shard-1");
        assertThat(people.find(doc("{c: 'us'}")).explain().toJson())
                .contains("shard-1")
                .doesNotContain("shard-2");

        admin.admin("{reshardCollection: 'crm.people', key: {n: 1}, zones: [{min: {n: 0}, max: {n: 9}, zone: 'eu'}]}");
        assertThatThrownBy(() -> Restore.read(cluster.uri(), archive, true, QUIET))
                .hasMessageContainingAll("Nothing was restored", "not a prefix of the shard key");
    }
}
