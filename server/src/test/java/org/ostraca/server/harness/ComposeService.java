package org.ostraca.server.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.yaml.snakeyaml.Yaml;

/** A service of docker-compose.yml, with what it takes from the Dockerfile's image. */
public record ComposeService(
        String name,
        List<String> entrypoint,
        List<String> command,
        Map<String, String> environment,
        List<String> ports,
        List<String> volumes,
        List<String> healthCheck,
        List<String> dependencies) {

    public static List<ComposeService> readAll() throws IOException {
        Image image = Image.read();
        Map<String, Map<String, Map<String, Object>>> file =
                new Yaml().load(Files.readString(Checkout.file("docker-compose.yml")));
        return file.get("services").entrySet().stream()
                .map(service -> of(service.getKey(), new Document(service.getValue()), image))
                .toList();
    }

    private static ComposeService of(String name, Document service, Image image) {
        Map<String, String> environment = new HashMap<>(image.environment());
        section(service, "environment").forEach((variable, value) -> environment.put(variable, (String) value));
        return new ComposeService(
                name,
                image.entrypoint(),
                service.getList("command", String.class),
                environment,
                service.getList("ports", String.class, List.of()),
                service.getList("volumes", String.class, List.of()),
                section(service, "healthcheck").getList("test", String.class),
                List.copyOf(section(service, "depends_on").keySet()));
    }

    private static Document section(Document service, String name) {
        Document section = new Document();
        ((Map<?, ?>) service.getOrDefault(name, Map.of())).forEach((key, value) -> section.put((String) key, value));
        return section;
    }
}
