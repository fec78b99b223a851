package org.ostraca.server.scale;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.server.harness.ServerProcess;

/** How DDL, a router's look-ups, a start and an idle node depend on the number of collections. */
final class ManyCollections {
    private static final int CLIENTS = 16;
    private static final int TRIES = 100;
    private static final int WARM_UP_ROUNDS = 3;
    private static final int LOOKUPS = 2_000;
    private static final long IDLE_MILLIS = 10_000;

    private final Deployment cluster;
    private final MongoClient client;
    private final MongoDatabase database;
    private final Map<String, List<Object>> rows = new LinkedHashMap<>();

    private ManyCollections(Deployment cluster, MongoClient client) {
        this.cluster = cluster;
        this.client = client;
        database = client.getDatabase("scale");
    }

    /** Every count is measured after a restart, so that the JVMs are equally warm. */
    static void measure(Path folder, int shards, List<Integer> counts) throws IOException, InterruptedException {
        try (Deployment cluster = new Deployment(folder, 1, shards);
                MongoClient client = cluster.connect()) {
            cluster.start();
            ManyCollections run = new ManyCollections(cluster, client);
            int made = 0;
            for (int count : counts) {
                int first = made;
                Load.run(CLIENTS, count - made, i -> run.database
                        .getCollection("c" + (first + i))
                        .insertOne(new Document("_id", 1)));
                made = count;
                run.restart();
                run.commands(count);
                run.idle();
            }
            Table.head(Stream.concat(Stream.of("Collections"), counts.stream().map(String::valueOf))
                    .toArray(String[]::new));
            run.rows.values().forEach(row -> Table.row(row.toArray()));
        }
    }

    private void restart() {
        cluster.all().forEach(ServerProcess::stop);
        for (ServerProcess process :
                List.of(cluster.nodes().get(0), cluster.routers().get(0))) {
            String role = cluster.nodes().contains(process) ? "node" : "router";
            long start = System.nanoTime();
            process.start().awaitReady();
            note("Start of a " + role + ", s", (System.nanoTime() - start) / 1e9);
            note("Start of a " + role + ", CPU s", Usage.of(List.of(process)).cpuMillis() / 1e3);
        }
    }

    private void commands(int count) {
        Map<String, IntConsumer> ddl = new LinkedHashMap<>();
        ddl.put("`create`", i -> database.createCollection("new" + i));
        ddl.put("`createIndexes`", i -> database.getCollection("new" + i).createIndex(new Document("a", 1)));
        ddl.put("`drop`", i -> database.getCollection("new" + i).drop());
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            ddl.values().forEach(command -> Load.run(1, TRIES, command));
        }
        ddl.forEach((name, command) -> time(name, TRIES, command));
        // That a collection is missing is never cached, so each of these finds is a refresh.
        warmAndTime(
                "A router's refresh",
                i -> Load.check(database.getCollection("missing").find().first() == null, "a find"));
        warmAndTime(
                "`listCollections` of one name",
                i -> Load.check(
                        database.listCollections()
                                        .filter(new Document("name", "c" + i % count))
                                        .first()
                                != null,
                        "a listing"));
        warmAndTime(
                "`listDatabases`, names only",
                i -> Load.check("scale".equals(client.listDatabaseNames().first()), "a listing"));
    }

    private void warmAndTime(String name, IntConsumer command) {
        Load.run(1, LOOKUPS, command);
        time(name, LOOKUPS / 2, command);
    }

    private void time(String name, int tries, IntConsumer command) {
        Usage before = Usage.of(cluster.all());
        note(name + ", median ms", Load.percentile(Load.run(1, tries, command), 50));
        note(name + ", CPU ms", (double) Usage.of(cluster.all()).workSince(before) / tries);
    }

    private void idle() throws InterruptedException {
        Thread.sleep(IDLE_MILLIS);
        Usage before = Usage.of(cluster.nodes());
        Thread.sleep(IDLE_MILLIS);
        note("An idle node, % of a core", 100.0 * Usage.of(cluster.nodes()).workSince(before) / IDLE_MILLIS);
    }

    private void note(String name, double figure) {
        rows.computeIfAbsent(name, first -> new ArrayList<>(List.of(name))).add(figure);
    }
}
