package org.ostraca.server;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.ostraca.link.HostAndPort;
import org.ostraca.router.Router;
import org.ostraca.server.http.HttpPort;
import org.ostraca.server.process.BadOption;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.ProcessMemory;
import org.ostraca.server.secret.ClientTls;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A subcommand that starts something and runs until a signal stops it. */
abstract class ServingCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServingCommand.class);
    private static final int DEFAULT_BUSY_WAIT_MICROS = 2_000;
    private static final int MAX_BUSY_WAIT_MICROS = 100_000;

    @Option(
            names = "--bind",
            paramLabel = "HOST",
            order = 90,
            description =
                    "The interface to listen on. Default: ${DEFAULT-VALUE}. Any but loopback needs the options that protect the process, or --insecure.")
    String bind = "127.0.0.1";

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            order = 96,
            description =
                    "For the heap, caches and buffers together: a size such as 4g, or a share of the machine such as 20%%. Default: half")
    private @Nullable String memory;

    @Option(
            names = "--busy-wait-micros",
            paramLabel = "N",
            order = 97,
            description = "How long a busy process polls for its next message before it sleeps. That shortens latency"
                    + " and costs up to one core. 0 turns it off. Default: ${DEFAULT-VALUE}")
    private int busyWaitMicros = Runtime.getRuntime().availableProcessors() > 1 ? DEFAULT_BUSY_WAIT_MICROS : 0;

    @Option(
            names = "--insecure",
            order = 98,
            description =
                    "Listen beyond loopback without protection. Whoever reaches a port can read and change all data.")
    private boolean insecure;

    @Option(
            names = "--ready-file",
            paramLabel = "FILE",
            order = 99,
            description = "A file that exists while the process is ready to serve.")
    private @Nullable Path readyFile;

    @Mixin
    private HttpOptions httpOptions = new HttpOptions();

    @Spec
    private @Nullable CommandSpec spec;

    /** Blocks until it is ready, and returns the line that says so. */
    abstract String start(Parts parts) throws IOException;

    /** The host at which others reach it. */
    abstract String host();

    /** The options that it lacks to be safe on a network. */
    abstract List<String> missingProtection();

    /** Null if clients come in clear. */
    @Nullable
    ClientTls clientTls() throws IOException {
        return null;
    }

    /** Null for none. */
    @Nullable
    Integer defaultHttpPort() {
        return null;
    }

    @Override
    public final Integer call() throws InterruptedException {
        if (busyWaitMicros < 0 || busyWaitMicros > MAX_BUSY_WAIT_MICROS) {
            throw misuse("--busy-wait-micros must be from 0 to " + MAX_BUSY_WAIT_MICROS);
        }
        Parts parts = new Parts(Duration.of(busyWaitMicros, ChronoUnit.MICROS));
        Runtime.getRuntime().addShutdownHook(new Thread(parts::close, "stop"));
        try {
            checkProtected();
            checkMemory();
            Path file = readyFile;
            if (file != null) {
                Files.deleteIfExists(file);
            }
            ClientTls tls = clientTls();
            Renewal.start(tls, parts);
            HttpPort http = httpOptions.open(bind, host(), defaultHttpPort(), tls == null ? null : tls.context());
            if (http != null) {
                parts.add(http);
            }
            String ready = start(parts);
            if (http != null) {
                http.watch(parts);
                System.out.println((parts.find(Router.class).isPresent() ? "Dashboard" : "Metrics and probes") + ": "
                        + http.scheme() + "://" + new HostAndPort(host(), http.port()));
            }
            if (file != null) {
                parts.add(() -> Files.deleteIfExists(file));
                Files.writeString(file, ready + "\n");
            }
            System.out.println(ready);
        } catch (ParameterException e) {
            throw e;
        } catch (BadOption e) {
            throw misuse(cause(e));
        } catch (IOException | RuntimeException e) {
            LOG.debug("The start failed", e);
            System.err.println(
                    parts.isClosed() ? "Ostraca was stopped while it started" : "Ostraca cannot start: " + cause(e));
            return 1;
        }
        new CountDownLatch(1).await();
        return 0;
    }

    /** The script has sized this JVM by it already. */
    private void checkMemory() {
        if (memory == null) {
            return;
        }
        long planned = ProcessMemory.parse(memory, ProcessMemory.machineMegabytes())
                .heapMegabytes(ProcessMemory.Use.of(requireNonNull(spec).name()));
        List<String> sizes = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(ProcessMemory::sizesHeap)
                .toList();
        if (sizes.isEmpty()) {
            throw misuse("--memory needs the script ostraca, which sizes Java's heap as it starts it");
        }
        if (!sizes.equals(List.of("-Xmx" + planned + "m"))) {
            LOG.warn(
                    "Memory follows from Java's option {}, which wins over --memory {}",
                    sizes.get(sizes.size() - 1),
                    memory);
        }
    }

    private void checkProtected() {
        InetAddress bound = new InetSocketAddress(bind, 0).getAddress();
        List<String> missing = missingProtection();
        if (bound == null || bound.isLoopbackAddress() || missing.isEmpty()) {
            return;
        }
        if (!insecure) {
            throw misuse(
                    "--bind " + bind + " lets other machines in, so it needs " + String.join(" and ", missing)
                            + ". The command secrets makes the files for them. On a network that you trust, --insecure does without");
        }
        LOG.warn("Listening on {} without {}", bind, String.join(" or ", missing));
    }

    /** The file system's exceptions give only a path as their message. */
    static String cause(Exception failure) {
        return failure instanceof FileSystemException || failure.getMessage() == null
                ? failure.toString()
                : failure.getMessage();
    }

    final ParameterException misuse(String message) {
        return new ParameterException(requireNonNull(spec).commandLine(), message);
    }
}
