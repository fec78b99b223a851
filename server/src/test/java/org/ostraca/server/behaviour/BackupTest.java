package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.backup.Backup;
import org.ostraca.tools.backup.Progress;
import org.ostraca.tools.backup.Restore;

/** Backups of a live cluster, restored into another. */
class BackupTest {
    private static final Progress QUIET = (done, total) -> {};

    @AutoClose
    private final LocalCluster source = new LocalCluster(EngineKind.MEMORY, 2);

    @AutoClose
    private final LocalCluster target = new LocalCluster(EngineKind.MEMORY, 3);

    @TempDir
    private Path folder;

    private static List<Object> describe(LocalCluster cluster) {
        MongoDatabase admin = cluster.client().getDatabase("admin");
        List<Object> parts = new ArrayList<>();
        for (Document entry : admin.aggregate(docs("[{$listClusterCatalog: {}}, {$unset: ['shards', 'uuid']}]"))) {
            MongoCollection<RawBsonDocument> collection = cluster.client()
                    .getDatabase(entry.getString("db"))
                    .getCollection(
                            new MongoNamespace(entry.getString("ns")).getCollectionName(), RawBsonDocument.class);
            parts.add(entry);
            parts.add(all(collection
                    .find()
                    .sort(entry.getBoolean("sharded") ? doc("{_id: 1}") : null)
                    .map(RawBsonDocument::toJson)));
            parts.add(entry.getString("type").equals("view") ? List.of() : all(collection.listIndexes()));
        }
        List<Document> users = admin.runCommand(
                        doc("{usersInfo: {forAllDBs: true}, showCredentials: true, showPrivileges: true}"))
                .getList("users", Document.class);
        users.forEach(user -> user.remove("userId"));
        parts.add(users);
        return parts;
    }

    @Test
    void everyKindOfDefinitionAndDocumentComesBack() throws IOException {
        MongoDatabase shop = source.client().getDatabase("shop");
        new Shards(source.client())
                .admin(
                        "{shardCollection: 'shop.orders', key: {tenant: 'hashed', user: 'hashed'}, hierarchical: true, globalId: true}");
        new Shards(source.client()).admin("{shardCollection: 'shop.scores', key: {player: 1}, unique: true}");
        Stream.of(
                        "{insert: 'scores', documents: [{_id: 1, player: 2}]}",
                        "{insert: 'orders', documents: [{_id: 1, tenant: 1, email: 'a', at: {$timestamp: {t: 0, i: 0}}}, {_id: 2, tenant: 2, email: 'b', n: {$numberDecimal: '1.50'}}], bypassEmptyTsReplacement: true}",
                        "{createIndexes: 'orders', indexes: [{key: {email: 1}, name: 'e', unique: true}, {key: {at: 1}, name: 't', expireAfterSeconds: 60}]}",
                        "{collMod: 'orders', validator: {absent: {$exists: true}}}",
                        "{createGlobalIndex: 'byEmail', source: 'orders', key: {email: 'hashed'}, include: ['n']}",
                        "{customAction: 'UpdateCollection', collection: 'orders', offerThroughput: 9000, throttle: 'wait'}",
                        "{create: 'log', capped: true, size: 4096, max: 5}",
                        "{insert: 'log', documents: [{_id: 3}, {_id: 1}, {_id: 2}]}",
                        "{create: 'empty', collation: {locale: 'fr'}, clusteredIndex: {key: {_id: 1}, unique: true}}",
                        "{create: 'emails', viewOn: 'log', pipeline: [{$match: {_id: {$type: 'int'}}}]}",
                        "{createRole: 'outer', privileges: [], roles: []}",
                        "{createRole: 'inner', privileges: [{resource: {db: 'shop', collection: 'log'}, actions: ['find']}], roles: []}",
                        "{grantRolesToRole: 'outer', roles: ['inner']}",
                        "{createUser: 'clerk', pwd: 'p', roles: ['outer'], customData: {desk: 4}}")
                .forEach(command -> shop.runCommand(doc(command)));
        shop.getCollection("large").insertOne(new Document("_id", 1).append("text", "x".repeat(16 * 1024 * 1024 - 25)));
        Path file = folder.resolve("all.zip");
        for (LocalCluster cluster : List.of(source, target)) {
            new Shards(cluster.client())
                    .admin(
                            "{createUser: 'operator', pwd: 'p', roles: ['%s']}",
                            cluster == source ? "backup" : "restore");
        }
        Backup.write(source.startRouter(true).replace("://", "://operator:p@"), file, QUIET);
        String guarded = target.startRouter(true).replace("://", "://operator:p@");
        assertThat(Restore.read(guarded, file, false, QUIET).keptAsTheyWere()).containsExactly("user admin.operator");
        assertThatThrownBy(() -> Restore.read(guarded, file, false, QUIET)).hasMessageContaining("--drop");
        Restore.read(guarded, file, true, QUIET);
        Stream.of(source, target).forEach(cluster -> new Shards(cluster.client()).admin("{dropUser: 'operator'}"));
        assertThat(describe(target)).isEqualTo(describe(source));
        assertThatThrownBy(() -> Backup.write(source.uri(), file, QUIET)).hasMessageContaining("exists already");
        assertThatThrownBy(() -> Backup.write(source.uri(), folder.resolve("absent/all.zip"), QUIET))
                .hasMessage("There is no folder " + folder.resolve("absent"));
    }

