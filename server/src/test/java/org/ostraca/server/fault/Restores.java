package org.ostraca.server.fault;

import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.bson.BsonDocument;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.simulation.workload.Session;
import org.ostraca.simulation.workload.Workload;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.backup.Choice;
import org.ostraca.tools.backup.Follower;
import org.ostraca.tools.backup.Restore;

/** A backup that follows the cluster through its faults, and is then restored to random times. */
final class Restores implements AutoCloseable {

    private static final Duration CATCH_UP = Duration.ofSeconds(120);

    private final Path folder;
    private final Follower follower;
    private final CompletableFuture<Void> following = new CompletableFuture<>();
    private final Instant first;

    Restores(String uri, Path folder, Consumer<String> log) throws IOException {
        this.folder = folder;
        follower = new Follower(uri, folder, Duration.ofDays(1), line -> log.accept("  backup: " + line));
        new Thread(
                        () -> {
                            try {
                                follower.run();
                                following.complete(null);
                            } catch (IOException | RuntimeException e) {
                                following.completeExceptionally(e);
                            }
                        },
                        "follower")
                .start();
        first = catchUp();
    }

    private Instant catchUp() {
        Instant now = Instant.now();
        return Awaitility.await("the backup")
                .atMost(CATCH_UP)
                .until(
                        () -> {
                            following.getNow(null);
                            return follower.backedUpUntil();
                        },
                        until -> until != null && until.isAfter(now));
    }

    List<String> check(List<Workload> workloads, int times, Random random) throws IOException {
        Instant last = catchUp();
        List<String> anomalies = new ArrayList<>();
        try (LocalCluster target = new LocalCluster(EngineKind.MEMORY, 3)) {
            for (int i = 0; i < times; i++) {
                Instant time = Instant.ofEpochMilli(random.nextLong(first.toEpochMilli(), last.toEpochMilli()));
                Restore.readAt(target.uri(), folder, time, true, Choice.ALL, (done, total) -> {});
                MongoDatabase restored = target.client().getDatabase(Session.DATABASE);
                workloads.forEach(
                        workload -> workload.checkRestored(name -> restored.getCollection(name, BsonDocument.class)
                                        .find()
                                        .sort(BsonDocument.parse("{_id: 1}"))
                                        .into(new ArrayList<>()))
                                .forEach(anomaly -> anomalies.add("As of " + time + ": " + anomaly)));
            }
        }
        return anomalies;
    }

    @Override
    public void close() throws IOException {
        follower.close();
    }
}
