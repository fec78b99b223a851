package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.migrate.MigrateCommand;
import picocli.CommandLine;

/** From one Ostraca to another. {@code .ci/steps/migration} begins at MongoDB. */
class MigrationTest {
    @AutoClose
    private final LocalCluster source =
            new LocalCluster(EngineKind.MEMORY, 2, new Retention(Duration.ofSeconds(30), 16 << 20), MemoryTree::of);

    @AutoClose
    private final LocalCluster target = new LocalCluster(EngineKind.MEMORY, 3);

    private final MongoDatabase from = source.client().getDatabase("shop");
    private final MongoDatabase to = target.client().getDatabase("shop");
    private final MongoCollection<Document> orders = from.getCollection("orders");
    private final StringWriter output = new StringWriter();

    private int migrate(String... options) {
        return migrateFrom(source.uri(), options);
    }

    private int migrateFrom(String uri, String... options) {
        return new CommandLine(new MigrateCommand())
                .setOut(new PrintWriter(output, true))
                .setErr(new PrintWriter(output, true))
                .execute(Stream.concat(Stream.of("--from", uri, "--to", target.uri()), Stream.of(options))
                        .toArray(String[]::new));
    }

    private void run(String command) {
        from.runCommand(doc(command));
    }

    private static List<Document> contents(MongoDatabase database, String name) {
        return all(database.getCollection(name).find().sort(doc(name.equals("log") ? "{$natural: 1}" : "{_id: 1}")));
    }

    @Test
    void aLiveSourceIsCopiedFollowedAndCompared() {
        source.client().getDatabase("admin").runCommand(doc("{shardCollection: 'shop.orders', key: {k: 'hashed'}}"));
        orders.insertMany(IntStream.range(0, 200)
                .mapToObj(i -> doc("{_id: %d, k: %d, mail: %d}", i, i % 2, i))
                .toList());
        run(
                "{createIndexes: 'orders', indexes: [{key: {mail: 1}, name: 'mail', unique: true}, {key: {at: 1}, name: 'ttl', expireAfterSeconds: 3600}]}");
        run("{create: 'log', capped: true, size: 4096, max: 3}");
        run("{insert: 'log', documents: [{_id: 9}, {_id: 2}]}");
        run("{insert: 'old', documents: [{_id: 1, t: {$timestamp: {t: 0, i: 0}}}], bypassEmptyTsReplacement: true}");
        run("{create: 'some', viewOn: 'orders', pipeline: [{$match: {k: 1}}]}");
        run("{createUser: 'clerk', pwd: 'p', roles: ['read']}");
        source.client().getDatabase("other").getCollection("c").insertOne(doc("{}"));
        assertThat(migrate("--assess")).isZero();
        assertThat(output.toString()).contains("shop.orders: 200 documents", "one value has 50%");
        assertThat(all(target.client().listDatabaseNames())).doesNotContain("shop", "ostraca_migration");

        LocalCluster.Held copying = target.holdFirst((shard, request) -> request instanceof WriteRequest.Write write
                && write.statements().size() > 20);
        CompletableFuture<Integer> following = CompletableFuture.supplyAsync(
                () -> migrate("--include", "shop.*", "--shard", "shop.orders={mail: 'hashed'}"),
                task -> new Thread(task).start());
        copying.arrived().orTimeout(30, TimeUnit.SECONDS).join();
        orders.deleteMany(doc("{_id: {$lt: 50}}"));
        orders.updateMany(doc("{_id: {$gte: 150}}"), doc("{$inc: {mail: -150}}"));
        Shards.await(() -> target.client()
                        .getDatabase("ostraca_migration")
                        .getCollection("changed")
                        .countDocuments()
                == 100);
        copying.released().complete(null);
        Shards.await(() -> output.toString().contains("changes follow"));
        assertThat(contents(to, "orders")).isEqualTo(contents(from, "orders"));
        assertThat(all(to.getCollection("orders").listIndexes()))
                .noneMatch(index -> index.containsKey("unique") || index.getInteger("expireAfterSeconds", 0) == 3600);

        run("{insert: 'log', documents: [{_id: 7}, {_id: 1}]}");
        run("{update: 'log', updates: [{q: {_id: 2}, u: {$set: {seen: true}}}]}");
        from.getCollection("old").renameCollection(new MongoNamespace("shop.renamed"));
        run("{collMod: 'orders', validator: {k: {$exists: true}}}");
        to.getCollection("orders").updateOne(doc("{_id: 60}"), doc("{$set: {spoilt: true}}"));
        assertThat(migrate("--finish")).isOne();
        assertThat(following.join()).isZero();
        assertThat(output.toString()).contains("shop.orders {\"_id\": 60} differs", "1 documents differ");
        orders.updateOne(doc("{_id: 60}"), doc("{$set: {mended: true}}"));
        assertThat(migrate("--finish")).as(output::toString).isZero();

        assertThat(all(to.listCollectionNames())).isEqualTo(all(from.listCollectionNames()));
        assertThat(List.of("orders", "log", "renamed", "some"))
                .allSatisfy(name -> assertThat(contents(to, name)).isNotEmpty().isEqualTo(contents(from, name)));
        assertThat(all(to.getCollection("orders").listIndexes()))
                .containsExactlyInAnyOrderElementsOf(all(orders.listIndexes()));
        assertFails(121, "", () -> to.getCollection("orders").insertOne(doc("{mail: -1}")));
        assertThat(target.definitionOf(to.getCollection("orders")).placement())
                .hasFieldOrPropertyWithValue("paths", List.of("mail"));
        assertThat(to.runCommand(doc("{usersInfo: 'clerk'}")).getList("users", Document.class))
                .hasSize(1);
        assertThat(all(target.client().listDatabaseNames())).doesNotContain("other");
        assertThat(migrate("--finish")).isOne();
    }

