package org.ostraca.server.scale;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.Document;
import org.ostraca.server.fault.Network;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;

/** A node in each of three zones and a router in the first two, with proxies that put a distance between the zones. */
final class Regions implements AutoCloseable {
    /** The node and the router of the zone that has the leaders. */
    private static final List<Integer> EAST = List.of(0, 3);

    private static final List<String> ZONES = List.of("east", "west", "north", "east", "west");

    final MongoClient east;
    final MongoClient west;
    private final ProcessCluster processes;
    private final Network network;

    Regions(Path folder, int roundTripMillis) {
        processes = new ProcessCluster(folder, "rocksdb", 2, Network::boundHost, Network::advertisedHost);
        network = new Network(processes);
        long oneWay = TimeUnit.MILLISECONDS.toNanos(roundTripMillis) / 2;
        network.delay(flow -> ZONES.get(flow.from()).equals(ZONES.get(flow.to())) ? 0 : oneWay);
        for (int i = 0; i < ZONES.size(); i++) {
            process(i).with("OSTRACA_BUSY_WAIT_MICROS", "0").with("OSTRACA_ZONE", ZONES.get(i));
        }
        east = MongoClients.create(processes.uri(0));
        west = MongoClients.create(processes.uri(1));
    }

    void start() throws IOException {
        start(IntStream.range(0, ZONES.size()).boxed().toList());
        new Shards(west).admin("{setClusterParameter: {leaderZones: ['east', 'west']}}");
        awaitLeadersInEast();
    }

    private void start(List<Integer> started) throws IOException {
        for (int i : started) {
            network.plugIn(i, Network.advertisedHost(i));
            process(i).start();
        }
        started.forEach(i -> process(i).awaitReady());
    }

    void awaitLeadersInEast() {
        Shards.await(() -> new Shards(west)
                .admin("{listNodes: 1}").getList("nodes", Document.class).stream()
                        .anyMatch(node -> node.getString("zone").equals("east")
                                && node.getList("leads", String.class)
                                        .containsAll(node.getList("replicas", String.class))));
    }

    void killEast() {
        ServerProcess.killAll(EAST.stream().map(this::process).toList());
        EAST.forEach(network::unplug);
    }

    void startEast() throws IOException {
        start(EAST);
    }

    /** No connection is closed: its bytes just stop arriving. */
    void cutOffEast() {
        network.cut(flow -> EAST.contains(flow.from()) != EAST.contains(flow.to()));
    }

    void reconnectEast() {
        network.heal();
    }

    private ServerProcess process(int index) {
        return processes.all().get(index);
    }

    @Override
    public void close() {
        east.close();
        west.close();
        processes.close();
        network.close();
    }
}
