package org.ostraca.server.scale;

import com.mongodb.ReadPreference;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.server.harness.Sharding;

/** How many round trips between zones each kind of operation takes. */
final class RoundTrips {
    private static final int KEYS_PER_SHARD = 200;
    private static final int TRIES = 100;
    private static final int WRITERS = 8;
    private static final int BYSTANDERS = 2;
    private static final int IDLE_TRIES = 10;

    /** Several leases long, and no multiple of the time between renewals. */
    private static final long IDLE_MILLIS = 3_100;

    private final Regions regions;
    private final int roundTripMillis;
    private final MongoCollection<Document> items;
    private final List<Integer> first = new ArrayList<>();
    private final List<Integer> second = new ArrayList<>();

    RoundTrips(Regions regions, int roundTripMillis) {
        this.regions = regions;
        this.roundTripMillis = roundTripMillis;
        items = items(regions.east);
        Sharding.setKey(regions.east, "shardCollection", items, "{key: 'hashed'}");
        for (int key = 0; Math.min(first.size(), second.size()) < KEYS_PER_SHARD; key++) {
            (Sharding.shardsAsked(items, new Document("key", key))
                                    .get(0)
                                    .getString("shardName")
                                    .equals("shard-1")
                            ? first
                            : second)
                    .add(key);
        }
        items.insertMany(Stream.concat(first.stream(), second.stream())
                .map(RoundTrips::byId)
                .toList());
    }

    private static MongoCollection<Document> items(MongoClient client) {
        return client.getDatabase("scale").getCollection("items");
    }

    void measure() {
        MongoCollection<Document> nearest = items(regions.west).withReadPreference(ReadPreference.nearest());
        IntConsumer write = i -> items.updateOne(byId(key(first, i)), increment());
        IntConsumer read = i -> find(items, i);
        IntConsumer readAll =
                i -> Load.check(items.find(new Document("_id", key(first, i))).first() != null, "a find");
        IntConsumer readNearest = i -> find(nearest, i);
        IntConsumer transact = this::updateBoth;
        for (IntConsumer each : List.of(write, read, readAll, readNearest, transact)) {
            Load.run(2 * WRITERS, 6 * TRIES, each);
        }

        Table.head("Operation", "Median ms", "p90 ms", "Round trips, median");
        report("Write", Load.run(1, TRIES, write));
        report("Write, " + WRITERS + " clients on one shard", Load.run(WRITERS, WRITERS * TRIES, write));
        report("Transaction of two updates on two shards", Load.run(1, TRIES, transact));
        report("The same with two inserts", Load.run(1, TRIES, this::insertInBoth));
        report("The same on the documents of the one just before", Load.run(1, TRIES, i -> updateBoth(0)));
        report("Read by key", Load.run(1, TRIES, read));
        report("Read of all shards", Load.run(1, TRIES, readAll));
        report("`nearest` read by key in another zone", Load.run(1, TRIES, readNearest));
        report("Read by key, after 3 idle seconds", afterPauses(read));
        report("Read of all shards, after 3 idle seconds", afterPauses(readAll));
        report("Transaction, after 3 idle seconds", afterPauses(transact));

        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> others = CompletableFuture.runAsync(() -> {
            while (!done.get()) {
                Load.run(BYSTANDERS, TRIES, i -> items.insertOne(new Document("key", -1 - i)));
            }
        });
        try {
            report("Transaction, while " + BYSTANDERS + " clients insert", Load.run(1, TRIES, transact));
            report("Read by key, while they do", Load.run(1, TRIES, read));
            report("Read of all shards, while they do", Load.run(1, TRIES, readAll));
        } finally {
            done.set(true);
        }
        others.join();
    }

    private static double[] afterPauses(IntConsumer operation) {
        return IntStream.range(0, IDLE_TRIES)
                .mapToDouble(i -> {
                    SystemEnv.INSTANCE.sleep(IDLE_MILLIS);
                    return Load.run(1, 1, only -> operation.accept(i))[0];
                })
                .sorted()
                .toArray();
    }

    private void report(String name, double[] millis) {
        double median = Load.percentile(millis, 50);
        Table.row(name, median, Load.percentile(millis, 90), median / roundTripMillis);
    }

    private void find(MongoCollection<Document> collection, int number) {
        Load.check(collection.find(byId(key(first, number))).first() != null, "a find");
    }

    private void updateBoth(int number) {
        inBoth(
                number,
                (session, key) -> Load.check(
                        items.updateOne(session, byId(key), increment()).getModifiedCount() == 1, "an update"));
    }

    private void insertInBoth(int number) {
        inBoth(number, (session, key) -> items.insertOne(session, new Document("key", key)));
    }

    private void inBoth(int number, BiConsumer<ClientSession, Integer> write) {
        try (ClientSession session = regions.east.startSession()) {
            session.withTransaction(() -> {
                write.accept(session, key(first, number));
                write.accept(session, key(second, number));
                return true;
            });
        }
    }

    private static int key(List<Integer> keys, int number) {
        return keys.get(number % KEYS_PER_SHARD);
    }

    private static Document byId(int key) {
        return new Document("_id", key).append("key", key);
    }

    private static Document increment() {
        return new Document("$inc", new Document("count", 1));
    }
}
