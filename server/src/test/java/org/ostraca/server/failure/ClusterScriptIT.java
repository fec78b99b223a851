package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.Http;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;
import org.ostraca.server.process.ProcessMemory;

/** {@code scripts/cluster}, as a user runs it. */
@Tag("long")
class ClusterScriptIT {
    private static final String DATA = "my cluster";

    private final int port = ServerProcess.freePorts(18);

    private final Map<String, String> variables = new HashMap<>(Map.of("OSTRACA_JAVA_OPTS", Checkout.LEAN_JVM));

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        cluster("down");
    }

    @Test
    void aClusterOutlivesAKillAndARestart() throws IOException {
        String uri = "mongodb://127.0.0.1:" + port + ",127.0.0.1:" + (port + 1);
        assertThat(expect(0, uri, "up --routers 2 --shards 2 --port " + port))
                .contains("http://127.0.0.1:" + (port + 2));
        assertThat(IntStream.of(2, 3, 9, 13, 17)
                        .map(offset -> Http.get(port + offset, "/readyz").status()))
                .containsOnly(200);
        try (MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + (port + 1))) {
            client.getDatabase("shop").getCollection("orders").insertOne(doc("{_id: 1}"));
            assertThat(client.getDatabase("admin")
                            .runCommand(doc("{listShards: 1}"))
                            .getList("shards", Document.class))
                    .hasSize(2);
        }
        expect(1, "is already running", "up");
        expect(1, "node-2 is already running", "start node-2");
        expect(1, "has no node-4", "start node-4");

        ProcessHandle killed = process("node-2");
        killed.destroyForcibly();
        await().until(() -> killed.info().commandLine().isEmpty());
        assertThat(expect(3, "stopped", "status"))
                .containsPattern("node-2 .*stopped")
                .containsPattern("node-3 .*running");
        expect(0, "node-2 is ready", "start node-2");
        expect(0, "pid " + process("node-2").pid(), "status");

        List<ProcessHandle> all = List.of(process("node-1"), process("node-2"), process("router-2"));
        expect(0, "is stopped", "down");
        assertThat(all).allMatch(process -> process.info().commandLine().isEmpty());
        assertThat(pidFile("node-1")).doesNotExist();

        expect(1, "was made with --port " + port + " --nodes 3 --shards 2", "up --shards 3");
        expect(0, uri, "up");
        try (MongoClient client = MongoClients.create(uri)) {
            assertThat(client.getDatabase("shop").getCollection("orders").find())
                    .containsExactly(doc("{_id: 1}"));
        }
    }

    @Test
    void loneReplicasAndTheCatalogMoveToANodeThatWasAdded() {
        String uri = "mongodb://127.0.0.1:" + port;
        expect(0, uri, "up --nodes 1 --shards 2 --zones east,west --port " + port);
        try (MongoClient client = MongoClients.create(uri)) {
            MongoCollection<Document> orders = client.getDatabase("shop").getCollection("orders");
            orders.insertOne(doc("{_id: 1}"));
            expect(1, "add a node first", "remove-node node-1");
            expect(0, "node-2 is ready", "add-node");
            expect(0, "node-1 is removed", "remove-node node-1");
            orders.insertOne(doc("{_id: 2}"));
        }
        expect(0, "is stopped", "down");
        expect(1, "is not running", "add-node");
        expect(0, uri, "up");
        assertThat(expect(0, "node-2", "status")).doesNotContain("node-1");
        try (MongoClient client = MongoClients.create(uri)) {
            assertThat(client.getDatabase("shop").getCollection("orders").countDocuments())
                    .isEqualTo(2);
            assertThat(new Shards(client).admin("{listNodes: 1}").getList("nodes", Document.class))
                    .extracting(node -> node.get("zone"))
                    .containsExactly("west");
        }
    }

    @Test
    void withLoginsItMakesAKeyAndWithTlsItSaysSoAndItDividesTheMemory() throws IOException {
        Checkout.run(folder, Map.of(), Checkout.file("scripts/ostraca").toString(), "secrets", "secrets");
        variables.putAll(Map.of(
                "OSTRACA_JAVA_OPTS", "-XX:TieredStopAtLevel=1",
                "OSTRACA_AUTH", "true",
                "OSTRACA_TLS_CERT", "secrets/tls.crt",
                "OSTRACA_TLS_KEY", "secrets/tls.key"));
        assertThat(expect(0, "127.0.0.1:" + port + "/?tls=true", "up --nodes 1 --shards 1 --port " + port))
                .contains("https://127.0.0.1:" + (port + 1));
        assertThat(Files.getPosixFilePermissions(folder.resolve(DATA).resolve("cluster.key")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));

        variables.keySet().retainAll(List.of("OSTRACA_JAVA_OPTS"));
        expect(0, "node-2 is ready", "add-node");
        long megabytes = 0;
        for (String name : List.of("node-1", "node-2", "router-1")) {
            String command = process(name).info().commandLine().orElseThrow();
            assertThat(command).contains(" -Xmx", " --cluster-key-file=");
            megabytes += Long.parseLong(command.replaceFirst(".* --memory=(\\d+)m .*", "$1"));
        }
        assertThat(megabytes).isLessThan(ProcessMemory.machineMegabytes());
        expect(0, "node-1 is removed", "remove-node node-1");
    }

    @Test
    void aPidThatNowNamesAnotherProcessIsLeftAlone() throws IOException {
        layOutOneNode();
        Process other = new ProcessBuilder("sleep", "120").start();
        try {
            Files.writeString(pidFile("node-1"), other.pid() + "\n");
            Files.writeString(pidFile("router-1"), "no number");
            assertThat(expect(3, "stopped", "status")).doesNotContain("running");
            expect(0, "is stopped", "down");
            assertThat(other.isAlive()).isTrue();
        } finally {
            other.destroy();
        }
    }

    @Test
    void aProcessThatCannotStartTakesTheOthersDown() throws IOException {
        layOutOneNode();
        Files.writeString(
                Files.createDirectory(folder.resolve(DATA).resolve("node-1")).resolve("ostraca.properties"),
                "format=1000");
        assertThat(expect(1, "node-1 exited", "up")).contains("written by a newer Ostraca");
        assertThat(expect(3, "stopped", "status")).doesNotContain("running", "starting");
    }

    @Test
    void aPortInUseLeavesNothingBehind() throws IOException {
        try (ServerSocket taken = new ServerSocket(port + 10, 1, InetAddress.getLoopbackAddress())) {
            expect(1, "Cannot listen on 127.0.0.1:" + taken.getLocalPort(), "up --port " + port);
        }
        assertThat(folder).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "up --nodes 0, 2, --nodes must be from 1",
        "up --memory lots, 2, --memory takes a size",
        "up --shards many, 2, 'many'",
        "up --port 65530, 2, --port must be from 1 to 65521",
        "up --nodes 2 --replicas 3, 2, --replicas 3 needs at least as many nodes",
        "status, 1, There is no cluster in my cluster"
    })
    void badInputLeavesNothingBehind(String arguments, int status, String message) {
        expect(status, message, arguments);
        assertThat(folder).isEmptyDirectory();
    }

    private void layOutOneNode() throws IOException {
        Files.writeString(
                Files.createDirectory(folder.resolve(DATA)).resolve("cluster.properties"),
                "format=1\nnodes=1\nshards=1\nreplicas=1\nrouters=1\nport=" + port);
    }

    private Path pidFile(String name) {
        return folder.resolve(DATA).resolve(name + ".pid");
    }

    private ProcessHandle process(String name) throws IOException {
        return ProcessHandle.of(Long.parseLong(Files.readString(pidFile(name)).strip()))
                .orElseThrow();
    }

    private String expect(int status, String text, String arguments) {
        Checkout.Result result = cluster(arguments);
        assertThat(result.output()).contains(text).doesNotContain("\tat ");
        assertThat(result.status()).as(result.output()).isEqualTo(status);
        return result.output();
    }

    private Checkout.Result cluster(String arguments) {
        String[] script = {Checkout.file("scripts/cluster").toString()};
        return Checkout.run(
                folder,
                variables,
                Stream.of(script, arguments.split(" "), new String[] {"--data", DATA})
                        .flatMap(Stream::of)
                        .toArray(String[]::new));
    }
}
