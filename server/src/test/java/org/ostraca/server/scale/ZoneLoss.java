package org.ostraca.server.scale;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.Document;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.server.harness.Sharding;

/** Takes the leaders' zone away and brings it back, while a client in it and one in another zone insert into both shards. */
final class ZoneLoss {
    private static final long AFTERMATH_MILLIS = 15_000;

    private final Regions regions;
    private final MongoCollection<Document> inWest;
    private final MongoCollection<Document> inEast;
    private final AtomicInteger ids = new AtomicInteger();
    private final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();

    private interface Event {
        void run() throws IOException;
    }

    ZoneLoss(Regions regions) {
        this.regions = regions;
        inWest = regions.west.getDatabase("scale").getCollection("events");
        inEast = regions.east.getDatabase("scale").getCollection("events").withTimeout(2, TimeUnit.SECONDS);
        Sharding.setKey(regions.west, "shardCollection", inWest, "{_id: 'hashed'}");
    }

    void measure() throws IOException, InterruptedException {
        Table.head("The leaders' zone", "Longest write in another zone, s", "Acknowledged", "Lost");
        during("Is killed", regions::killEast);
        during("Starts again, and takes the leads back", () -> {
            regions.startEast();
            regions.awaitLeadersInEast();
        });
        during("Is cut off", regions::cutOffEast);
        during("Is connected again, and takes the leads back", () -> {
            regions.reconnectEast();
            regions.awaitLeadersInEast();
        });
    }

    /** A write in the other zone that fails ends the run, and so does a lost one. */
    private void during(String name, Event event) throws IOException, InterruptedException {
        AtomicBoolean done = new AtomicBoolean();
        ExecutorService clients = Executors.newCachedThreadPool();
        int before = acknowledged.size();
        CompletableFuture<Double> longest = CompletableFuture.supplyAsync(
                () -> {
                    double seconds = 0;
                    while (!done.get()) {
                        long start = System.nanoTime();
                        insert(inWest);
                        seconds = Math.max(seconds, (System.nanoTime() - start) / 1e9);
                    }
                    return seconds;
                },
                clients);
        CompletableFuture<Void> doomed = CompletableFuture.runAsync(
                () -> {
                    while (!done.get()) {
                        try {
                            insert(inEast);
                        } catch (MongoException unacknowledged) {
                            SystemEnv.INSTANCE.sleep(100);
                        }
                    }
                },
                clients);
        try {
            Thread.sleep(2_000);
            event.run();
            Thread.sleep(AFTERMATH_MILLIS);
        } finally {
            done.set(true);
            clients.shutdown();
        }
        doomed.join();
        double seconds = longest.join();
        Set<Integer> lost = new TreeSet<>(acknowledged);
        inWest.find().forEach(found -> lost.remove(found.getInteger("_id")));
        Table.row(name, seconds, acknowledged.size() - before, lost.size());
        Load.check(lost.isEmpty(), "these were acknowledged, and are gone: " + lost);
    }

    private void insert(MongoCollection<Document> events) {
        int id = ids.incrementAndGet();
        events.insertOne(new Document("_id", id));
        acknowledged.add(id);
    }
}
