package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.server.harness.Damage;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.backup.ArchiveCommand;
import org.ostraca.tools.backup.Backup;
import org.ostraca.tools.backup.Choice;
import org.ostraca.tools.backup.Follower;
import org.ostraca.tools.backup.Manifest;
import org.ostraca.tools.backup.Progress;
import org.ostraca.tools.backup.Restore;
import org.ostraca.tools.client.Selection;
import picocli.CommandLine;

class PointInTimeTest {
    private static final Progress QUIET = (done, total) -> {};

    @AutoClose
    private final LocalCluster source =
            new LocalCluster(EngineKind.MEMORY, 2, new Retention(Duration.ofSeconds(40), 16 << 20), MemoryTree::of);

    @AutoClose
    private final LocalCluster target = new LocalCluster(EngineKind.MEMORY, 3);

    private final MongoDatabase shop = source.client().getDatabase("shop");
    private final MongoCollection<Document> orders = shop.getCollection("orders");
    private final Map<Instant, Map<String, Object>> history = new LinkedHashMap<>();
    private final List<String> said = new CopyOnWriteArrayList<>();

    @TempDir
    private Path folder;

    private Follower follower;
    private CompletableFuture<Void> following;

    private void follow() throws IOException {
        follow(source.uri(), Duration.ofDays(1));
    }