    @Test
    void aTargetWithDocumentsOfItsOwnIsLeftAlone() {
        orders.insertOne(doc("{_id: 1}"));
        to.getCollection("orders").insertOne(doc("{_id: 2}"));
        assertThat(List.of(
                        migrate("--assess"),
                        migrate("--finish"),
                        migrate("--include", "shoq.*"),
                        migrate("--shard", "shop.orders=customer")))
                .containsOnly(1);
        assertThat(output.toString()).contains("did not put there", "is like 'shoq.*'", "is no document");
        assertThat(contents(to, "orders")).containsExactly(doc("{_id: 2}"));
    }

    @Test
    @Tag("long")
    void aTimeSeriesCatchesUpAtTheFinish() {
        run("{create: 'meters', timeseries: {timeField: 'at', metaField: 'm'}, expireAfterSeconds: 1700000000}");
        String twins = "{insert: 'meters', documents: [%s, %<s, {at: {$date: '2021-01-01T00:00:00Z'}, m: 2}]}"
                .formatted("{_id: 1, at: {$date: '2020-01-01T00:00:00Z'}, m: 1}");
        run(twins);
        MongoCollection<Document> meters = from.getCollection("meters");
        meters.createIndex(doc("{watts: 1}"));
        CompletableFuture<Integer> following = CompletableFuture.supplyAsync(
                () -> migrate("--shard", "shop.meters={m: 'hashed'}"), task -> new Thread(task).start());
        Shards.await(() -> output.toString().contains("changes follow"));
        assertThat(to.getCollection("meters").countDocuments()).isEqualTo(3);
        run(twins);
        meters.deleteOne(doc("{_id: 1}"));
        run("{collMod: 'meters', timeseries: {granularity: 'hours'}}");
        assertThat(migrate("--finish")).as(output::toString).isZero();
        following.join();
        assertThat(contents(to, "meters")).hasSize(5).isEqualTo(contents(from, "meters"));
        assertThat(all(to.getCollection("meters").listIndexes())).isEqualTo(all(meters.listIndexes()));
        assertThat(target.definitionOf(to.getCollection("meters")).options())
                .isEqualTo(source.definitionOf(meters).options());
    }

