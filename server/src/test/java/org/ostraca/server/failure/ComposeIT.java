package org.ostraca.server.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.NetworkLink;
import org.ostraca.server.Main;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.ComposeService;
import org.ostraca.server.harness.Http;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;
import org.ostraca.server.harness.Trust;
import org.ostraca.server.process.Parts;
import org.ostraca.server.secret.ClusterKey;

/**
 * Runs the services of docker-compose.yml without Docker. Their names resolve to loopback, each of their ports becomes a
 * free one, and each volume a temporary folder. The rest is as the files have it.
 */
@Tag("long")
class ComposeIT {
    private final Map<ComposeService, ServerProcess> processes = new LinkedHashMap<>();

    /** By {@code service:port}. */
    private final Map<String, Integer> localPorts = new HashMap<>();

    private List<ComposeService> services;
    private ComposeService secrets;

    @TempDir
    Path folder;

    @BeforeEach
    void read() throws IOException {
        List<ComposeService> all = ComposeService.readAll();
        secrets = all.get(0);
        services = all.subList(1, all.size());
        assertThat(services).allMatch(service -> service.dependencies().contains(secrets.name()));
        Checkout.layOutPackage(folder.resolve("image"));
        Files.write(
                folder.resolve("hosts"),
                Stream.concat(Stream.of("localhost"), services.stream().map(ComposeService::name))
                        .map(name -> "127.0.0.1 " + name)
                        .toList());
    }

    @AfterEach
    void stop() {
        ServerProcess.killAll(processes.values());
    }

    @Test
    void theServicesFormAClosedClusterThatKeepsItsDataInTheVolumes() throws Exception {
        services.forEach(service -> processes.put(service, asLocalProcess(service)));
        assertThat(services).hasSize(4).noneMatch(this::isHealthy);

        up();
        try (MongoClient client = connectToPublishedPort()) {
            MongoCollection<Document> orders = client.getDatabase("shop").getCollection("orders");
            orders.insertMany(
                    IntStream.range(0, 100).mapToObj(i -> doc("{_id: %d}", i)).toList());
            setKey(client, "shardCollection", orders, "{_id: 'hashed'}");
            assertThat(countsByShard(orders)).hasSize(3).doesNotContain(0);
            assertStrangersGetNothing(client);
        }
        processes.values().forEach(ServerProcess::stop);
        assertThat(services).noneMatch(this::isHealthy);

        up();
        try (MongoClient client = connectToPublishedPort()) {
            assertThat(client.getDatabase("shop").getCollection("orders").countDocuments())
                    .isEqualTo(100);
        }
    }

    private void assertStrangersGetNothing(MongoClient client) throws Exception {
        String router = "mongodb://127.0.0.1:" + localPort("router:27017") + "/?serverSelectionTimeoutMS=2000";
        try (MongoClient inClear = MongoClients.create(router);
                MongoClient anonymous = connect(router)) {
            assertThatThrownBy(() -> inClear.listDatabaseNames().first()).hasMessageContaining("add tls=true");
            MongoCollection<Document> orders = anonymous.getDatabase("shop").getCollection("orders");
            assertFails(13, "requires authentication", () -> orders.find().first());
            assertFails(13, "A message above", () -> orders.insertOne(new Document("text", "x".repeat(1 << 20))));
        }

        Path otherKey = Files.writeString(folder.resolve("other.key"), "another key ".repeat(4));
        int port = ServerProcess.freePorts();
        try (ServerProcess stranger = new ServerProcess(
                        folder,
                        "stranger",
                        "shard-node",
                        "--port=" + port,
                        "--data=" + folder.resolve("stranger"),
                        "--cluster-key-file=" + otherKey,
                        "--join=node-1:" + localPort("node-1:27101"))
                .through(ServerProcess.java(Main.class, "-Djdk.net.hosts.file=" + folder.resolve("hosts")))
                .start()) {
            SSLContext member = ClusterKey.read(secret("cluster.key")).linkTls();
            ClusterKey outsider = ClusterKey.read(otherKey);
            // This one trusts the nodes, so it is they who must refuse.
            SSLContext intruder = SSLContext.getInstance("TLS");
            intruder.init(
                    new KeyManager[] {outsider.raftTls().keys()},
                    new TrustManager[] {
                        ClusterKey.read(secret("cluster.key")).raftTls().trust()
                    },
                    null);
            int node = localPort("node-2:27101");
            assertThat(Stream.of(member, intruder, outsider.linkTls(), null).map(tls -> answersOnLink(node + 1, tls)))
                    .containsExactly(true, false, false, false);
            assertThat(Stream.of(member, intruder).map(tls -> answersOnRaft(node + 2, tls)))
                    .containsExactly(true, false);

            await().atMost(Duration.ofSeconds(60)).until(() -> Stream.of(stranger, processes.get(services.get(1)))
                    .allMatch(process -> process.output().contains("Ignoring the process at")));
            await().during(Duration.ofSeconds(2))
                    .until(() -> new Shards(client)
                                    .admin("{listNodes: 1}")
                                    .getList("nodes", Document.class)
                                    .size()
                            == 3);
            assertThat(stranger.readyFile()).doesNotExist();
            assertThat(folder.resolve("stranger/shards/shard-1")).doesNotExist();
        }
    }

