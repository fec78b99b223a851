package org.ostraca.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.ServerProcess;

/** The embedded cluster as a good guest in another program. */
class OstracaTest {
    @TempDir
    private Path folder;

    @Test
    void twoClustersAreShardedAndApart() {
        Ostraca.Builder builder = Ostraca.builder().shards(3).inMemory();
        try (Ostraca first = builder.start();
                Ostraca second = builder.start();
                MongoClient one = MongoClients.create(first.connectionString());
                MongoClient other = MongoClients.create(second.connectionString())) {
            setKey(one, "shardCollection", orders(one), "{_id: 'hashed'}");
            orders(one)
                    .insertMany(IntStream.range(0, 100)
                            .mapToObj(id -> doc("{_id: %d}", id))
                            .toList());
            assertThat(countsByShard(orders(one))).hasSize(3).doesNotContain(0);
            assertThat(orders(other).countDocuments()).isZero();

            second.close();
            assertThat(orders(one).countDocuments()).isEqualTo(100);
        }
    }

    @Test
    void aDataFolderOutlivesItsClusterAndHasOneAtATime() {
        int port;
        try (Ostraca ostraca = Ostraca.builder().shards(1).dataFolder(folder).start();
                MongoClient client = MongoClients.create(ostraca.connectionString())) {
            orders(client).insertOne(doc("{_id: 1}"));
            port = URI.create(ostraca.connectionString()).getPort();
            assertRefused(Ostraca.builder().dataFolder(folder), "is locked");
            assertRefused(Ostraca.builder().inMemory().port(port), "Cannot listen on 127.0.0.1:" + port);
        }
        assertRefused(Ostraca.builder().shards(2).dataFolder(folder), "has 1 shards");
        try (Ostraca ostraca = Ostraca.builder().port(port).dataFolder(folder).start();
                MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + port)) {
            assertThat(ostraca.connectionString()).endsWith(":" + port);
            assertThat(all(orders(client).find())).containsExactly(doc("{_id: 1}"));
        }
    }

    @Test
    void wrongSettingsAreRefused() {
        assertThatThrownBy(() -> Ostraca.builder().shards(0)).hasMessage("shards must be from 1 to 256, not 0");
        assertThatThrownBy(() -> Ostraca.builder().port(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> Ostraca.builder().start()).hasMessageContaining("inMemory() or dataFolder(path)");
    }

    @Test
    void nothingIsLeftAfterClose() {
        Checkout.Result result = Checkout.run(
                folder,
                Map.of(),
                ServerProcess.java(Host.class, "-Djava.io.tmpdir=" + folder).toArray(String[]::new));
        assertThat(result.status()).as(result.output()).isZero();
        assertThat(folder).isEmptyDirectory();
    }

    /** A JVM in which no other test has threads. It ends by itself, or fails. */
    static final class Host {
        public static void main(String[] arguments) {
            for (int round = 0; round < 2; round++) {
                try (Ostraca ostraca = Ostraca.builder().inMemory().start();
                        MongoClient client = MongoClients.create(ostraca.connectionString())) {
                    setKey(client, "shardCollection", orders(client), "{_id: 'hashed'}");
                    orders(client).insertOne(doc("{_id: 1}"));
                    client.getDatabase("shop")
                            .runCommand(
                                    doc("{createGlobalIndex: 'byTotal', source: 'orders', key: {total: 'hashed'}}"));
                    orders(client).watch().cursor().tryNext();
                }
            }
            Awaitility.await().atMost(Duration.ofSeconds(30)).pollInSameThread().untilAsserted(() -> assertThat(
                            threads())
                    .isEmpty());
            assertThat(ManagementFactory.getPlatformMBeanServer().getDomains())
                    .noneMatch(domain -> domain.toLowerCase(Locale.ROOT).contains("ratis"));
            assertThat(Thread.getDefaultUncaughtExceptionHandler()).isNull();
        }

        /** Without the shared threads of the JDK and of the driver. */
        private static List<String> threads() {
            return Thread.getAllStackTraces().keySet().stream()
                    .filter(thread ->
                            thread.getThreadGroup() == Thread.currentThread().getThreadGroup())
                    .map(Thread::getName)
                    .filter(name -> !name.matches(
                            "main|CompletableFutureDelayScheduler|ForkJoinPool\\.commonPool.*|BufferPoolPruner.*"))
                    .toList();
        }
    }

    private static MongoCollection<Document> orders(MongoClient client) {
        return client.getDatabase("shop").getCollection("orders");
    }

    private static void assertRefused(Ostraca.Builder builder, String cause) {
        assertThatThrownBy(builder::start)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining(cause);
    }
}
