package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.Damage;
import org.ostraca.server.process.Authentication;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.SingleProcess;
import org.ostraca.shard.ShardNode;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.wire.ClientPort;

/** The space of a dropped collection goes back to the file system. That of its changes too, at the default retention. */
@Tag("long")
class DroppedSpaceTest {
    private static final long MEGABYTE = 1024 * 1024;

    /** The open segments of the logs, and what an empty store takes. */
    private static final long LEFT_BYTES = 30 * MEGABYTE;

    @TempDir
    Path folder;

    /** Whether the shard's minute of grace is run through at once. */
    private boolean hurried;

    @ParameterizedTest
    @CsvSource({"ROCKSDB, false", "MAPDB, true"})
    void ofASmallOne(EngineKind engine, boolean restart) throws IOException {
        hurried = true;
        check(engine, 40, restart);
    }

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
                // These lie between the dropped changes, and must be kept.
                shop.getCollection("between").insertOne(noise(random));
            }
            shop.getCollection("after").insertOne(new Document());
            shop.getCollection("large").drop();
            if (!restart) {
                awaitSpace(shop, parts, megabytes);
                return;
            }
        }
        try (Parts parts = new Parts()) {
            awaitSpace(start(engine, parts), parts, megabytes);
        }
    }

    private static Document noise(Random random) {
        byte[] bytes = new byte[10_000];
        random.nextBytes(bytes);
        return new Document("bytes", bytes);
    }

    private void awaitSpace(MongoDatabase shop, Parts parts, int between) {
        ShardNode node = parts.find(ShardNode.class).orElseThrow();
        await().atMost(Duration.ofMinutes(2)).ignoreExceptions().untilAsserted(() -> {
            IntStream.range(0, hurried ? 5 : 0)
                    .forEach(second -> node.hurryChores().join());
            assertThat(Damage.bytesIn(folder)).isLessThan(LEFT_BYTES);
        });
        try (MongoCursor<?> events = shop.getCollection("between")
                .watch()
                .startAtOperationTime(new BsonTimestamp(1, 0))
                .cursor()) {
            assertThat(Stream.generate(events::tryNext).takeWhile(Objects::nonNull))
                    .hasSize(between);
        }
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
                        // Long enough on either engine for the first change to be kept.
                        any -> Retention.standard(EngineKind.ROCKSDB)),
                Authentication.OFF,
                parts);
        return parts.add(MongoClients.create(uri)).getDatabase("shop");
    }
}