    /** This JVM cannot dial the node by its name, so the answer is that name. */
    private static boolean answersOnLink(int port, SSLContext tls) {
        try (Parts parts = new Parts()) {
            return parts.add(new NetworkLink(parts.eventLoops(), new HybridClock(SystemEnv.INSTANCE), tls))
                    .call("127.0.0.1:" + port, "shard-1", new NodeRequest.Inspect())
                    .handle((hosting, failure) ->
                            failure == null || failure.toString().contains("the node node-2:"))
                    .join();
        }
    }

    /** A gRPC server speaks first. */
    private static boolean answersOnRaft(int port, SSLContext tls) {
        try (SSLSocket socket = (SSLSocket) tls.getSocketFactory().createSocket("127.0.0.1", port)) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {"h2"});
            socket.setSSLParameters(parameters);
            return socket.getInputStream().read() >= 0;
        } catch (IOException refused) {
            return false;
        }
    }

    private Path secret(String name) {
        return volumeAt(secrets, "/secrets").resolve(name);
    }

    private SSLContext trustingTheRouter() throws Exception {
        return Trust.only(Files.readAllBytes(secret("tls.crt")));
    }

    private MongoClient connect(String uri) throws Exception {
        SSLContext tls = trustingTheRouter();
        return MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(uri))
                .applyToSslSettings(settings -> settings.enabled(true).context(tls))
                .build());
    }

    private void up() {
        assertThat(asLocalProcess(secrets).start().awaitExit()).isZero();
        processes.values().forEach(ServerProcess::start);
        processes.values().forEach(ServerProcess::awaitReady);
        assertThat(services).allMatch(this::isHealthy);
    }

    private MongoClient connectToPublishedPort() throws Exception {
        List<String> published = services.stream()
                .flatMap(service -> service.ports().stream().map(mapping -> service.name() + " " + mapping))
                .toList();
        assertThat(published).containsExactly("router 127.0.0.1:27017:27017", "router 127.0.0.1:27018:27018");
        String login = "root:" + Files.readString(secret("root-password")).strip();
        HttpRequest dashboard = HttpRequest.newBuilder(URI.create("https://localhost:" + localPort("router:27018")))
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
                .build();
        assertThat(HttpClient.newBuilder()
                        .sslContext(trustingTheRouter())
                        .build()
                        .send(dashboard, HttpResponse.BodyHandlers.ofString())
                        .body())
                .contains("Bucket map");
        assertThat(Http.get(localPort("node-2:27018"), "/readyz").status()).isEqualTo(200);
        return connect("mongodb://" + login + "@127.0.0.1:" + localPort("router:27017"));
    }

    private boolean isHealthy(ComposeService service) {
        assertThat(service.healthCheck()).hasSize(2).startsWith("CMD-SHELL");
        assertThat(service.environment()).containsKey("OSTRACA_READY_FILE");
        Map<String, String> variables =
                Map.of("OSTRACA_READY_FILE", processes.get(service).readyFile().toString());
        String command = service.healthCheck().get(1).replace("$$", "$");
        return Checkout.run(folder, variables, "sh", "-c", command).status() == 0;
    }

    private ServerProcess asLocalProcess(ComposeService service) {
        List<String> launcher = service.entrypoint().stream()
                .map(word ->
                        word.replace("/opt/ostraca", folder.resolve("image").toString()))
                .toList();
        ServerProcess process = new ServerProcess(
                        folder,
                        service.name(),
                        service.command().stream()
                                .map(word -> localPath(service, word))
                                .toArray(String[]::new))
                .through(launcher)
                .with("OSTRACA_JAVA_OPTS", Checkout.LEAN_JVM + " -Djdk.net.hosts.file=" + folder.resolve("hosts"));
        service.environment()
                .forEach((variable, value) -> process.with(variable, localValue(service, variable, value)));
        return process;
    }

    private String localValue(ComposeService service, String variable, String value) {
        return switch (variable) {
            case "OSTRACA_BIND" -> {
                assertThat(value).as("what other containers can reach").isEqualTo("0.0.0.0");
                assertThat(service.environment().get("OSTRACA_ADVERTISE"))
                        .isEqualTo(service.equals(secrets) ? null : service.name());
                yield "127.0.0.1";
            }
            case "OSTRACA_PORT", "OSTRACA_CLUSTER_PORT", "OSTRACA_HTTP_PORT" ->
                Integer.toString(localPort(service.name() + ":" + value));
            case "OSTRACA_JOIN" ->
                Stream.of(value.split(","))
                        .map(seed -> seed.split(":")[0] + ":" + localPort(seed))
                        .collect(joining(","));
            case "OSTRACA_DATA" -> volumeAt(service, value).toString();
            default -> localPath(service, value);
        };
    }

    private String localPath(ComposeService service, String value) {
        return value.startsWith("/secrets")
                ? value.replace("/secrets", volumeAt(service, "/secrets").toString())
                : value;
    }

    /** Without a volume there, it is a path that cannot be written. */
    private Path volumeAt(ComposeService service, String mountPoint) {
        return service.volumes().stream()
                .filter(volume -> volume.split(":")[1].equals(mountPoint))
                .map(volume -> folder.resolve("volume-" + volume.split(":")[0]))
                .findFirst()
                .orElse(folder.resolve("hosts").resolve("no-volume"));
    }

    private int localPort(String address) {
        return localPorts.computeIfAbsent(address, unused -> ServerProcess.freePorts());
    }
}
