package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.Damage;
import org.ostraca.server.process.Authentication;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.SingleProcess;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.wire.ClientPort;

/** The space of a dropped collection goes back to the file system. The change log has a limit of its own. */
class DroppedSpaceTest {
    private static final long MEGABYTE = 1024 * 1024;

    /** The open segments of the logs, and what an empty store takes. */
    private static final long LEFT_BYTES = 30 * MEGABYTE;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"ROCKSDB, false", "MAPDB, true"})
    void ofASmallOne(EngineKind engine, boolean restart) throws IOException {
        check(engine, 40, restart);
    }

    @Tag("long")
    @ParameterizedTest
    @CsvSource({"ROCKSDB, false", "ROCKSDB, true", "MAPDB, false", "MAPDB, true"})
    void ofOneThatSpansCheckpoints(EngineKind engine, boolean restart) throws IOException {
        check(engine, 300, restart);
    }

    private void check(EngineKind engine, int megabytes, boolean restart) throws IOException {
        try (Parts parts = new Parts()) {
            MongoDatabase shop = start(engine, parts);
            shop.getCollection("before").insertOne(new Document());
            Random random = new Random(1);
            for (int i = 0; i < megabytes; i++) {
                shop.getCollection("large")
                        .insertMany(IntStream.range(0, 100)
                                .mapToObj(each -> noise(random))
                                .toList());
            }
            shop.getCollection("after").insertOne(new Document());
            shop.getCollection("large").drop();
            if (!restart) {
                awaitSpace(shop);
                return;
            }
        }
        try (Parts parts = new Parts()) {
            awaitSpace(start(engine, parts));
        }
    }

    private static Document noise(Random random) {
        byte[] bytes = new byte[10_000];
        random.nextBytes(bytes);
        return new Document("bytes", bytes);
    }

    private void awaitSpace(MongoDatabase shop) {
        await().atMost(Duration.ofMinutes(2)).ignoreExceptions().untilAsserted(() -> assertThat(Damage.bytesIn(folder))
                .isLessThan(LEFT_BYTES));
        assertThat(shop.getCollection("before").countDocuments()).isOne();
        assertThat(shop.getCollection("after").countDocuments()).isOne();
    }

    private MongoDatabase start(EngineKind engine, Parts parts) throws IOException {
        String uri = SingleProcess.start(
                new SingleProcess.Settings(
                        ClientPort.plain(new InetSocketAddress("127.0.0.1", 0)),
                        folder,
                        engine,
                        1,
                        kind -> new Retention(Duration.ofDays(1), MEGABYTE)),
                new Authentication(false, null),
                parts);
        return parts.add(MongoClients.create(uri)).getDatabase("shop");
    }
}
