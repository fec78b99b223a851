package org.ostraca.server.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Manifests.at;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.Manifests;
import org.ostraca.server.harness.Pod;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Sharding;
import org.ostraca.server.harness.Shards;
import org.ostraca.server.harness.Trust;

/** Runs what the Helm chart renders without Kubernetes, as {@link Pod}s. {@code .ci/steps/helm} gives it Helm. */
@EnabledIfSystemProperty(named = "helm", matches = ".+")
class HelmIT {
    private static final String SERVICE = "ostraca.shop.svc.cluster.local";
    private static final List<String> ZONES = List.of("a", "b", "c");

    /** Keeps two runs on one machine apart. */
    private final String subnet = "127.73." + new Random().nextInt(256) + ".";

    private final List<Pod> pods = new ArrayList<>();
    private int addresses;
    private Manifests manifests;
    private SSLContext tls;

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        ServerProcess.killAll(pods.stream().map(Pod::process).toList());
    }

    @Test
    void thePodsFormAClusterThatOutlivesTheirAddresses() throws Exception {
        manifests = Manifests.render(folder, "routers.count=1");
        tls = Trust.only(manifests.secret("ostraca-tls", "ca.crt"));
        Checkout.layOutPackage(folder.resolve("image"));
        for (Document workload : workloads(manifests)) {
            for (int i = 0; i < at(workload, "spec").getInteger("replicas"); i++) {
                pods.add(new Pod(manifests, workload, i, ZONES.get(i), folder));
            }
        }
        List<Pod> nodes = pods.subList(0, 3);

        // The others have no names yet.
        Pod first = pods.get(0);
        start(List.of(first));
        await().atMost(Duration.ofSeconds(60))
                .until(() -> first.process().output().contains("must all be running"));
        assertThat(Stream.of("startupProbe", "livenessProbe", "readinessProbe").map(probe -> first.passes(probe, tls)))
                .containsExactly(true, true, false);
        start(pods.subList(1, pods.size()));
        awaitReady(pods);

        try (MongoClient client = connect(true);
                MongoClient anonymous = connect(false)) {
            Sharding.setKey(client, "shardCollection", orders(client), "{_id: 'hashed'}");
            insertHundred(client);
            assertThat(Sharding.countsByShard(orders(client))).hasSize(3).doesNotContain(0);
            assertFails(13, "requires authentication", () -> orders(anonymous)
                    .find()
                    .first());
            assertThat(new Shards(client).admin("{listNodes: 1}").getList("nodes", Document.class))
                    .map(node -> node.getString("name") + " " + node.getString("zone"))
                    .containsExactly("ostraca-node-0 a", "ostraca-node-1 b", "ostraca-node-2 c");

            // A rolling update. After its second step, every majority has a node at a new address.
            for (Pod node : List.of(nodes.get(2), nodes.get(1), nodes.get(0))) {
                node.process().stop();
                insertHundred(client);
                start(List.of(node));
                awaitReady(List.of(node));
            }
        }

        stop();
        start(pods);
        awaitReady(pods);
        try (MongoClient client = connect(true)) {
            insertHundred(client);
            assertThat(orders(client).countDocuments()).isEqualTo(500);
        }
    }

    @Test
    void eachServiceAndBudgetSelectsThePodsOfOneRole() {
        Manifests rendered = Manifests.render(folder, "nodes.count=5");
        Map<String, String> selected = new HashMap<>();
        for (Document object : Stream.concat(
                        rendered.all("Service").stream(), rendered.all("PodDisruptionBudget").stream())
                .toList()) {
            Document selector = at(object, "spec.selector");
            Document labels = selector.get("matchLabels", selector);
            selected.put(
                    object.getString("kind") + " " + at(object, "metadata").getString("name"),
                    workloads(rendered).stream()
                            .filter(workload -> at(workload, "spec.template.metadata.labels")
                                    .entrySet()
                                    .containsAll(labels.entrySet()))
                            .map(workload -> workload.getString("kind"))
                            .collect(Collectors.joining()));
        }
        assertThat(selected)
                .isEqualTo(Map.of(
                        "Service ostraca",
                        "Deployment",
                        "Service ostraca-node",
                        "StatefulSet",
                        "PodDisruptionBudget ostraca-router",
                        "Deployment",
                        "PodDisruptionBudget ostraca-node",
                        "StatefulSet"));
    }

    @Test
    void addingNodesRestartsNoPod() {
        assertThat(workloads(Manifests.render(folder, "nodes.count=7")))
                .map(workload -> at(workload, "spec.template"))
                .isEqualTo(workloads(Manifests.render(folder, "nodes.count=3")).stream()
                        .map(workload -> at(workload, "spec.template"))
                        .toList());
    }

    @Test
    void secretsOfOnesOwnTakeThePlaceOfTheCharts() {
        Manifests rendered = Manifests.render(folder, "secrets.existing=keys,secrets.existingTls=certificate");
        assertThat(rendered.all("Secret")).isEmpty();
        assertThat(workloads(rendered).stream()
                        .flatMap(workload ->
                                at(workload, "spec.template.spec").getList("volumes", Document.class).stream())
                        .filter(volume -> volume.containsKey("secret"))
                        .map(volume -> at(volume, "secret").getString("secretName")))
                .containsExactly("keys", "keys", "certificate");
    }

    @Test
    void badValuesAreRefusedByName() {
        Map.of(
                        "shards=3",
                        "Set image",
                        "image=x,nodes.cuont=5",
                        "cuont",
                        "image=x,nodes.count=0",
                        "count",
                        "image=x,routers.memory=4",
                        "memory")
                .forEach((settings, complaint) -> {
                    Checkout.Result result = Manifests.template(folder, settings);
                    assertThat(result.status()).isNotZero();
                    assertThat(result.output()).contains(complaint);
                });
    }

    private static List<Document> workloads(Manifests rendered) {
        return List.of(rendered.get("StatefulSet", "ostraca-node"), rendered.get("Deployment", "ostraca-router"));
    }

    private void start(List<Pod> started) throws IOException {
        started.forEach(pod -> pod.schedule(subnet + ++addresses));
        Path next = Files.write(
                folder.resolve("hosts.next"),
                Stream.concat(Stream.of("127.0.0.1 localhost"), pods.stream().map(Pod::hostsLine))
                        .toList());
        Files.move(next, folder.resolve("hosts"), StandardCopyOption.ATOMIC_MOVE);
        for (Pod pod : started) {
            pod.start();
        }
    }

    private void awaitReady(List<Pod> started) {
        started.forEach(pod -> pod.process().awaitReady());
        assertThat(started).allMatch(pod -> pod.passes("readinessProbe", tls) && pod.passes("livenessProbe", tls));
    }

    /** By the Service's name, which the certificate must have. */
    private MongoClient connect(boolean asRoot) {
        Pod router = pods.get(pods.size() - 1);
        Document port = Manifests.named(
                at(manifests.get("Service", "ostraca"), "spec").getList("ports", Document.class), "mongodb");
        String login =
                asRoot ? "root:" + new String(manifests.secret("ostraca-secrets", "root-password"), UTF_8) + "@" : "";
        return MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(
                        "mongodb://" + login + SERVICE + ":" + router.port(port.getString("targetPort"))))
                .inetAddressResolver(host -> List.of(InetAddress.getByAddress(
                        host, InetAddress.getByName(router.address()).getAddress())))
                .applyToSslSettings(settings -> settings.enabled(true).context(tls))
                .build());
    }

    private static MongoCollection<Document> orders(MongoClient client) {
        return client.getDatabase("shop").getCollection("orders");
    }

    private static void insertHundred(MongoClient client) {
        orders(client).insertMany(Stream.generate(Document::new).limit(100).toList());
    }
}