    @Test
    void theRoleRestoreIsEnoughForALargeBudgetAndForRolesOnInternalDatabases() throws IOException {
        Shards shards = new Shards(source.client());
        shards.admin(
                "{createUser: 'tailer', pwd: 'p', roles: [{role: 'read', db: 'local'}, {role: 'read', db: 'config'}]}");
        source.client()
                .getDatabase("shop")
                .runCommand(
                        doc(
                                "{customAction: 'CreateCollection', collection: 'big', shardKey: 'k', offerThroughput: 40000}"));
        Path file = folder.resolve("large.zip");
        Backup.write(source.uri(), file, QUIET);
        new Shards(target.client()).admin("{createUser: 'operator', pwd: 'p', roles: ['restore']}");
        Restore.read(target.startRouter(true).replace("://", "://operator:p@"), file, false, QUIET);
        new Shards(target.client()).admin("{dropUser: 'operator'}");
        assertThat(describe(target)).isEqualTo(describe(source));
    }

    @Test
    void aRestoreThatStoppedAmongTheRolesCanBeRepeated() throws IOException {
        Shards shards = new Shards(source.client());
        shards.admin("{createRole: 'first', privileges: [], roles: ['read']}");
        shards.admin(
                "{createRole: 'second', privileges: [{resource: {db: 'shop', collection: ''}, actions: ['find']}], roles: ['first']}");
        shards.admin("{createUser: 'clerk', pwd: 'p', roles: ['second']}");
        Path file = folder.resolve("roles.zip");
        Backup.write(source.uri(), file, QUIET);
        new Shards(target.client())
                .admin("{createUser: 'operator', pwd: 'p', roles: ['userAdmin', 'readAnyDatabase']}");
        String limited = target.startRouter(true).replace("://", "://operator:p@");
        assertThatThrownBy(() -> Restore.read(limited, file, false, QUIET))
                .hasMessageContaining("lacks grantRole on shop");
        Restore.read(target.uri(), file, true, QUIET);
        new Shards(target.client()).admin("{dropUser: 'operator'}");
        assertThat(describe(target)).isEqualTo(describe(source));
    }

    @Test
    void vectorIndexesOfBothDialectsAreRestored() throws IOException {
        MongoDatabase shop = source.client().getDatabase("shop");
        shop.getCollection("c").insertMany(docs("[{_id: 1, v: [1, 0]}, {_id: 2, v: [0, 1]}]"));
        shop.runCommand(
                doc(
                        "{createSearchIndexes: 'c', indexes: [{name: 'near', type: 'vectorSearch', definition: {fields: [{type: 'vector', path: 'v', numDimensions: 2, similarity: 'cosine'}]}}]}"));
        shop.runCommand(
                doc(
                        "{createIndexes: 'c', indexes: [{name: 'v', key: {v: 'cosmosSearch'}, cosmosSearchOptions: {kind: 'vector-hnsw', dimensions: 2, similarity: 'L2'}}]}"));
        Path file = folder.resolve("vectors.zip");
        Backup.write(source.uri(), file, QUIET);
        shop.drop();
        Restore.read(source.uri(), file, false, QUIET);
        for (String index : List.of("near", "v")) {
            assertThat(all(shop.getCollection("c")
                            .aggregate(docs("[{$vectorSearch: {index: '" + index
                                    + "', path: 'v', queryVector: [1, 9], exact: true, limit: 1}}]"))))
                    .isEqualTo(docs("[{_id: 2, v: [0, 1]}]"));
        }
    }