    private void follow(String uri, @Nullable Duration keep) throws IOException {
        follower = new Follower(uri, folder, keep, said::add);
        following = CompletableFuture.runAsync(
                () -> {
                    try {
                        follower.run();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> new Thread(task).start());
        catchUp();
    }

    private void catchUp() {
        Instant now = Instant.now();
        Shards.await(() -> {
            following.getNow(null);
            return follower.backedUpUntil() != null && follower.backedUpUntil().isAfter(now);
        });
    }

    @AfterEach
    void stop() throws IOException {
        follower.close();
        following.join();
    }

    private static Map<String, Object> contents(LocalCluster cluster) {
        Map<String, Object> all = new TreeMap<>();
        MongoDatabase database = cluster.client().getDatabase("shop");
        for (Document entry : database.aggregate(
                docs(
                        "[{$listClusterCatalog: {}}, {$match: {ns: {$ne: 'shop.system.views'}}}, {$project: {ns: 1, type: 1, options: 1, shardKey: 1}}]"))) {
            MongoCollection<Document> collection =
                    database.getCollection(entry.getString("ns").substring("shop.".length()));
            if (!entry.getString("type").equals("view")) {
                entry.append("indexes", all(collection.listIndexes()))
                        .append(
                                "documents",
                                all(collection
                                        .find()
                                        .sort(doc(
                                                entry.get("options", Document.class)
                                                                .containsKey("capped")
                                                        ? "{$natural: 1}"
                                                        : "{_id: 1, k: 1}"))));
            }
            all.put(entry.getString("ns"), entry);
        }
        return all;
    }

    /** Remembers the contents after a step, under a millisecond that no other step has. */
    private Instant after(Runnable step) {
        step.run();
        Instant time = Instant.ofEpochMilli(System.currentTimeMillis() + 1);
        history.put(time, contents(source));
        Shards.await(() -> System.currentTimeMillis() > time.toEpochMilli());
        return time;
    }

    private void run(String command) {
        shop.runCommand(doc(command));
    }

    private void assertRestoresEveryStep() throws IOException {
        catchUp();
        for (Map.Entry<Instant, Map<String, Object>> step : history.entrySet()) {
            target.client().getDatabase("shop").drop();
            Restore.readAt(target.uri(), folder, step.getKey(), false, Choice.ALL, QUIET);
            assertThat(contents(target))
                    .as("step %d", List.copyOf(history.keySet()).indexOf(step.getKey()))
                    .isEqualTo(step.getValue());
        }
    }

    @Test
    void everyStepIsRestoredAsItWas() throws IOException {
        source.client().getDatabase("admin").runCommand(doc("{shardCollection: 'shop.orders', key: {k: 'hashed'}}"));
        orders.insertMany(IntStream.range(0, 20)
                .mapToObj(i -> doc("{_id: %d, k: %d, n: %d}", i, i, i))
                .toList());
        run("{create: 'log', capped: true, size: 4096, max: 3}");
        shop.getCollection("log").insertMany(docs("[{_id: 9}, {_id: 2}]"));
        follow();
        after(() -> {
            orders.updateMany(doc("{n: {$lt: 9}}"), doc("{$inc: {n: 100}}"));
            orders.deleteMany(doc("{n: {$in: [100, 10]}}"));
            orders.insertOne(doc("{_id: 3, k: 'twin'}"));
            orders.updateOne(doc("{_id: 4}"), doc("{$set: {k: 'moved'}}"));
            shop.getCollection("log").insertMany(docs("[{_id: 7}, {_id: 1}]"));
            shop.getCollection("log").updateOne(doc("{_id: 2}"), doc("{$set: {seen: true}}"));
            run("{createIndexes: 'orders', indexes: [{key: {n: 1}, name: 'n'}]}");
        });
        after(() -> {
            orders.deleteOne(doc("{k: 'twin'}"));
            source.reshard(orders, "n");
            orders.updateMany(doc("{}"), doc("{$set: {late: true}}"));
            run("{collMod: 'orders', index: {name: 'n', hidden: true}}");
            run("{create: 'cheap', viewOn: 'orders', pipeline: [{$limit: 1}]}");
        });
        stop();
        after(() -> {
            run("{aggregate: 'orders', pipeline: [{$limit: 3}, {$out: 'top'}], cursor: {}}");
            shop.getCollection("log").renameCollection(new MongoNamespace("shop.old"));
            run("{collMod: 'top', validator: {n: {$exists: true}}}");
        });
        source.restartNode();
        follow();
        after(() -> {
            orders.drop();
            orders.insertOne(doc("{_id: 'again'}"));
            run("{drop: 'cheap'}");
        });
        assertRestoresEveryStep();
        assertThat(said).filteredOn(line -> line.startsWith("Took a snapshot")).hasSize(1);
    }

    @Test
    void aTimeSeriesComesBackWithItsTwinsAndWithoutIds() throws IOException {
        run("{create: 'meters', timeseries: {timeField: 'at', metaField: 'k'}}");
        String insert = "{insert: 'meters', documents: [%s, %<s, %<s, {at: {$date: 2}, k: 2, _id: 1}]}"
                .formatted("{at: {$date: 1}, k: 1}");
        run(insert);
        MongoCollection<Document> meters = shop.getCollection("meters");
        meters.createIndex(doc("{n: 1}"));
        follow();
        after(() -> {
            meters.deleteOne(doc("{k: 1}"));
            meters.deleteOne(doc("{k: 1}"));
        });
        after(() -> {
            run(insert);
            meters.updateMany(doc("{k: 1}"), doc("{$set: {k: 3}}"));
            meters.deleteOne(doc("{k: 3}"));
            source.client()
                    .getDatabase("admin")
                    .runCommand(doc("{shardCollection: 'shop.meters', key: {k: 'hashed'}}"));
            meters.dropIndex("k_1_at_1");
            run("{collMod: 'meters', timeseries: {granularity: 'hours'}}");
            run("{create: 'later', timeseries: {timeField: 't', metaField: 'm'}}");
        });
        assertThat(meters.countDocuments()).isEqualTo(5);
        assertRestoresEveryStep();
    }

    @Test
    void oneCollectionComesBackUnderAnotherNameWithoutExpiring() throws IOException {
        run("{createIndexes: 'orders', indexes: [{key: {at: 1}, name: 'ttl', expireAfterSeconds: 86400}]}");
        follow();
        Instant before = after(() -> {
            orders.insertMany(docs("[{_id: 1}, {_id: 2}]"));
            shop.getCollection("other").insertOne(doc("{}"));
        });
        Instant converted = after(() -> {
            orders.deleteMany(doc("{}"));
            run("{convertToCapped: 'other', size: 4096}");
        });
        Shards.await(() ->
                said.stream().filter(line -> line.startsWith("Took a snapshot")).count() == 2);
        history.clear();
        after(() -> run("{createUser: 'clerk', pwd: 'p', roles: []}"));
        Choice choice = new Choice(
                new Selection(List.of("shop.ord*"), List.of()),
                Map.of(Namespace.parse("shop.orders"), Namespace.parse("kept.before")),
                true);
        Restore.Report report = Restore.readAt(target.uri(), folder, before, false, choice, QUIET);
        MongoCollection<Document> restored = target.client().getDatabase("kept").getCollection("before");
        assertThat(restored.countDocuments()).isEqualTo(2);
        assertThat(all(restored.listIndexes()).get(1)).containsEntry("expireAfterSeconds", Integer.MAX_VALUE);
        assertThat(report.heldExpiries())
                .singleElement()
                .asString()
                .contains("getSiblingDB(\"kept\")", "\"collMod\": \"before\"", "86400");
        assertRestoresEveryStep();

        // These have no events, and arrive with the follower's next reading.
        run("{createProcedure: 'one', body: 'function () { return 1 }'}");
        run(
                "{createTrigger: 'same', collection: 'orders', when: 'before', on: ['insert'], body: 'function (e) { return e.document }'}");
        MongoDatabase copy = target.client().getDatabase("shop");
        Awaitility.await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            catchUp();
            Restore.readAt(target.uri(), folder, follower.backedUpUntil().minusMillis(1), true, Choice.ALL, QUIET);
            assertThat(copy.runCommand(doc("{usersInfo: 1}")).toJson()).contains("clerk");
            assertThat(copy.runCommand(doc("{listProcedures: 1}")).toJson()).contains("return 1");
            assertThat(copy.runCommand(doc("{listTriggers: 1, collection: 'orders'}"))
                            .toJson())
                    .contains("return e.document");
        });

        stop();
        assertThatThrownBy(
                        () -> Restore.readAt(target.uri(), folder, converted.plusSeconds(999), true, Choice.ALL, QUIET))
                .hasMessageContaining("reach only to");
        assertThatThrownBy(
                        () -> Restore.readAt(target.uri(), folder, before.minusSeconds(999), true, Choice.ALL, QUIET))
                .hasMessageContaining("begins at");
        assertThat(list()).isZero();
        Path snapshot = Damage.files(folder, "snapshot-.*").get(0);
        byte[] sound = Files.readAllBytes(snapshot);
        Files.write(snapshot, Arrays.copyOf(sound, sound.length / 2));
        assertThat(list()).isOne();
        Files.write(snapshot, sound);
        for (Path changes : Damage.files(folder, "changes-.*")) {
            byte[] bytes = Files.readAllBytes(changes);
            bytes[bytes.length / 8] ^= 1;
            Files.write(changes, bytes);
        }
        assertThatThrownBy(() -> Restore.readAt(target.uri(), folder, before, true, Choice.ALL, QUIET))
                .hasMessageContaining("Nothing was restored")
                .hasMessageContaining(".log is damaged");
        assertThat(list()).isOne();
    }