    @Test
    void searchIndexesComeAlong() {
        orders.insertMany(docs("[{_id: 1, v: [1, 0]}, {_id: 2, v: [0, 1]}]"));
        run(
                "{createSearchIndexes: 'orders', indexes: [{name: 'near', type: 'vectorSearch', definition: {fields: [{type: 'vector', path: 'v', numDimensions: 2, similarity: 'cosine'}]}}]}");
        assertThat(migrate("--finish")).as(output::toString).isZero();
        assertThat(all(to.getCollection("orders").listSearchIndexes()))
                .hasSize(1)
                .isEqualTo(all(orders.listSearchIndexes()));

        target.client()
                .getDatabase("ostraca_migration")
                .getCollection("run")
                .updateOne(doc("{}"), doc("{$unset: {finished: 1, saved: 1}}"));
        orders.dropSearchIndex("near");
        assertThat(migrate("--finish")).as(output::toString).isZero();
        assertThat(to.getCollection("orders").listSearchIndexes()).isEmpty();
    }

    @Test
    @Tag("long")
    void triggersBeginAtTheFinishAndProceduresComeAlong() {
        orders.insertOne(doc("{_id: 1}"));
        run(
                "{createTrigger: 'count', collection: 'orders', when: 'before', on: ['insert', 'update'], body: 'function (e) { e.document.fired = (e.document.fired || 0) + 1; return e.document }'}");
        run("{createProcedure: 'size', body: 'function () { return db.orders.countDocuments({}) }'}");
        orders.insertOne(doc("{_id: 2}"));
        source.client().getDatabase("admin").runCommand(doc("{shardCollection: 'shop.people', key: {k: 'hashed'}}"));
        run("{createGlobalIndex: 'byMail', source: 'people', key: {mail: 'hashed'}}");
        assertThat(migrate("--finish")).as(output::toString).isZero();

        // As if it had been killed just before it noted its end, and the source written to since.
        target.client()
                .getDatabase("ostraca_migration")
                .getCollection("run")
                .updateOne(doc("{}"), doc("{$unset: {finished: 1}}"));
        orders.insertOne(doc("{_id: 3}"));
        assertThat(migrate("--finish")).as(output::toString).isZero();

        to.getCollection("orders").insertOne(doc("{_id: 4}"));
        assertThat(contents(to, "orders"))
                .extracting(order -> order.get("fired") instanceof Number fired ? fired.intValue() : 0)
                .containsExactly(0, 1, 1, 1);
        assertThat(to.runCommand(doc("{callProcedure: 'size', collection: 'orders'}"))
                        .get("result", Number.class)
                        .intValue())
                .isEqualTo(4);
    }

    @Test
    @Tag("long")
    void whatTheSourceHasForgottenIsCopiedAgain() {
        orders.insertOne(doc("{_id: 1}"));
        from.getCollection("other").insertOne(doc("{_id: 1}"));
        CompletableFuture<Integer> following =
                CompletableFuture.supplyAsync(this::migrate, task -> new Thread(task).start());
        Shards.await(() -> output.toString().contains("changes follow"));
        to.getCollection("other").insertOne(doc("{_id: 'stray'}"));
        assertThat(migrate("--finish")).isOne();
        following.join();

        orders.insertOne(doc("{_id: 2}"));
        source.forgetChanges();
        assertThat(migrate("--finish")).as(output::toString).isZero();
        assertThat(output.toString()).contains("is only in the target", "no longer has the changes");
        assertThat(contents(to, "orders")).hasSize(2);
    }

