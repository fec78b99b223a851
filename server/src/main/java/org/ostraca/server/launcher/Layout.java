package org.ostraca.server.launcher;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.server.process.BadOption;
import org.ostraca.server.process.Limits;

/**
 * The shape of a cluster. Its ports run up from {@code port}: the routers' for clients, for HTTP and for membership, the nodes'.
 *
 * @param nodes how many it began with
 * @param added how many came later. A node's number gives its name and its ports, and is never used again
 * @param removed the numbers of the nodes that were taken out
 * @param zones which the nodes take in turn, and so do the routers
 * @param pinned whether the number of replicas was asked for, and so does not grow with the nodes
 */
record Layout(
        int port,
        int nodes,
        int shards,
        int replicas,
        int routers,
        int added,
        List<Integer> removed,
        List<String> zones,
        boolean pinned) {
    static final String HOST = "127.0.0.1";

    private static final int FORMAT = 1;
    private static final int MAX_PROCESSES_OF_A_ROLE = 32;
    private static final int PORTS_OF_A_ROUTER = 3;
    private static final int PORTS_OF_A_NODE = 4;

    Layout {
        Limits.within("--nodes", nodes, 1, MAX_PROCESSES_OF_A_ROLE);
        Limits.within("--routers", routers, 1, MAX_PROCESSES_OF_A_ROLE);
        Limits.within("--shards", shards, 1, Limits.MAX_SHARDS);
        Limits.within("--replicas", replicas, 1, Limits.MAX_REPLICAS);
        Limits.within(
                "--port",
                port,
                1,
                Limits.MAX_PORT + 1 - PORTS_OF_A_ROUTER * routers - PORTS_OF_A_NODE * (nodes + added));
        Limits.within("The number of nodes", nodes + added - removed.size(), 1, MAX_PROCESSES_OF_A_ROLE);
        if (!zones.stream().allMatch(zone -> zone.matches("[\\w.-]+"))) {
            throw new BadOption("--zones takes names of letters, digits, '.', '_' and '-', not " + zones);
        }
        if (replicas > nodes) {
            throw new BadOption("--replicas " + replicas + " needs at least as many nodes, and --nodes is " + nodes);
        }
    }

    static Layout read(Path file) throws IOException {
        Properties saved = new Properties();
        try (Reader reader = Files.newBufferedReader(file)) {
            saved.load(reader);
            if (number(saved, "format") > FORMAT) {
                throw new IOException(file + " was written by a newer Ostraca: upgrade this one");
            }
            return new Layout(
                    number(saved, "port"),
                    number(saved, "nodes"),
                    number(saved, "shards"),
                    number(saved, "replicas"),
                    number(saved, "routers"),
                    saved.containsKey("added") ? number(saved, "added") : 0,
                    list(saved, "removed").stream().map(Integer::valueOf).toList(),
                    list(saved, "zones"),
                    Boolean.parseBoolean(saved.getProperty("pinned", "true")));
        } catch (IllegalArgumentException e) {
            throw new IOException(file + " is damaged: " + e.getMessage(), e);
        }
    }

    private static int number(Properties saved, String name) {
        String value = saved.getProperty(name, "").strip();
        if (!value.matches("\\d+")) {
            throw new IllegalArgumentException("it has no number for '" + name + "'");
        }
        return Integer.parseInt(value);
    }

    private static List<String> list(Properties saved, String name) {
        return Stream.of(saved.getProperty(name, "").split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    Layout withNodeAdded() {
        return new Layout(port, nodes, shards, replicas, routers, added + 1, removed, zones, pinned);
    }

    Layout without(LocalProcess node) {
        int number = (node.ports().get(0) - nodePort(0)) / PORTS_OF_A_NODE + 1;
        return new Layout(
                port,
                nodes,
                shards,
                replicas,
                routers,
                added,
                Stream.concat(removed.stream(), Stream.of(number)).toList(),
                zones,
                pinned);
    }

    void write(Path file) throws IOException {
        AtomicFiles.write(
                file,
                "format=%s\nport=%s\nnodes=%s\nshards=%s\nreplicas=%s\nrouters=%s\nadded=%s\nremoved=%s\nzones=%s\npinned=%s\n"
                        .formatted(
                                FORMAT,
                                port,
                                nodes,
                                shards,
                                replicas,
                                routers,
                                added,
                                removed.stream().map(String::valueOf).collect(joining(",")),
                                String.join(",", zones),
                                pinned));
    }

    String asOptions() {
        return "--port %s --nodes %s --shards %s --replicas %s --routers %s"
                        .formatted(port, nodes, shards, replicas, routers)
                + (zones.isEmpty() ? "" : " --zones " + String.join(",", zones));
    }

    String uri(boolean tls) {
        return "mongodb://" + addresses(IntStream.range(port, port + routers)) + (tls ? "/?tls=true" : "");
    }

    /** Of the first router. */
    String dashboard(boolean tls) {
        return (tls ? "https://" : "http://") + HOST + ":" + (port + routers);
    }

    /** The nodes, then the routers. */
    List<LocalProcess> processes(Path folder) {
        int[] present = IntStream.range(0, nodes + added)
                .filter(i -> !removed.contains(i + 1))
                .toArray();
        String join = "--join=" + addresses(IntStream.of(present).map(this::nodePort));
        List<LocalProcess> processes = new ArrayList<>();
        for (int i : present) {
            String name = "node-" + (i + 1);
            processes.add(new LocalProcess(
                    folder,
                    name,
                    "shard-node",
                    IntStream.range(nodePort(i), nodePort(i + 1)).boxed().toList(),
                    Stream.concat(
                                    Stream.of(
                                            join,
                                            zone(i),
                                            "--data=" + folder.resolve(name),
                                            "--http-port=" + (nodePort(i + 1) - 1),
                                            "--shards=" + shards),
                                    pinned ? Stream.of("--replicas=" + replicas) : Stream.of())
                            .toList()));
        }
        for (int i = 0; i < routers; i++) {
            int httpPort = port + routers + i;
            int clusterPort = httpPort + routers;
            processes.add(new LocalProcess(
                    folder,
                    "router-" + (i + 1),
                    "router",
                    List.of(port + i, httpPort, clusterPort),
                    List.of(join, zone(i), "--http-port=" + httpPort, "--cluster-port=" + clusterPort)));
        }
        return processes;
    }

    private String zone(int index) {
        return "--zone=" + (zones.isEmpty() ? "" : zones.get(index % zones.size()));
    }

    private int nodePort(int index) {
        return port + PORTS_OF_A_ROUTER * routers + PORTS_OF_A_NODE * index;
    }

    private static String addresses(IntStream ports) {
        return ports.mapToObj(each -> HOST + ":" + each).collect(joining(","));
    }
}