    private int list() {
        return new CommandLine(new ArchiveCommand.Load()).execute(folder.toString(), "--list");
    }

    @Test
    @Tag("long")
    void onlyWhatIsKeptStaysOnTheDisk() throws IOException {
        follow(source.uri(), Duration.ofSeconds(2));
        Instant first = after(() -> orders.insertOne(doc("{_id: 1}")));
        Shards.await(() ->
                said.stream().filter(line -> line.startsWith("Took a snapshot")).count() >= 5);
        history.clear();
        after(() -> orders.insertOne(doc("{_id: 2}")));
        catchUp();
        stop();
        assertThat(Damage.files(folder, "snapshot-.*")).hasSizeBetween(2, 3);
        assertThat(Damage.files(folder, "changes-.*")).hasSizeBetween(2, 5);
        assertThatThrownBy(() -> Restore.readAt(target.uri(), folder, first, true, Choice.ALL, QUIET))
                .hasMessageContaining("begins at");
        Instant last = history.keySet().iterator().next();
        Restore.readAt(target.uri(), folder, last.minusSeconds(1), true, Choice.ALL, QUIET);
        Restore.readAt(target.uri(), folder, last, true, Choice.ALL, QUIET);
        assertThat(contents(target)).isEqualTo(history.get(last));
    }