    @Test
    @Tag("long")
    void aCollectionThatIsDroppedFromTheTargetIsCopiedAnew() {
        orders.insertOne(doc("{_id: 1}"));
        assertThat(migrate("--finish")).isZero();
        target.client()
                .getDatabase("ostraca_migration")
                .getCollection("run")
                .updateOne(doc("{}"), doc("{$unset: {finished: 1}}"));
        to.getCollection("orders").drop();
        assertThat(migrate("--finish")).as(output::toString).isZero();
        assertThat(contents(to, "orders")).hasSize(1);
    }

    private CompletableFuture<Integer> follow(String... options) {
        CompletableFuture<Integer> following =
                CompletableFuture.supplyAsync(() -> migrate(options), task -> new Thread(task).start());
        Shards.await(() -> output.toString().contains("changes follow"));
        return following;
    }

    private void takeOver() {
        target.client()
                .getDatabase("ostraca_migration")
                .getCollection("run")
                .updateOne(doc("{}"), doc("{$set: {owner: 'another'}}"));
    }

    @Test
    void itFinishesWhileOtherDatabasesAreWrittenTo() {
        orders.insertOne(doc("{_id: 1}"));
        CompletableFuture<Integer> finishing = CompletableFuture.supplyAsync(
                        () -> migrate("--include", "shop", "--finish"), task -> new Thread(task).start())
                .orTimeout(20, TimeUnit.SECONDS);
        while (!finishing.isDone()) {
            source.client().getDatabase("other").getCollection("c").insertOne(doc("{}"));
        }
        assertThat(finishing.join()).as(output::toString).isZero();
    }

    @Test
    @Tag("long")
    void neitherARunThatWasTakenOverNorASlipSpoilsTheCopy() {
        orders.insertOne(doc("{_id: 1}"));
        from.getCollection("people").insertOne(doc("{_id: 1}"));
        CompletableFuture<Integer> following = follow("--include", "shop");
        takeOver();
        orders.deleteOne(doc("{_id: 1}"));
        assertThat(following.join()).isZero();
        assertThat(contents(to, "orders")).hasSize(1);

        assertThat(migrate("--finish", "--include", "shop.orders")).isOne();
        assertThat(migrate("--finish", "--include", "shop", "--include", "shoq"))
                .isOne();
        try (LocalCluster other = new LocalCluster(EngineKind.MEMORY, 1)) {
            other.client().getDatabase("shop").getCollection("orders").insertOne(doc("{_id: 'other'}"));
            assertThat(migrateFrom(other.uri(), "--finish")).isOne();
        }
        assertThat(migrateFrom(target.uri(), "--finish")).isOne();
        assertThat(output.toString())
                .contains("leave out shop.people", "is like 'shoq'", "from another source", "the same cluster");
        assertThat(List.of("orders", "people"))
                .allSatisfy(name -> assertThat(contents(to, name)).containsExactly(doc("{_id: 1}")));

        to.getCollection("people").drop();
        assertThat(migrate("--finish", "--exclude", "shop.people"))
                .as(output::toString)
                .isZero();
        assertThat(output.toString()).contains("As before: --include shop");
    }

    @Test
    void aRunThatIsTakenOverWhileItWaitsForTheSourceWritesNoMore() {
        orders.insertOne(doc("{_id: 1}"));
        CompletableFuture<Integer> following = follow();
        LocalCluster.Held fetching = source.holdFirst((shard, request) -> request instanceof ReadRequest.Read read
                && read.query().filter().containsKey("_id"));
        orders.updateOne(doc("{_id: 1}"), doc("{$set: {old: true}}"));
        fetching.awaitArrival();
        takeOver();
        to.getCollection("orders").replaceOne(doc("{_id: 1}"), doc("{inUse: true}"));
        fetching.release();
        assertThat(following.join()).isZero();
        assertThat(contents(to, "orders")).containsExactly(doc("{_id: 1, inUse: true}"));
    }
}
