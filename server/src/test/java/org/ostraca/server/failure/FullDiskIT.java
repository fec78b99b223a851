package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.Main;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;

/** The server has a small file system of its own, in a mount namespace, and the test really fills it. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs a mount namespace")
class FullDiskIT {
    private static final String MOUNT = "mount -t tmpfs -o size=200m tmpfs \"$0\" && exec \"$@\"";
    private static final int ROUNDS = 2;

    private final Random random = new Random(1);
    private final AtomicInteger next = new AtomicInteger();
    private final List<Integer> acknowledged = new ArrayList<>();

    @TempDir
    Path folder;

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"rocksdb", "mapdb"})
    void recoversWithoutARestart(String engine) throws IOException {
        Path disk = Files.createDirectory(folder.resolve("disk"));
        assumeMounts();
        List<String> launcher = new ArrayList<>(List.of("unshare", "-rm", "sh", "-c", MOUNT, disk.toString()));
        launcher.addAll(ServerProcess.java(Main.class));
        int port = ServerProcess.freePorts();
        try (ServerProcess server = new ServerProcess(
                                folder, "up", "up", "--port=" + port, "--data=" + disk + "/data", "--engine=" + engine)
                        .through(launcher);
                MongoClient client = MongoClients.create(
                        "mongodb://127.0.0.1:" + port + "/?retryWrites=false&socketTimeoutMS=2000")) {
            server.start().awaitReady();
            Path ballast = Path.of("/proc/" + server.pid().orElseThrow() + "/root" + disk, "ballast");
            MongoCollection<Document> items = client.getDatabase("shop").getCollection("items");
            await().ignoreExceptions().until(() -> new Shards(client)
                    .admin("{setClusterParameter: {minFreeDiskBytes: 0}}")
                    .containsKey("ok"));
            awaitInsert(items, server);
            // The log and the store grow a megabyte at a time, so each round has another of them fail first.
            for (int round = 0; round < ROUNDS; round++) {
                fill(ballast, round * 1_100_000L);
                int failures = server.output().split("has stopped", -1).length;
                await().atMost(Duration.ofSeconds(60))
                        .pollInterval(Duration.ofMillis(1))
                        .until(() -> !insert(items) && server.output().split("has stopped", -1).length > failures);
                Files.delete(ballast);
                awaitInsert(items, server);
            }
            assertThat(items.distinct("_id", Integer.class)).containsAll(acknowledged);
        }
    }

    @Test
    void anUpgradeSaysBeforehandThatItHasNoRoom() throws IOException {
        Path data = Files.createDirectory(folder.resolve("data"));
        assumeMounts();
        String identity = "format=1\nnode=a\nengine=ROCKSDB\naddress=in-process\n";
        Files.writeString(folder.resolve("ostraca.properties"), identity);
        List<String> command = new ArrayList<>(List.of(
                "unshare",
                "-rm",
                "sh",
                "-c",
                "mount -t tmpfs -o size=2m tmpfs data && cp ostraca.properties data && \"$@\"; cat data/ostraca.prop*",
                "sh"));
        command.addAll(ServerProcess.java(Main.class));
        command.addAll(List.of("up", "--port=0", "--data=" + data));

        assertThat(Checkout.run(folder, Map.of(), command.toArray(String[]::new))
                        .output())
                .contains("to format 2 needs 4 MB of free space, and its disk has 1 MB")
                .endsWith(identity);
    }

    private void assumeMounts() {
        assumeTrue(
                Checkout.run(folder, Map.of(), "sh", "-c", "unshare -rm mount -t tmpfs tmpfs .")
                                .status()
                        == 0,
                "This system allows no mount namespaces");
    }

    private static void fill(Path ballast, long leftBytes) throws IOException {
        byte[] block = new byte[4096];
        try (OutputStream out = Files.newOutputStream(ballast)) {
            for (long bytes = ballast.toFile().getUsableSpace(); bytes > leftBytes; bytes -= block.length) {
                out.write(block);
            }
        } catch (IOException e) {
            assertThat(e).hasMessageContaining("No space left");
        }
    }

    private void awaitInsert(MongoCollection<Document> items, ServerProcess server) {
        await().atMost(Duration.ofSeconds(60))
                .untilAsserted(
                        () -> assertThat(insert(items)).as(server::output).isTrue());
    }

    private boolean insert(MongoCollection<Document> items) {
        byte[] bytes = new byte[100_000];
        random.nextBytes(bytes);
        int id = next.incrementAndGet();
        try {
            items.insertOne(new Document("_id", id).append("bytes", bytes));
            return acknowledged.add(id);
        } catch (MongoException e) {
            return false;
        }
    }
}
