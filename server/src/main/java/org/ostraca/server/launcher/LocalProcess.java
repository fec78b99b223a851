package org.ostraca.server.launcher;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ostraca.server.process.Ports;

/**
 * One process of a cluster, running or not, with its files NAME.pid, NAME.ready and NAME.log.
 *
 * @param ports all that it listens on, starting with its {@code --port}
 */
record LocalProcess(Path folder, String name, String role, List<Integer> ports, List<String> options) {
    private static final Pattern MEMORY = Pattern.compile(" --memory=(\\d+)m ");

    boolean isNode() {
        return role.equals("shard-node");
    }

    void checkPortsFree() throws IOException {
        for (int port : ports) {
            Ports.checkFree(new InetSocketAddress(InetAddress.getAllByName(Layout.HOST)[0], port));
        }
    }

    Process start(String launcher, List<String> shared) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "nohup",
                launcher,
                role,
                signature(),
                "--name=" + name,
                "--bind=" + Layout.HOST,
                "--advertise=" + Layout.HOST,
                "--port=" + ports.get(0)));
        command.addAll(shared);
        command.addAll(options);
        forget();
        Process process = new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
                .start();
        Files.writeString(file("pid"), process.pid() + "\n");
        return process;
    }

    /** Empty also if the pid has since gone to another process. */
    Optional<ProcessHandle> running() {
        try {
            return ProcessHandle.of(Long.parseLong(Files.readString(file("pid"), StandardCharsets.ISO_8859_1)
                            .strip()))
                    .filter(process -> process.info().commandLine().orElse("").contains(signature()));
        } catch (NoSuchFileException | NumberFormatException noPid) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What it was started with; zero if it is stopped. */
    long megabytes() {
        Matcher option = MEMORY.matcher(
                running().flatMap(process -> process.info().commandLine()).orElse(""));
        return option.find() ? Long.parseLong(option.group(1)) : 0;
    }

    /** A router's ready file has its connection string. */
    boolean takesTls() throws IOException {
        return isReady() && Files.readString(file("ready")).contains("/?tls=true");
    }

    boolean isReady() {
        return Files.exists(file("ready")) && running().isPresent();
    }

    /** Deletes what a process that is gone left behind, except its log and its data. */
    void forget() throws IOException {
        Files.deleteIfExists(file("ready"));
        Files.deleteIfExists(file("pid"));
    }

    String status() {
        String state = running()
                .map(process -> (isReady() ? "running " : "starting") + "  pid " + process.pid())
                .orElse("stopped");
        return "%-10s %s:%s  %s".formatted(name, Layout.HOST, ports.get(0), state);
    }

    Path log() {
        return file("log");
    }

    String lastLogLine() throws IOException {
        String text = new String(Files.readAllBytes(log()), StandardCharsets.UTF_8).strip();
        return text.substring(text.lastIndexOf('\n') + 1);
    }

    /** The argument that no other process has. */
    private String signature() {
        return "--ready-file=" + file("ready");
    }

    private Path file(String extension) {
        return folder.resolve(name + "." + extension);
    }
}
