package org.ostraca.server.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.Http;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;

/** The HTTP port of real processes. The page itself is tested in a browser, by {@code .ci/dashboard}. */
class HttpIT {
    private final int port = ServerProcess.freePorts(12);
    private final int http = port + 1;

    @TempDir
    Path folder;

    private ServerProcess up(String... options) {
        return new ServerProcess(
                folder,
                "up",
                Stream.concat(Stream.of("up", "--data=" + folder.resolve("data"), "--port=" + port), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static void fill(MongoClient client, String name) {
        MongoCollection<Document> collection = client.getDatabase("shop").getCollection(name);
        client.getDatabase("admin")
                .runCommand(new Document("shardCollection", "shop." + name).append("key", doc("{k: 'hashed'}")));
        collection.insertMany(
                IntStream.range(0, 300).mapToObj(i -> doc("{k: 'private'}")).toList());
        IntStream.range(0, 250)
                .forEach(i -> collection.find(doc("{k: 'private'}")).first());
    }

    private static void awaitBody(Supplier<Http> request, String... parts) {
        await().atMost(Duration.ofSeconds(60))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(request.get().body()).contains(parts));
    }

    @Test
    void upServesOnTheNextPortAndOnlyUnderItsOwnNames() throws IOException {
        try (ServerProcess server = up("--http-hosts=db.example").start().awaitReady();
                MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + port)) {
            assertThat(server.output()).contains("Dashboard: http://127.0.0.1:" + http);
            fill(client, "a\"b\\\nc");
            assertThat(Stream.of("/healthz", "/readyz", "/", "/dashboard.js", "/../logback.xml")
                            .map(path -> Http.get(http, path).status()))
                    .containsExactly(200, 200, 200, 200, 404);
            assertThat(Http.get(http, "/").headers()).contains("default-src 'none'");
            assertThat(Http.send(http, "POST /", "Host: localhost").status()).isEqualTo(405);
            assertThat(Stream.of(
                                    "localhost:1",
                                    "[::1]:1",
                                    "DB.example",
                                    "other.example",
                                    "127.0.0.1.example",
                                    "localhost.example:1")
                            .map(host -> Http.send(http, "GET /overview.json", "Host: " + host)
                                    .status()))
                    .containsExactly(200, 200, 200, 403, 403, 403);
            assertThat(Http.send(http, "GET /metrics", "Host: other.example").body())
                    .contains("ostraca_shard_up")
                    .doesNotContain("shop.");

            awaitBody(
                    () -> Http.get(http, "/metrics"),
                    "ostraca_collection_hottest_key_ratio{collection=\"shop.a\\\"b\\\\\\nc\"} 1.0",
                    "ostraca_collection_largest_key_bytes{");
            String metrics = Http.get(http, "/metrics").body();
            assertThat(metrics)
                    .contains(
                            "ostraca_commands_total{command=\"find\"} 250.0",
                            "jvm_memory_used_bytes",
                            "ostraca_command_duration_seconds_bucket{command=\"find\",le=\"+Inf\"} 250",
                            "ostraca_replica_lag_entries{group=\"shard-1\",node=\"node-1\"} 0.0",
                            "ostraca_memory_limit_bytes{context=\"queries\"}")
                    .doesNotContain("private");
            assertThat(Pattern.compile("ostraca_\\w+")
                            .matcher(Files.readString(Checkout.file("config/alerts.yml"))
                                    + Files.readString(Checkout.file("config/grafana.json")))
                            .results()
                            // SecuredIT has those of a certificate and of a backup.
                            .filter(used -> !used.group().matches("ostraca_(certificate|backup)_.*")))
                    .isNotEmpty()
                    .allSatisfy(used -> assertThat(metrics).containsPattern("(?m)^" + used.group() + "[ {]"));
            client.getDatabase("shop").drop();
            await().untilAsserted(
                            () -> assertThat(Http.get(http, "/metrics").body()).doesNotContain("shop."));
        }
    }

    @Test
    void withAuthEachUserSeesWhatTheirPrivilegesAllow() {
        try (ServerProcess server = up("--auth").start().awaitReady();
                MongoClient first = MongoClients.create("mongodb://127.0.0.1:" + port);
                MongoClient root = MongoClients.create("mongodb://root:p%3Aw@127.0.0.1:" + port)) {
            first.getDatabase("admin").runCommand(doc("{createUser: 'root', pwd: 'p:w', roles: ['root']}"));
            root.getDatabase("admin").runCommand(doc("{createUser: 'monitor', pwd: 'pw', roles: ['clusterMonitor']}"));
            root.getDatabase("admin").runCommand(doc("{createUser: 'reader', pwd: 'pw', roles: ['readAnyDatabase']}"));
            fill(root, "orders");

            assertThat(Stream.of("/healthz", "/readyz", "/metrics", "/", "/overview.json")
                            .map(path -> Http.get(http, path).status()))
                    .containsExactly(200, 200, 200, 401, 401);
            assertThat(Stream.of("root:guess", "root:\u0007", "root:", "root", "nobody:pw", "reader:pw")
                            .map(login ->
                                    Http.getAs(http, "/overview.json", login).status()))
                    .containsExactly(401, 401, 401, 401, 401, 403);
            assertThat(server.output())
                    .contains("failed: {\"user\": \"root@admin\"}")
                    .doesNotContain("guess");
            awaitBody(() -> Http.getAs(http, "/overview.json", "root:p:w"), "private\\\"} is hot");
            assertThat(Http.getAs(http, "/overview.json", "monitor:pw").body())
                    .contains("shop.orders", "(hidden) is hot")
                    .doesNotContain("private");
            assertThat(Http.getAs(http, "/metrics", "root:p:w").body())
                    .contains("shop.orders")
                    .doesNotContain("private");
            assertThat(Http.get(http, "/metrics").body())
                    .contains("ostraca_collections_hidden 1.0")
                    .doesNotContain("shop");
            assertThat(server.output()).doesNotContain("ERROR");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"::1", "[::1]"})
    void theAddressesThatItPrintsOnIpv6Work(String bind) throws IOException {
        Assumptions.assumeTrue(
                NetworkInterface.getByInetAddress(InetAddress.getByName(bind)) != null, "There is no IPv6");
        try (ServerProcess server = up("--bind=" + bind).start().awaitReady()) {
            URI dashboard = URI.create(server.output().replaceFirst("(?s).*Dashboard: (\\S+).*", "$1"));
            try (InputStream page =
                    dashboard.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                assertThat(new String(page.readAllBytes(), UTF_8)).contains("Bucket map");
            }
            String ready = await().until(() -> Files.readString(server.readyFile()), line -> line.endsWith("\n"));
            try (MongoClient client = MongoClients.create(
                    ready.substring(ready.indexOf("mongodb://")).strip())) {
                assertThat(new Shards(client).names()).hasSize(2);
            }
        }
    }

    @Test
    void aTakenPortStopsTheStartOnlyIfItWasAskedFor() throws IOException {
        try (ServerSocket taken = new ServerSocket(http, 1, InetAddress.getLoopbackAddress());
                ServerProcess asked = up("--http-port=" + taken.getLocalPort());
                ServerProcess unasked = up()) {
            assertThat(asked.start().awaitExit()).isOne();
            assertThat(asked.output()).contains("Cannot listen on 127.0.0.1:" + http);
            String other = unasked.start()
                    .awaitReady()
                    .output()
                    .replaceFirst("(?s).*Dashboard: http://127.0.0.1:(\\d+).*", "$1");
            assertThat(Http.get(Integer.parseInt(other), "/readyz").status()).isEqualTo(200);
        }
    }

    @Tag("long")
    @Test
    void aRouterReportsWhatIsLeftWhileAShardAndThenTheCatalogAreDown() {
        String join = "--join=127.0.0.1:%d,127.0.0.1:%d".formatted(port + 4, port + 8);
        IntFunction<ServerProcess> node = n -> new ServerProcess(
                folder,
                "node-" + n,
                "shard-node",
                join,
                "--name=node-" + n,
                "--port=" + (port + 4 * n),
                "--http-port=" + (port + 4 * n + 3),
                "--shards=2",
                "--replicas=1",
                "--data=" + folder.resolve("data-" + n));
        try (ServerProcess router = new ServerProcess(
                                folder,
                                "router",
                                "router",
                                join,
                                "--port=" + port,
                                "--http-port=" + http,
                                "--cluster-port=" + (port + 2))
                        .start();
                ServerProcess first = node.apply(1).start();
                ServerProcess second = node.apply(2)) {
            awaitBody(() -> Http.get(http, "/healthz"), "alive");
            assertThat(Http.get(http, "/readyz").status()).isEqualTo(503);
            Stream.of(second.start(), first, router).forEach(ServerProcess::awaitReady);
            try (MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + port)) {
                fill(client, "orders");
            }
            assertThat(Http.get(port + 11, "/metrics").body())
                    .contains("ostraca_replica_leading{group=\"shard-2\"} 1.0", "ostraca_memory_reserved_bytes{");
            awaitBody(() -> Http.get(http, "/metrics"), "shop.orders", "ostraca_node_up{node=\"node-2\"} 1.0");

            ServerProcess.killAll(List.of(second));
            awaitBody(
                    () -> Http.get(http, "/metrics"),
                    "ostraca_shard_up{shard=\"shard-1\"} 1.0",
                    "ostraca_shard_up{shard=\"shard-2\"} 0.0",
                    "shop.orders");
            ServerProcess.killAll(List.of(first));
            awaitBody(() -> Http.get(http, "/overview.json"), "\"catalogAnswers\": false", "shop.orders", "node-2");
            awaitBody(
                    () -> Http.get(http, "/metrics"),
                    "ostraca_node_up{node=\"node-1\"} 0.0",
                    "ostraca_group_replicas_up{group=\"config\"} 0.0");
        }
    }
}
