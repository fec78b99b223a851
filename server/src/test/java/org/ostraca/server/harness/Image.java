package org.ostraca.server.harness;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.Yaml;

/** What a container takes from the Dockerfile. */
record Image(List<String> entrypoint, Map<String, String> environment) {
    static Image read() throws IOException {
        List<String> dockerfile = Files.readAllLines(Checkout.file("Dockerfile"));
        return new Image(
                new Yaml().load(instructions(dockerfile, "ENTRYPOINT").get(0)),
                instructions(dockerfile, "ENV").stream()
                        .map(setting -> setting.split("=", 2))
                        .collect(toMap(setting -> setting[0], setting -> setting[1])));
    }

    private static List<String> instructions(List<String> dockerfile, String keyword) {
        return dockerfile.stream()
                .filter(line -> line.startsWith(keyword + " "))
                .map(line -> line.substring(keyword.length() + 1))
                .toList();
    }
}