    @Test
    void nothingIsDroppedIfAGlobalIndexOutsideTheArchiveIsInTheWay() throws IOException {
        MongoDatabase shop = source.client().getDatabase("shop");
        Stream.of("a", "b").forEach(name -> shop.getCollection(name).insertOne(doc("{k: 1}")));
        Path file = folder.resolve("before.zip");
        Backup.write(source.uri(), file, QUIET);
        shop.runCommand(doc("{createGlobalIndex: 'byK', source: 'b', key: {k: 'hashed'}}"));
        assertThatThrownBy(() -> Restore.read(source.uri(), file, true, QUIET))
                .hasMessageContaining("nothing was restored: drop the index first");
        assertThat(all(shop.listCollectionNames())).containsExactlyInAnyOrder("a", "b", "byK");
    }

    @Test
    void itIsOneSnapshotWhileMoneyAndBucketsMove() throws IOException {
        List<MongoCollection<Document>> banks = List.of(source.sharded("_id"), source.sharded("_id"));
        banks.forEach(bank -> bank.insertMany(IntStream.range(0, 200)
                .mapToObj(id -> doc("{_id: %d, balance: 10}", id))
                .toList()));
        Path file = folder.resolve("bank.zip");
        try (Background transfers = new Background(2, client -> {
            try (ClientSession session = source.client().startSession()) {
                session.withTransaction(() -> {
                    banks.get(0)
                            .updateOne(
                                    session,
                                    doc("{_id: %d}", ThreadLocalRandom.current().nextInt(200)),
                                    doc("{$inc: {balance: -1}}"));
                    return banks.get(1)
                            .updateOne(
                                    session,
                                    doc("{_id: %d}", ThreadLocalRandom.current().nextInt(200)),
                                    doc("{$inc: {balance: 1}}"));
                });
            }
        })) {
            transfers.awaitMore(10);
            Backup.write(source.uri(), file, (done, total) -> {
                if (done == 1) {
                    transfers.awaitMore(10);
                    new Shards(source.client()).remove("shard-1");
                    banks.forEach(bank -> source.reshard(bank, "other"));
                }
            });
            transfers.finish();
        }
        Restore.read(target.uri(), file, false, QUIET);
        List<Document> accounts = banks.stream()
                .flatMap(bank -> all(target.databaseOf(bank).getCollection("c").find()).stream())
                .toList();
        assertThat(accounts).hasSize(400).anyMatch(account -> account.getInteger("balance") != 10);
        assertThat(accounts.stream()
                        .mapToInt(account -> account.getInteger("balance"))
                        .sum())
                .isEqualTo(4_000);
    }

    @Test
    void aDamagedArchiveRestoresNothing() throws IOException {
        source.sharded("_id")
                .insertMany(IntStream.range(0, 50)
                        .mapToObj(id -> doc("{_id: %d}", id))
                        .toList());
        Path file = folder.resolve("good.zip");
        Backup.write(source.uri(), file, QUIET);
        byte[] good = Files.readAllBytes(file);
        Path bad = folder.resolve("bad.zip");
        int refused = 0;
        for (int at = 0; at < good.length; at += 23) {
            byte[] flipped = good.clone();
            flipped[at] ^= 0x10;
            for (byte[] damaged : List.of(flipped, Arrays.copyOf(good, at))) {
                Files.write(bad, damaged);
                try {
                    // Some bytes of a ZIP file, such as dates, mean nothing here.
                    assertThat(Restore.read(target.uri(), bad, false, QUIET)
                                    .manifest()
                                    .documents())
                            .isEqualTo(50);
                    target.client().listDatabaseNames().forEach(name -> {
                        assertThat(target.client()
                                        .getDatabase(name)
                                        .getCollection("c")
                                        .countDocuments(doc("{_id: {$gte: 0, $lt: 50}}")))
                                .isEqualTo(50);
                        target.client().getDatabase(name).drop();
                    });
                } catch (IOException e) {
                    refused++;
                    assertThat(e).hasMessageContaining("nothing was restored");
                }
                assertThat(all(target.client().listDatabaseNames())).isEmpty();
            }
        }
        assertThat(refused).isGreaterThan(good.length / 23 * 3 / 2);
    }
}