    @Test
    @Tag("long")
    void aTimeThatTheFollowerMissedIsRefusedAndLaterOnesAreNot() throws IOException {
        follow();
        after(() -> orders.insertOne(doc("{_id: 1}")));
        catchUp();
        stop();
        Instant missed = after(() -> orders.insertOne(doc("{_id: 2}")));
        history.remove(missed);
        source.forgetChanges();
        follow();
        after(() -> orders.insertOne(doc("{_id: 3}")));
        assertRestoresEveryStep();
        assertThat(said).anyMatch(line -> line.contains("no longer has the changes"));
        assertThatThrownBy(() -> Restore.readAt(target.uri(), folder, missed, true, Choice.ALL, QUIET))
                .hasMessageContaining("there is a gap");
    }

    @Test
    @Tag("long")
    void itGoesOnThroughAnotherRouterAndASnapshotOutlastsANode() throws IOException {
        orders.insertMany(IntStream.range(0, 40)
                .mapToObj(i -> doc("{_id: %d}", i).append("text", "x".repeat(500_000)))
                .toList());
        String other = source.startRouter(false);
        AtomicBoolean restarted = new AtomicBoolean();
        Manifest whole = Backup.write(other, folder.resolve("whole.zip"), (done, total) -> {
            if (!restarted.getAndSet(true)) {
                source.restartNode();
            }
        });
        assertThat(whole.documents()).isEqualTo(40);
        Files.delete(folder.resolve("whole.zip"));
        orders.drop();

        follow(other + "," + source.uri().substring("mongodb://".length()), Duration.ofDays(1));
        source.stopRouter(other);
        after(() -> orders.insertOne(doc("{_id: 1}")));
        assertRestoresEveryStep();
    }

    @Test
    @Tag("long")
    void aFolderKeepsToItsClusterAndItsPeriodAndNamesDamageInItsNewestFile() throws IOException {
        follow();
        Instant early = after(() -> orders.insertOne(doc("{_id: 'spoilt'}")));
        catchUp();
        catchUp();
        stop();
        assertThatThrownBy(() -> follow(target.uri(), Duration.ofDays(1))).hasMessageContaining("another cluster");
        follower.close();

        Path newest = Damage.files(folder, "changes-.*").stream()
                .max(Comparator.naturalOrder())
                .orElseThrow();
        String bytes = Files.readString(newest, StandardCharsets.ISO_8859_1);
        Files.writeString(newest, bytes.replace("spoilt", "spoiLt"), StandardCharsets.ISO_8859_1);
        assertThatThrownBy(() -> Restore.readAt(target.uri(), folder, early, true, Choice.ALL, QUIET))
                .hasMessageContaining(newest + " is damaged");

        said.clear();
        follow(source.uri(), null);
        assertThat(said).anyMatch(line -> line.contains("keeping 1 day"));
        assertRestoresEveryStep();
        Choice slip = new Choice(new Selection(List.of(), List.of("shop.ordrs")), Map.of(), true);
        assertThatThrownBy(() -> Restore.readAt(target.uri(), folder, early, true, slip, QUIET))
                .hasMessageContaining("no collection like 'shop.ordrs'");
    }

    @Test
    @Tag("long")
    void theTimeThatCanBeRestoredAdvancesDuringASnapshot() throws IOException {
        orders.insertOne(doc("{_id: 1}"));
        follow(source.uri(), Duration.ofSeconds(2));
        Shards.await(() -> said.stream().anyMatch(line -> line.startsWith("Took a snapshot")));
        LocalCluster.Held counting = source.holdFirst((shard, request) -> request instanceof ReadRequest.Read);
        counting.awaitArrival();
        catchUp();
        catchUp();
        counting.release();
    }
}
