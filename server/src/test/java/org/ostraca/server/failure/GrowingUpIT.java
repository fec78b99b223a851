package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.Json;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Sharding;
import org.ostraca.server.harness.Shards;

/** A folder of {@code up} becomes a cluster of three, which then loses a node and moves house. */
@Timeout(400)
@Tag("long")
class GrowingUpIT {
    private final List<ServerProcess> started = new ArrayList<>();
    private final AtomicInteger next = new AtomicInteger();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        ServerProcess.killAll(started);
    }

    private ServerProcess start(String name, String... arguments) {
        ServerProcess process = new ServerProcess(folder, name + "-" + started.size(), arguments).start();
        started.add(process);
        return process;
    }

    private ServerProcess node(String name, int port, int... join) {
        List<String> arguments = new ArrayList<>(
                List.of("shard-node", "--name=" + name, "--port=" + port, "--data=" + folder.resolve(name)));
        IntStream.of(join).forEach(other -> arguments.add("--join=127.0.0.1:" + other));
        return start(name, arguments.toArray(String[]::new));
    }

    private ServerProcess router(int port, int... join) {
        return start(
                "router",
                "router",
                "--port=" + port,
                "--cluster-port=" + (port + 1),
                IntStream.of(join)
                        .mapToObj(other -> "127.0.0.1:" + other)
                        .collect(Collectors.joining(",", "--join=", "")));
    }

    private ServerProcess up(int port) {
        return start("up", "up", "--port=" + port, "--data=" + folder.resolve("first"));
    }

    private static MongoCollection<Document> numbers(MongoClient client) {
        return client.getDatabase("d").getCollection("numbers");
    }

    private void insert(MongoClient client) {
        numbers(client).insertOne(Json.doc("{k: %d}", next.getAndIncrement()));
    }

    private void assertEachIsThereOnce(MongoClient client) {
        assertThat(Json.all(numbers(client).find().sort(Json.doc("{k: 1}")).map(found -> found.getInteger("k"))))
                .isEqualTo(IntStream.range(0, next.get()).boxed().toList());
    }

    /** Of the catalog and two shards. */
    private static void awaitReplicas(Shards cluster, int each) {
        Shards.await(() -> cluster.admin("{listNodes: 1}").getList("nodes", Document.class).stream()
                        .mapToInt(node -> node.getList("replicas", String.class).size())
                        .sum()
                == 3 * each);
    }

    private static void assertRefused(ServerProcess process, String reason) {
        assertThat(process.awaitExit()).isEqualTo(1);
        assertThat(process.output()).contains(reason);
    }

    @Test
    void noWriteIsLostOnTheWay() {
        int port = ServerProcess.freePorts();
        int[] nodes = IntStream.generate(ServerProcess::freePorts).limit(3).toArray();
        ServerProcess laptop = up(port).awaitReady();
        try (MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + port)) {
            Shards cluster = new Shards(client);
            Sharding.setKey(client, "shardCollection", numbers(client), "{k: 'hashed'}");
            IntStream.range(0, 100).forEach(i -> insert(client));
            assertThatThrownBy(() -> cluster.admin("{setClusterParameter: {replicas: 3}}"))
                    .hasMessageContaining("add nodes first");
            laptop.stop();

            ServerProcess first = node("first", nodes[0]).awaitReady();
            router(port, nodes[0]).awaitReady();
            try (Background writers = new Background(2, writer -> insert(client))) {
                writers.awaitMore(50);
                node("second", nodes[1], nodes[0]);
                node("third", nodes[2], nodes[0]);
                awaitReplicas(cluster, 3);
                writers.awaitMore(50);
                first.close();
                writers.awaitMore(50);
                writers.finish();
            }
            assertEachIsThereOnce(client);
            assertRefused(up(ServerProcess.freePorts()), "start it with shard-node");

            // All come back elsewhere at once, and one where another was.
            ServerProcess.killAll(started);
            int[] moved = {ServerProcess.freePorts(), nodes[0], ServerProcess.freePorts()};
            Stream.of(
                            node("first", moved[0], moved),
                            node("second", moved[1], moved),
                            node("third", moved[2], moved),
                            router(port, moved))
                    .forEach(ServerProcess::awaitReady);
            assertEachIsThereOnce(client);

            try (Background writers = new Background(2, writer -> insert(client))) {
                for (int replicas : List.of(1, 2)) {
                    cluster.admin("{setClusterParameter: {replicas: %d}}", replicas);
                    awaitReplicas(cluster, replicas);
                    writers.awaitMore(50);
                }
                writers.finish();
            }
            assertEachIsThereOnce(client);
        }
    }

    @Test
    void aCopyOfAFolderAndTheFolderOfAnotherClusterCannotJoin() throws IOException {
        up(ServerProcess.freePorts()).awaitReady().stop();
        int port = ServerProcess.freePorts();
        node("running", port).awaitReady();
        Files.copy(
                folder.resolve("running/ostraca.properties"),
                Files.createDirectory(folder.resolve("copy")).resolve("ostraca.properties"));

        ServerProcess copy = node("copy", ServerProcess.freePorts(), port);
        assertRefused(node("first", ServerProcess.freePorts(), port), "belongs to another cluster");
        assertRefused(copy, "a copy of the other");
        up(ServerProcess.freePorts()).awaitReady();
    }
}
