package org.ostraca.server.scale;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.bson.Document;
import org.ostraca.server.harness.Sharding;

/** The CPU time that an operation takes on a router and on the nodes, by the number of shards. */
final class Operations {
    private static final int CLIENTS = 16;
    private static final int DOCUMENTS = 10_000;
    private static final String TEXT = "x".repeat(200);

    private record Kind(String name, int operations, IntConsumer operation) {}

    private final MongoClient client;
    private final MongoCollection<Document> items;

    private Operations(MongoClient client) {
        this.client = client;
        items = client.getDatabase("scale").getCollection("items");
        Sharding.setKey(client, "shardCollection", items, "{_id: 'hashed'}");
        items.createIndex(new Document("tag", 1));
        items.insertMany(IntStream.range(0, DOCUMENTS)
                .mapToObj(i -> byId(i).append("tag", i).append("text", TEXT))
                .toList());
    }

    static void measure(Path folder, int nodes, List<Integer> shardCounts) throws IOException {
        Table.head("Operation", "Shards", "Router µs", "Nodes µs");
        for (int shards : shardCounts) {
            try (Deployment cluster = new Deployment(folder, nodes, shards);
                    MongoClient client = cluster.connect()) {
                cluster.start();
                for (Kind kind : new Operations(client).kinds(shards)) {
                    Load.run(CLIENTS, 2 * kind.operations, kind.operation);
                    Usage routers = Usage.of(cluster.routers());
                    Usage hosts = Usage.of(cluster.nodes());
                    Load.run(CLIENTS, kind.operations, kind.operation);
                    Table.row(
                            kind.name,
                            shards,
                            1e3 * Usage.of(cluster.routers()).workSince(routers) / kind.operations,
                            1e3 * Usage.of(cluster.nodes()).workSince(hosts) / kind.operations);
                }
            }
        }
    }

    private List<Kind> kinds(int shards) {
        return List.of(
                new Kind("Read by key", 15_000, i -> find(byId(i))),
                new Kind(
                        "Update by key",
                        4_000,
                        i -> Load.check(items.updateOne(byId(i), increment()).getModifiedCount() == 1, "an update")),
                new Kind("Transaction of two updates", 1_000, this::updateTwo),
                new Kind(
                        "Read by an index, on all shards",
                        16_000 / (shards + 2),
                        i -> find(new Document("tag", i % DOCUMENTS))));
    }

    private void find(Document filter) {
        Load.check(items.find(filter).into(new ArrayList<>()).size() == 1, "a find");
    }

    private void updateTwo(int number) {
        try (ClientSession session = client.startSession()) {
            session.withTransaction(() -> {
                items.updateOne(session, byId(2 * number), increment());
                return items.updateOne(session, byId(2 * number + 1), increment());
            });
        }
    }

    private static Document byId(int number) {
        return new Document("_id", number % DOCUMENTS);
    }

    private static Document increment() {
        return new Document("$inc", new Document("count", 1));
    }
}
