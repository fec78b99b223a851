package org.ostraca.server.scale;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ostraca.server.Main;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.process.ProcessMemory;

/** A router and some nodes on loopback, or one process for both, with the JVM's options of {@code scripts/ostraca}. */
final class Deployment implements AutoCloseable {
    private static final ProcessMemory MEMORY = ProcessMemory.standard(ProcessMemory.machineMegabytes());

    private final List<ServerProcess> nodes = new ArrayList<>();
    private final List<ServerProcess> routers = new ArrayList<>();
    private final String uri;

    /** With no nodes, it is the process of {@code up}. Each node has a replica of every shard. */
    Deployment(Path parent, int nodeCount, int shards) throws IOException {
        Path folder = Files.createTempDirectory(parent, shards + "-shards-");
        int port = ServerProcess.freePorts();
        uri = "mongodb://127.0.0.1:" + port;
        if (nodeCount == 0) {
            nodes.add(tuned(
                    new ServerProcess(
                            folder,
                            "up",
                            "up",
                            "--port=" + port,
                            "--shards=" + shards,
                            "--data=" + folder.resolve("data")),
                    ProcessMemory.Use.UP));
            return;
        }
        List<Integer> ports =
                Stream.generate(ServerProcess::freePorts).limit(nodeCount).toList();
        String join = ports.stream().map(each -> "127.0.0.1:" + each).collect(Collectors.joining(",", "--join=", ""));
        for (int each : ports) {
            nodes.add(tuned(
                    new ServerProcess(
                            folder,
                            "node-" + each,
                            "shard-node",
                            "--port=" + each,
                            "--shards=" + shards,
                            "--data=" + folder.resolve("data-" + each),
                            join),
                    ProcessMemory.Use.SHARD_NODE));
        }
        routers.add(tuned(
                new ServerProcess(folder, "router", "router", "--port=" + port, "--cluster-port=" + (port + 1), join),
                ProcessMemory.Use.ROUTER));
    }

    /** Polling would count as work, and so would the time of a compiler's thread that has ended. */
    private static ServerProcess tuned(ServerProcess process, ProcessMemory.Use use) {
        List<String> command = new ArrayList<>(List.of(
                ServerProcess.JAVA,
                "@" + Checkout.file("server/src/main/distribution/jvm.options"),
                "@" + Checkout.file("server/src/main/distribution/linux.options"),
                "-XX:-UseDynamicNumberOfCompilerThreads"));
        command.addAll(MEMORY.jvmOptions(use));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        return process.through(command).with("MALLOC_ARENA_MAX", "2").with("OSTRACA_BUSY_WAIT_MICROS", "0");
    }

    void start() {
        all().forEach(ServerProcess::start);
        all().forEach(ServerProcess::awaitReady);
    }

    MongoClient connect() {
        return MongoClients.create(uri);
    }

    List<ServerProcess> nodes() {
        return nodes;
    }

    List<ServerProcess> routers() {
        return routers;
    }

    List<ServerProcess> all() {
        return Stream.concat(routers.stream(), nodes.stream()).toList();
    }

    @Override
    public void close() {
        ServerProcess.killAll(all());
    }
}
