package org.ostraca.server.harness;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Manifests.at;
import static org.ostraca.server.harness.Manifests.named;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import org.bson.Document;

/**
 * A pod of the chart as a local process. It has a loopback address of its own, so its ports are as rendered. Each
 * volume is a folder, and the folder's {@code hosts} takes the place of the cluster's DNS.
 */
public final class Pod {
    private final Manifests manifests;
    private final Document workload;
    private final Document container;
    private final String name;
    private final String zone;
    private final Path folder;
    private final ServerProcess process;
    private String address = "";

    /** The folder has the image's files in {@code image}. */
    public Pod(Manifests manifests, Document workload, int ordinal, String zone, Path folder) {
        this.manifests = manifests;
        this.workload = workload;
        this.zone = zone;
        this.folder = folder;
        name = at(workload, "metadata").getString("name") + "-" + ordinal;
        container = at(workload, "spec.template.spec")
                .getList("containers", Document.class)
                .get(0);
        process = new ServerProcess(
                folder, name, container.getList("args", String.class).toArray(String[]::new));
    }

    public String name() {
        return name;
    }

    public String address() {
        return address;
    }

    public ServerProcess process() {
        return process;
    }

    /** The line of the hosts file that a headless Service gives a pod of a StatefulSet. */
    public String hostsLine() {
        String service = at(workload, "spec").getString("serviceName");
        if (service == null || address.isEmpty()) {
            return "";
        }
        assertThat(at(manifests.get("Service", service), "spec"))
                .containsEntry("clusterIP", "None")
                .containsEntry("publishNotReadyAddresses", true);
        return address + " " + name + "." + service + "." + Manifests.NAMESPACE + ".svc.cluster.local";
    }

    /** A pod that is made anew has another address. */
    public void schedule(String newAddress) {
        address = newAddress;
    }

    public void start() throws IOException {
        Image image = Image.read();
        Map<String, String> variables = new LinkedHashMap<>(image.environment());
        for (Document variable : container.getList("env", Document.class)) {
            variables.put(variable.getString("name"), valueOf(variable, variables));
        }
        assertThat(variables.put("OSTRACA_BIND", address))
                .as("what other pods can reach")
                .isEqualTo("0.0.0.0");
        Map<String, Path> mounts = new HashMap<>();
        for (Document mount : container.getList("volumeMounts", Document.class)) {
            mounts.put(
                    mount.getString("mountPath"),
                    volume(mount.getString("name")).resolve(mount.get("subPath", "")));
        }
        variables.forEach(
                (variable, value) -> process.with(variable, value.startsWith("/") ? localPath(value, mounts) : value));
        process.through(image.entrypoint().stream()
                        .map(word -> word.replace(
                                "/opt/ostraca", folder.resolve("image").toString()))
                        .toList())
                .with(
                        "OSTRACA_JAVA_OPTS",
                        Checkout.LEAN_JVM + " -Djdk.net.hosts.file=" + folder.resolve("hosts") + " -Djava.io.tmpdir="
                                + localPath("/tmp", mounts))
                .start();
    }

    private String valueOf(Document variable, Map<String, String> earlier) {
        if (variable.containsKey("value")) {
            return Pattern.compile("\\$\\((\\w+)\\)")
                    .matcher(variable.getString("value"))
                    .replaceAll(reference -> requireNonNull(earlier.get(reference.group(1))));
        }
        return requireNonNull(Map.of(
                        "metadata.name",
                        name,
                        "status.podIP",
                        address,
                        "metadata.labels['topology.kubernetes.io/zone']",
                        zone)
                .get(at(variable, "valueFrom.fieldRef").getString("fieldPath")));
    }

    /** The image's own files are read-only, so a path that is on no volume becomes one that cannot be written. */
    private String localPath(String path, Map<String, Path> mounts) {
        String top = "/" + Path.of(path).getName(0);
        return mounts.getOrDefault(top, folder.resolve("hosts").resolve("no-volume")) + path.substring(top.length());
    }

    /** Only a claim outlives the pod. */
    private Path volume(String volume) throws IOException {
        if (at(workload, "spec").getList("volumeClaimTemplates", Document.class, List.of()).stream()
                .anyMatch(claim -> at(claim, "metadata").getString("name").equals(volume))) {
            return Files.createDirectories(folder.resolve(volume + "-" + name));
        }
        Path files = Files.createTempDirectory(folder, volume);
        Document secret = named(at(workload, "spec.template.spec").getList("volumes", Document.class), volume)
                .get("secret", Document.class);
        if (secret != null) {
            String source = secret.getString("secretName");
            List<Document> everyKey = at(manifests.get("Secret", source), "data").keySet().stream()
                    .map(key -> new Document("key", key).append("path", key))
                    .toList();
            for (Document item : secret.getList("items", Document.class, everyKey)) {
                Files.write(files.resolve(item.getString("path")), manifests.secret(source, item.getString("key")));
            }
        }
        return files;
    }

    public int port(String portName) {
        return named(container.getList("ports", Document.class), portName).getInteger("containerPort");
    }

    /** Runs a probe as a kubelet does, which checks no host name. */
    public boolean passes(String probe, SSLContext tls) {
        Document get = at(container, probe + ".httpGet");
        try {
            HttpURLConnection connection = (HttpURLConnection) URI.create(get.getString("scheme") + "://" + address
                            + ":" + port(get.getString("port")) + get.getString("path"))
                    .toURL()
                    .openConnection(Proxy.NO_PROXY);
            if (connection instanceof HttpsURLConnection secure) {
                secure.setSSLSocketFactory(tls.getSocketFactory());
                secure.setHostnameVerifier((host, session) -> host.equals(address));
            }
            try {
                return connection.getResponseCode() == HttpURLConnection.HTTP_OK;
            } finally {
                connection.disconnect();
            }
        } catch (IOException refused) {
            return false;
        }
    }
}
