package org.ostraca.server.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.StreamSupport;
import org.bson.Document;
import org.yaml.snakeyaml.Yaml;

/** What Helm renders of the chart. The system property {@code helm} names the program. */
public record Manifests(List<Document> objects) {
    public static final String RELEASE = "ostraca";
    public static final String NAMESPACE = "shop";

    /** The settings are those of {@code --set}. It runs without a cluster, and keeps its own files in the folder. */
    public static Checkout.Result template(Path folder, String settings) {
        return Checkout.run(
                folder,
                Map.of(
                        "HOME",
                        folder.toString(),
                        "KUBECONFIG",
                        folder.resolve("none").toString()),
                System.getProperty("helm"),
                "template",
                RELEASE,
                Checkout.file("chart").toString(),
                "--namespace=" + NAMESPACE,
                "--set=" + settings);
    }

    public static Manifests render(Path folder, String settings) {
        Checkout.Result result = template(folder, "image=ostraca:test," + settings);
        assertThat(result.status()).as(result.output()).isZero();
        return new Manifests(
                StreamSupport.stream(new Yaml().loadAll(result.output()).spliterator(), false)
                        .filter(Objects::nonNull)
                        .map(object -> Document.parse(new Document("object", object).toJson())
                                .get("object", Document.class))
                        .toList());
    }

    /** The part at a dotted path. */
    public static Document at(Document object, String path) {
        return object.getEmbedded(List.of(path.split("\\.", -1)), Document.class);
    }

    public static Document named(List<Document> list, String name) {
        return list.stream()
                .filter(each -> each.getString("name").equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("There is no " + name + " in " + list));
    }

    public List<Document> all(String kind) {
        return objects.stream()
                .filter(object -> object.getString("kind").equals(kind))
                .toList();
    }

    public Document get(String kind, String name) {
        return all(kind).stream()
                .filter(object -> at(object, "metadata").getString("name").equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("There is no " + kind + " " + name));
    }

    public byte[] secret(String name, String key) {
        return Base64.getDecoder().decode(at(get("Secret", name), "data").getString(key));
    }
}
