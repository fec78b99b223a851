package org.ostraca.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.server.Main;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Sharding;

/** Real processes with small heaps, and a client. Closing it checks that they are alive and have logged no error. */
record SmallServer(List<ServerProcess> processes, MongoClient client) implements AutoCloseable {
    static SmallServer single(Path folder, int heapMegabytes) {
        int port = ServerProcess.freePorts();
        return start(
                List.of(new ServerProcess(folder, "up", "up", "--port=" + port, "--data=" + folder.resolve("data"))),
                "mongodb://127.0.0.1:" + port,
                heapMegabytes);
    }

    /** Three nodes and a router. */
    static SmallServer cluster(Path folder, int heapMegabytes) {
        ProcessCluster cluster = new ProcessCluster(folder, "rocksdb", 1);
        return start(cluster.all(), cluster.uri(0), heapMegabytes);
    }

    /** The collector is the one that users get, since it decides how much of a heap can be used. */
    private static SmallServer start(List<ServerProcess> processes, String uri, int heapMegabytes) {
        List<String> java = ServerProcess.java(
                Main.class,
                "-Xmx" + heapMegabytes + "m",
                "-XX:-UseSerialGC",
                "-XX:+UseG1GC",
                "-XX:+ExitOnOutOfMemoryError");
        try {
            processes.forEach(process -> process.through(java).start());
            processes.forEach(ServerProcess::awaitReady);
            return new SmallServer(processes, MongoClients.create(uri));
        } catch (RuntimeException | AssertionError e) {
            ServerProcess.killAll(processes);
            throw e;
        }
    }

    MongoCollection<Document> unsharded(String name) {
        return client.getDatabase("memory").getCollection(name);
    }

    MongoCollection<Document> sharded(String name) {
        Sharding.setKey(client, "shardCollection", unsharded(name), "{_id: 'hashed'}");
        return unsharded(name);
    }

    static void fill(MongoCollection<Document> collection, int count, IntFunction<Document> documents) {
        collection.insertMany(
                IntStream.range(0, count)
                        .mapToObj(id -> documents.apply(id).append("_id", id))
                        .toList(),
                new InsertManyOptions().ordered(false));
    }

    /** The trees of the router and of the nodes. */
    List<Document> memory() {
        Document status = client.getDatabase("admin").runCommand(doc("{serverStatus: 1, nodeMemory: 1}"));
        return Stream.concat(
                        Stream.of(status.get("memory", Document.class)),
                        status.getList("nodeMemory", Document.class).stream())
                .toList();
    }

    /** Caches stay, by design. */
    void awaitNothingReserved() {
        await().atMost(Duration.ofSeconds(20)).untilAsserted(() -> assertThat(memory())
                .hasSize(Math.max(2, processes.size()))
                .allSatisfy(tree -> assertThat(tree.getLong("reservedBytes"))
                        .as(tree.toJson())
                        .isEqualTo(
                                tree.getEmbedded(List.of("heap", "queries", "caches", "reservedBytes"), Long.class))));
    }

    @Override
    public void close() {
        try (client) {
            for (ServerProcess process : processes) {
                assertThat(process.output()).doesNotContain("OutOfMemory", "OutOfDirectMemory", "ERROR");
                assertThat(process.pid()).as(process::output).isPresent();
            }
        } finally {
            ServerProcess.killAll(processes);
        }
    }
}
