package org.ostraca.server.launcher;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.server.process.ProcessMemory;
import org.ostraca.server.secret.SecretFiles;

/** Starts and stops the processes of the cluster in a folder. */
final class ClusterFolder {
    private static final String LAYOUT_FILE = "cluster.properties";
    private static final String KEY_FILE = "cluster.key";
    private static final String MEMORY_FILE = "cluster.memory";
    private static final Duration START_LIMIT = Duration.ofMinutes(2);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(30);
    private static final long POLL_MILLIS = 50;

    private final Path path;
    private final Layout layout;

    private ClusterFolder(Path path, Layout layout) throws IOException {
        this.path = path.toRealPath();
        this.layout = layout;
    }

    static Optional<ClusterFolder> find(Path path) throws IOException {
        Path file = path.resolve(LAYOUT_FILE);
        return Files.exists(file) ? Optional.of(new ClusterFolder(path, Layout.read(file))) : Optional.empty();
    }

    /** Writes nothing unless every port is free, since a node's data is tied to its port. */
    static ClusterFolder create(Path path, Layout layout) throws IOException {
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new IOException("The data folder " + path + " is a file, not a folder");
        }
        for (LocalProcess process : layout.processes(path)) {
            process.checkPortsFree();
        }
        if (!Files.exists(path)) {
            Files.createDirectories(path);
        }
        layout.write(path.resolve(LAYOUT_FILE));
        return new ClusterFolder(path, layout);
    }

    /** Changes the layout as it is now, which another command may have changed since this one read it. */
    ClusterFolder change(UnaryOperator<Layout> change) throws IOException {
        try (FileChannel lock = openLock()) {
            lock.lock();
            Layout before = Layout.read(path.resolve(LAYOUT_FILE));
            Layout after = change.apply(before);
            List<String> known =
                    before.processes(path).stream().map(LocalProcess::name).toList();
            for (LocalProcess process : after.processes(path)) {
                if (!known.contains(process.name())) {
                    process.checkPortsFree();
                }
            }
            after.write(path.resolve(LAYOUT_FILE));
            return new ClusterFolder(path, after);
        }
    }

    List<LocalProcess> nodes() {
        return processes().stream().filter(LocalProcess::isNode).toList();
    }

    Layout layout() {
        return layout;
    }

    List<LocalProcess> processes() {
        return layout.processes(path);
    }

    /**
     * Starts those that are not running, and returns when they are ready. If one exits, the others that it started are
     * stopped.
     *
     * @return false if all were running
     */
    boolean start(List<LocalProcess> wanted, String launcher) throws IOException, InterruptedException {
        Map<LocalProcess, Process> started = spawn(wanted, launcher);
        boolean inTime = await(
                START_LIMIT,
                () -> started.keySet().stream().allMatch(LocalProcess::isReady)
                        || !started.values().stream().allMatch(Process::isAlive));
        for (Map.Entry<LocalProcess, Process> entry : started.entrySet()) {
            LocalProcess process = entry.getKey();
            if (!entry.getValue().isAlive()) {
                stop(List.copyOf(started.keySet()));
                throw new IOException(
                        process.name() + " exited: " + process.lastLogLine() + "\nIts log is " + process.log());
            }
            if (!inTime && !process.isReady()) {
                throw new IOException(process.name() + " is not ready after " + START_LIMIT.toSeconds()
                        + " s, and goes on trying. It needs a majority of each shard's replicas to be running.\nIts log is "
                        + process.log());
            }
        }
        return !started.isEmpty();
    }

    /** The lock keeps two commands from starting one process twice, and so losing its pid. */
    private Map<LocalProcess, Process> spawn(List<LocalProcess> wanted, String launcher) throws IOException {
        try (FileChannel lock = openLock()) {
            lock.lock();
            List<LocalProcess> stopped =
                    wanted.stream().filter(each -> each.running().isEmpty()).toList();
            for (LocalProcess process : stopped) {
                process.checkPortsFree();
            }
            Map<LocalProcess, Process> started = new LinkedHashMap<>();
            List<String> shared = stopped.isEmpty() ? List.of() : sharedOptions(stopped.size());
            for (LocalProcess process : stopped) {
                started.put(process, process.start(launcher, shared));
            }
            return started;
        }
    }

    private List<String> sharedOptions(int starting) throws IOException {
        List<String> options = new ArrayList<>();
        Path given = path.resolve(MEMORY_FILE);
        if (Files.exists(given) || variable("OSTRACA_MEMORY").isEmpty()) {
            long machine = ProcessMemory.machineMegabytes();
            SharedMemory memory = Files.exists(given)
                    ? new SharedMemory(
                            ProcessMemory.parse(Files.readString(given).strip(), machine)
                                    .megabytes(),
                            0)
                    : SharedMemory.standard(machine);
            long held = processes().stream().mapToLong(LocalProcess::megabytes).sum();
            options.add("--memory=" + memory.shareOf(starting, held) + "m");
        }
        if (keyFile().isEmpty() && Boolean.parseBoolean(variable("OSTRACA_AUTH"))) {
            if (processes().stream().anyMatch(process -> process.running().isPresent())) {
                throw new IOException("The cluster in " + path
                        + " runs without a cluster key, which logins need. Stop it with down, and up then makes one");
            }
            SecretFiles.writeRandom(path.resolve(KEY_FILE));
        }
        keyFile().ifPresent(file -> options.add("--cluster-key-file=" + file));
        return options;
    }

    /** For the processes that start from now on. */
    void setMemory(String size) throws IOException {
        AtomicFiles.write(path.resolve(MEMORY_FILE), size + "\n");
    }

    /** The one that the variable names, or else the folder's own. */
    Optional<Path> keyFile() {
        String given = variable("OSTRACA_CLUSTER_KEY_FILE");
        return given.isEmpty()
                ? Optional.of(path.resolve(KEY_FILE)).filter(Files::exists)
                : Optional.of(Path.of(given));
    }

    private static String variable(String name) {
        return requireNonNullElse(System.getenv(name), "").strip();
    }

    /** Whether its first router takes only TLS. */
    boolean takesTls() throws IOException {
        return processes().get(nodes().size()).takesTls();
    }

    private FileChannel openLock() throws IOException {
        return FileChannel.open(path.resolve("cluster.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    /** Sends SIGTERM, then SIGKILL to any that outlast the limit. */
    void stop(List<LocalProcess> processes) throws IOException, InterruptedException {
        BooleanSupplier gone =
                () -> processes.stream().allMatch(process -> process.running().isEmpty());
        processes.forEach(process -> process.running().ifPresent(ProcessHandle::destroy));
        if (!await(STOP_LIMIT, gone)) {
            processes.forEach(process -> process.running().ifPresent(handle -> {
                System.err.println(process.name() + " did not stop in " + STOP_LIMIT.toSeconds() + " s: killing it");
                handle.destroyForcibly();
            }));
            if (!await(STOP_LIMIT, gone)) {
                throw new IOException("Some processes of " + path + " cannot be stopped. Are they another user's?");
            }
        }
        for (LocalProcess process : processes) {
            process.forget();
        }
    }

    private static boolean await(Duration limit, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
            Thread.sleep(POLL_MILLIS);
        }
        return true;
    }
}
