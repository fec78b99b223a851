package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;
import org.ostraca.shard.DataFolder;

/** Starts through {@code scripts/ostraca}. A process that cannot start says why, and leaves the data as it was. */
class StartIT {
    private final int port = ServerProcess.freePorts();

    @TempDir
    Path folder;

    @Test
    void aPortInUse() throws IOException {
        try (ServerSocket taken = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            assertRefused(up("first"), 1, "Cannot listen on 127.0.0.1:" + taken.getLocalPort());
            assertRefused(
                    script("node", "shard-node", "--port=" + port, "--data=" + data()),
                    1,
                    "Cannot listen on 127.0.0.1:" + port);
        }
        assertThat(data()).doesNotExist();
    }

    @Test
    void aFolderThatIsLockedOrWasMadeOtherwise() {
        try (ServerProcess running =
                up("first").with("OSTRACA_SHARDS", "3").start().awaitReady()) {
            assertRefused(
                    script("second", "up", "--port=" + (port + 2), "--http-port=off", "--data=" + data()),
                    1,
                    "locked by another");
            running.stop();
            assertThat(running.readyFile()).doesNotExist();
            assertThat(running.output()).contains("mongodb://127.0.0.1:" + port).doesNotContain("ERROR", "WARN");
        }
        assertRefused(up("engine").with("OSTRACA_ENGINE", "mapdb"), 1, "made with --engine rocksdb");
        assertRefused(up("shards").with("OSTRACA_SHARDS", "2"), 1, "has 3 shards");
    }

    @Test
    void aNewerFormat() throws IOException {
        Path identity = Files.writeString(
                Files.createDirectory(data()).resolve("ostraca.properties"), "format=" + (DataFolder.FORMAT + 1));
        assertRefused(up("first"), 1, "written by a newer Ostraca");
        assertThat(data().toFile().listFiles()).containsExactly(identity.toFile());
    }

    @Test
    void throughLinksInAFolderWithSpaces() throws IOException {
        Path bin = Files.createDirectory(folder.resolve("my bin"));
        Path absolute = Files.createSymbolicLink(folder.resolve("a link"), Checkout.file("scripts/ostraca"));
        Path relative = Files.createSymbolicLink(bin.resolve("ostraca"), Path.of("../a link"));
        Checkout.Result version = Checkout.run(folder, Map.of(), relative.toString(), "--version");
        Files.delete(absolute);
        assertThat(version.output()).containsPattern("Ostraca \\d+\\.\\d+.*, compatible with MongoDB 8.0");
    }

    @Test
    void theHeapFollowsFromTheMemory() {
        try (ServerProcess running = script("small", "up", "--port=" + port, "--in-memory", "--memory", "1g")
                        .with("OSTRACA_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
                        .start()
                        .awaitReady();
                MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + port)) {
            Document status = new Shards(client).admin("{serverStatus: 1}");
            assertThat(status.get("memory", Document.class).getLong("heapLimitBytes") >> 20)
                    .isBetween(300L, 344L);
            String kilobytes = Checkout.run(
                            folder,
                            Map.of(),
                            "ps",
                            "-o",
                            "rss=",
                            "-p",
                            status.get("pid").toString())
                    .output();
            assertThat(status.get("mem", Document.class).getInteger("resident"))
                    .isCloseTo(Integer.parseInt(kilobytes.strip()) / 1024, withinPercentage(10));
            assertThat(running.output()).doesNotContain("WARN");
        }
    }

    @Test
    void wrongFlags() {
        assertRefused(up("memory").with("OSTRACA_MEMORY", "4"), 2, "--memory takes a size such as 4g");
        assertRefused(up("first").with("OSTRACA_SHARDS", "0"), 2, "--shards must be from 1");
        assertRefused(up("second").with("OSTRACA_BUSY_WAIT_MICROS", "-1"), 2, "--busy-wait-micros must be from 0");
        assertRefused(script("router", "router", "--join=somewhere"), 2, "host:port");
    }

    /** The address is one that no machine has, so a start that gets past the check fails to listen. */
    @Test
    void anAddressBeyondLoopbackNeedsProtection() {
        String bind = "--bind=192.0.2.1";
        assertRefused(script("up", "up", bind, "--auth"), 2, "so it needs --tls-cert.");
        assertRefused(script("router", "router", bind), 2, "needs --auth and --tls-cert and --cluster-key-file");
        assertRefused(script("node", "shard-node", "--bind=0.0.0.0"), 2, "needs --cluster-key-file");
        assertRefused(
                script("insecure", "up", bind, "--insecure", "--http-port=off", "--data=" + data()),
                1,
                "Cannot listen on 192.0.2.1");
    }

    private ServerProcess up(String name) {
        return script(name, "up", "--port=" + port, "--data=" + data());
    }

    private ServerProcess script(String name, String... arguments) {
        return new ServerProcess(folder, name, arguments)
                .through(List.of(Checkout.file("scripts/ostraca").toString()))
                .with("OSTRACA_JAVA_OPTS", Checkout.LEAN_JVM);
    }

    private Path data() {
        return folder.resolve("the data");
    }

    private static void assertRefused(ServerProcess process, int status, String cause) {
        try (process) {
            assertThat(process.start().awaitExit()).as(process::output).isEqualTo(status);
            assertThat(process.output()).contains(cause).doesNotContain("\tat ");
        }
    }
}
