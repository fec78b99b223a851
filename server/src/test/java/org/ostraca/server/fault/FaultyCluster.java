package org.ostraca.server.fault;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.ostraca.server.harness.Json;
import org.ostraca.server.harness.PowerSupply;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.storage.engine.StoreFiles;

/** Three nodes and two routers, numbered in that order, with their network and their clocks in the test's hands. */
final class FaultyCluster implements AutoCloseable {
    static final int NODES = ProcessCluster.NODES;
    static final int ROUTERS = 2;
    static final int PROCESSES = NODES + ROUTERS;

    /** Shorter than most pauses and cuts. */
    private static final Duration HASTE = Duration.ofSeconds(4);

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Path folder;
    private final ProcessCluster processes;
    private final Network network;
    private final List<PowerSupply> power = new ArrayList<>();
    private final JavaDriver driver;
    private final List<MongoClient> routerClients;

    FaultyCluster(Path folder, String engine) {
        this.folder = folder;
        processes = new ProcessCluster(folder, engine, ROUTERS, Network::boundHost, Network::advertisedHost);
        network = new Network(processes);
        List<String> routers = IntStream.range(0, ROUTERS)
                .mapToObj(router ->
                        new ConnectionString(processes.uri(router)).getHosts().get(0))
                .toList();
        String all = String.join(",", routers);
        driver = new JavaDriver(connect(all, HASTE), connect(all, PATIENCE));
        routerClients =
                routers.stream().map(router -> connect(router, PATIENCE)).toList();
    }

    /** The threshold keeps the driver using both routers, however their latencies differ. */
    private static MongoClient connect(String hosts, Duration timeout) {
        return MongoClients.create("mongodb://" + hosts
                + "/?heartbeatFrequencyMS=1000&localThresholdMS=10000&socketTimeoutMS=" + timeout.toMillis());
    }

    /** Each node has its own, and each router that of a node. */
    static String zone(int process) {
        return "zone-" + process % NODES;
    }

    static String name(int process) {
        return process < NODES ? "node-" + process : "router-" + (process - NODES);
    }

    /** To be called before the nodes start, if their power is to be cut. */
    void trackSyncs() throws IOException {
        for (int node = 0; node < NODES; node++) {
            power.add(new PowerSupply(data(node)));
            power.get(node).environment().forEach(process(node)::with);
        }
    }

    /** Returns how many changes the nodes, which are dead, have lost. */
    int cutPower(IntUnaryOperator kept) {
        return power.stream().mapToInt(supply -> supply.cut(kept)).sum();
    }

    void startAll() throws IOException {
        for (int process = 0; process < PROCESSES; process++) {
            skewClock(process, 0);
            process(process).with("OSTRACA_ZONE", zone(process)).through(SkewedMain.command(skewFile(process)));
        }
        start(IntStream.range(0, PROCESSES).toArray());
    }

    void start(int... started) throws IOException {
        for (int process : started) {
            startAt(process, Network.advertisedHost(process));
        }
        IntStream.of(started).forEach(process -> process(process).awaitReady());
    }

    void startAt(int process, String host) throws IOException {
        network.plugIn(process, host);
        process(process).change("--advertise", host);
        process(process).start();
    }

    /** Runs the command on a stopped node's folder, and returns what it printed. */
    String recover(int node) {
        ServerProcess command =
                new ServerProcess(folder, "recover", "recover", "--yes", "--data=" + data(node)).start();
        assertThat(command.awaitExit()).as(command::output).isZero();
        return command.output();
    }

    void kill(int... killed) {
        ServerProcess.killAll(IntStream.of(killed).mapToObj(this::process).toList());
        IntStream.of(killed).forEach(network::unplug);
    }

    void wipe(int node) throws IOException {
        StoreFiles.deleteTree(processes.data(node));
    }

    Path data(int node) {
        return processes.data(node);
    }

    void skewClock(int process, long millis) throws IOException {
        Files.move(
                Files.writeString(folder.resolve("next.skew"), Long.toString(millis)),
                skewFile(process),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private Path skewFile(int process) {
        return folder.resolve(name(process) + ".skew");
    }

    ServerProcess process(int process) {
        return processes.all().get(process);
    }

    Network network() {
        return network;
    }

    JavaDriver driver() {
        return driver;
    }

    /** A client of only the router that is not this process. */
    MongoClient clientAvoiding(int process) {
        return routerClients.get(process == NODES ? 1 : 0);
    }

    /** Counts the transactions on all shards that are {@code currentOpen} or {@code currentPrepared}. */
    static long transactions(MongoClient client, String state) {
        return client.getDatabase("admin")
                .runCommand(Json.doc("{serverStatus: 1, shardTransactions: 1}"))
                .getEmbedded(List.of("shardTransactions", state), Number.class)
                .longValue();
    }

    @Override
    public void close() {
        driver.hastyClient().close();
        driver.patientClient().close();
        routerClients.forEach(MongoClient::close);
        processes.close();
        network.close();
    }

    String uri(int router) {
        return processes.uri(router);
    }
}
