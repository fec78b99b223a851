package org.ostraca.server.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.stream.Stream;

/** The project's own files and scripts. Tests run in the folder of their module. */
public final class Checkout {
    /** For processes that live a few seconds, many at a time. */
    public static final String LEAN_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g";

    public record Result(int status, String output) {}

    private Checkout() {}

    public static Path file(String name) {
        return Path.of("").toAbsolutePath().resolveSibling(name);
    }

    /** Puts into a new folder what the tar.gz has for running. */
    public static void layOutPackage(Path home) throws IOException {
        Path source = file("server/src/main/distribution");
        try (Stream<Path> files = Files.walk(source)) {
            for (Path each : files.toList()) {
                Files.copy(each, home.resolve(source.relativize(each)), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
        Files.createSymbolicLink(home.resolve("ostraca.jar"), file("server/target/ostraca.jar"));
    }

    /** Runs a command to its end. */
    public static Result run(Path workingFolder, Map<String, String> variables, String... command) {
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(workingFolder.toFile()).redirectErrorStream(true);
        builder.environment().putAll(variables);
        try {
            Process process = builder.start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            return new Result(process.onExit().join().exitValue(), output);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
