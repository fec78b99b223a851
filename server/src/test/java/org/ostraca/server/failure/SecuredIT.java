package org.ostraca.server.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.MongoClientException;
import com.mongodb.client.MongoClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.Main;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.Http;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Trust;
import org.ostraca.server.secret.SecretsCommand;
import org.ostraca.tools.backup.Backup;
import org.ostraca.tools.client.Endpoint;
import picocli.CommandLine;

/** One process that is secured as docs/security.md says, and the commands that are its clients. */
class SecuredIT {
    private static final String SUBJECT = "CN=Ostraca";

    @TempDir
    private static Path folder;

    private static ServerProcess server;
    private static String host;
    private static int httpPort;

    @BeforeAll
    static void start() throws IOException {
        Stream.of("server", "client", "other")
                .forEach(name -> new CommandLine(new SecretsCommand()).execute(file(name)));
        for (String name : List.of("server", "client", "other")) {
            Files.writeString(
                    folder.resolve(name + ".pem"),
                    Files.readString(folder.resolve(name + "/tls.crt"))
                            + Files.readString(folder.resolve(name + "/tls.key")));
        }
        Files.copy(folder.resolve("server.pem"), folder.resolve("shown.pem"));
        int port = ServerProcess.freePorts();
        host = "127.0.0.1:" + port;
        httpPort = port + 1;
        server = new ServerProcess(
                        folder,
                        "up",
                        "up",
                        "--in-memory",
                        "--port=" + port,
                        "--auth",
                        "--tls-cert=" + file("shown.pem"),
                        "--tls-client-ca=" + file("client/tls.crt"),
                        "--audit-log=" + file("audit.json"))
                .with("OSTRACA_ROOT_USER", "root")
                .with("OSTRACA_ROOT_PASSWORD", "hidden")
                .with("OSTRACA_SHRDS", "1")
                .start()
                .awaitReady();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    private static String file(String name) {
        return folder.resolve(name).toString();
    }

    private static String asRoot() {
        return "mongodb://root:hidden@" + host;
    }

    private static MongoClient connect(String uri, String trusted, String options) {
        return new Endpoint(uri + "/?serverSelectionTimeoutMS=1000&tlsCAFile=" + file(trusted + "/tls.crt") + options)
                .connect(settings -> settings);
    }

    private static MongoClient byCertificate(String name) {
        return connect(
                "mongodb://" + host,
                "server",
                "&authMechanism=MONGODB-X509&tlsCertificateKeyFile=" + file(name + ".pem"));
    }

    private static Checkout.Result ostraca(String... arguments) {
        return Checkout.run(
                folder,
                Map.of(),
                Stream.concat(ServerProcess.java(Main.class).stream(), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    private static void show(String name) throws IOException {
        Files.write(folder.resolve("shown.pem"), Files.readAllBytes(folder.resolve(name + ".pem")));
    }

    @Test
    void aUserLogsInByCertificateAndTheAuditLogSaysWhatWasDone() throws IOException {
        assertThatThrownBy(() -> byCertificate("client")).hasMessageContaining("login failed");
        try (MongoClient root = connect(asRoot(), "server", "")) {
            root.getDatabase("$external")
                    .runCommand(doc("{createUser: 'CN=OSTRACA', roles: [{role: 'root', db: 'admin'}]}"));
            assertThatThrownBy(() -> byCertificate("client")).hasMessageContaining("login failed");
            root.getDatabase("$external")
                    .runCommand(doc("{createUser: '%s', roles: [{role: 'readWrite', db: 'shop'}]}", SUBJECT));
            root.getDatabase("admin").runCommand(doc("{killSessions: []}"));
            root.getDatabase("shop").runCommand(doc("{createUser: 'clerk', pwd: 'hidden', roles: []}"));
            assertFails(2, "no password", () -> root.getDatabase("$external")
                    .runCommand(doc("{updateUser: '%s', pwd: 'p'}", SUBJECT)));
            try (MongoClient client = byCertificate("client")) {
                client.getDatabase("shop").createCollection("orders");
                assertFails(13, "", () -> client.getDatabase("bank").createCollection("orders"));
            }
            // It has the same subject, from another authority.
            assertThatThrownBy(() -> byCertificate("other")).isInstanceOf(MongoClientException.class);
            Backup.write(
                    asRoot() + "/?tlsCAFile=" + file("server/tls.crt"),
                    folder.resolve("users.zip"),
                    (done, total) -> {});
            root.getDatabase("$external").runCommand(doc("{dropUser: '%s'}", SUBJECT));
            assertThat(ostraca(
                                    "restore",
                                    "users.zip",
                                    "--drop",
                                    "--uri",
                                    asRoot(),
                                    "--tls",
                                    "--tlsCAFile",
                                    "server/tls.crt")
                            .output())
                    .contains("Restored");
            byCertificate("client").close();
        }
        List<String> lines = Files.readAllLines(folder.resolve("audit.json"));
        assertThat(lines).noneMatch(line -> line.contains("hidden"));
        assertThat(lines.stream()
                        .map(Document::parse)
                        .map(event -> event.get("atype") + " "
                                + event.getList("users", Document.class).stream()
                                        .map(user -> user.get("user"))
                                        .toList() + " " + event.get("result")))
                .containsSubsequence(
                        "authenticate [] 18",
                        "authenticate [root] 0",
                        "createUser [root] 0",
                        "killSessions [root] 0",
                        "authenticate [CN=Ostraca] 0",
                        "create [CN=Ostraca] 0",
                        "create [CN=Ostraca] 13",
                        "dropUser [root] 0");
    }

    @Test
    void theCertificateIsReplacedWithoutARestart() throws Exception {
        try (MongoClient root = connect(asRoot(), "server", "")) {
            Files.writeString(folder.resolve("shown.pem"), "cut short");
            assertFails(140, "has no certificate", () -> root.getDatabase("admin")
                    .runCommand(doc("{rotateCertificates: 1}")));
            connect(asRoot(), "server", "").close();
            show("other");
            await().ignoreExceptions()
                    .untilAsserted(() -> connect(asRoot(), "other", "").close());
            assertThatThrownBy(() -> connect(asRoot(), "server", ""))
                    .hasMessageContaining("The certificate of " + host)
                    .message()
                    .hasLineCount(1);
            show("server");
            root.getDatabase("admin").runCommand(doc("{rotateCertificates: 1}"));
            connect(asRoot(), "server", "").close();
            int loads = server.output().split("Loaded the TLS", -1).length;
            server.signal("HUP");
            await().until(() -> server.output().split("Loaded the TLS", -1).length > loads);
        }
        try (InputStream metrics = metrics().getInputStream()) {
            assertThat(new String(metrics.readAllBytes(), UTF_8))
                    .contains("ostraca_certificate_expiry_timestamp_seconds ");
        }
    }

    @Tag("long")
    @Test
    void aBackupFollowsOverTlsAndSaysHowFarItIs() {
        int port = ServerProcess.freePorts();
        try (ServerProcess backup = new ServerProcess(
                        folder,
                        "backup",
                        "backup",
                        file("followed"),
                        "--follow",
                        "--metrics-port=" + port,
                        "--tlsAllowInvalidCertificates")
                .with("OSTRACA_URI", asRoot())
                .start()) {
            await().atMost(Duration.ofSeconds(60)).ignoreExceptions().untilAsserted(() -> assertThat(
                            Http.get(port, "/metrics").body())
                    .as(backup::output)
                    .containsPattern("(?m)^ostraca_backup_last_change_timestamp_seconds [1-9]"));
        }
        assertThat(ostraca("restore", "followed", "--list").output()).startsWith("From 20");
        assertThat(ostraca("restore", "followed", "--at", "2001-02-03 04:05").output())
                .contains("Restoring to 2001-02-03T04:05", "the backup begins at");
    }

    private static HttpsURLConnection metrics() throws Exception {
        HttpsURLConnection connection = (HttpsURLConnection)
                URI.create("https://127.0.0.1:" + httpPort + "/metrics").toURL().openConnection();
        connection.setSSLSocketFactory(
                Trust.only(Files.readAllBytes(folder.resolve("server/tls.crt"))).getSocketFactory());
        return connection;
    }

    @Tag("long")
    @Test
    void commandsSayWhatIsWrongInOneLine() {
        Checkout.Result status = ostraca("status", "--uri", asRoot(), "--tlsAllowInvalidCertificates");
        assertThat(status.output()).containsPattern("shard-2 +1 of 1 up").endsWith("Healthy\n");
        assertThat(status.status()).isZero();
        assertThat(ostraca("backup", "none.zip", "--tls", "--uri", asRoot() + "/?serverSelectionTimeoutMS=2000")
                        .output())
                .contains("--tlsCAFile")
                .hasLineCount(1);
        assertThatThrownBy(
                        () -> new Endpoint(asRoot() + "/?serverSelectionTimeoutMS=1000").connect(settings -> settings))
                .hasMessageContaining("add tls=true")
                .message()
                .hasLineCount(1);
        assertThatThrownBy(() -> connect(asRoot(), "absent", ""))
                .hasMessageContaining("Cannot read the TLS certificate");
        assertThat(ostraca("up", "--in-memroy").output()).contains("Did you mean --in-memory?");
        assertThat(ostraca("version").output()).contains("compatible with MongoDB 8.0");
        assertThat(server.output()).contains("ignores the variable OSTRACA_SHRDS. Did you mean OSTRACA_SHARDS?");
    }
}
