package org.ostraca.server.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three shard nodes with three replicas of two shards, and some routers, each in a process of its own. */
public final class ProcessCluster implements AutoCloseable {
    public static final int NODES = 3;

    private final Path folder;
    private final List<ServerProcess> nodes = new ArrayList<>();
    private final List<ServerProcess> routers = new ArrayList<>();
    private final List<String> uris = new ArrayList<>();

    private final List<Integer> memberPorts = new ArrayList<>();

    public ProcessCluster(Path folder, String engine, int routerCount) {
        this(folder, engine, routerCount, process -> "127.0.0.1", process -> "127.0.0.1");
    }

    /** With one router, and nodes at the given ports. */
    public ProcessCluster(Path folder, String engine, List<Integer> nodePorts) {
        this(
                folder,
                engine,
                Stream.concat(nodePorts.stream(), freePorts(1)),
                process -> "127.0.0.1",
                process -> "127.0.0.1");
    }

    /** The functions give each process's hosts, by its place in {@link #all}. */
    public ProcessCluster(
            Path folder, String engine, int routerCount, IntFunction<String> bound, IntFunction<String> advertised) {
        this(folder, engine, freePorts(NODES + routerCount), bound, advertised);
    }

    private ProcessCluster(
            Path folder,
            String engine,
            Stream<Integer> ports,
            IntFunction<String> bound,
            IntFunction<String> advertised) {
        this.folder = folder;
        ports.forEach(memberPorts::add);
        String join = IntStream.range(0, NODES)
                .mapToObj(i -> advertised.apply(i) + ":" + memberPort(i))
                .collect(Collectors.joining(",", "--join=", ""));
        for (int i = 0; i < memberPorts.size(); i++) {
            String bind = "--bind=" + bound.apply(i);
            String advertise = "--advertise=" + advertised.apply(i);
            if (i < NODES) {
                nodes.add(new ServerProcess(
                        folder,
                        "node-" + i,
                        "shard-node",
                        "--port=" + memberPort(i),
                        "--data=" + data(i),
                        "--engine=" + engine,
                        "--shards=2",
                        bind,
                        advertise,
                        join));
            } else {
                int port = memberPort(i) + 1;
                routers.add(new ServerProcess(
                        folder,
                        "router-" + routers.size(),
                        "router",
                        "--port=" + port,
                        "--cluster-port=" + memberPort(i),
                        bind,
                        advertise,
                        join));
                uris.add("mongodb://" + bound.apply(i) + ":" + port);
            }
        }
    }

    private static Stream<Integer> freePorts(int processes) {
        return Stream.generate(ServerProcess::freePorts).limit(processes);
    }

    /** The port at which a process takes part in membership. */
    public int memberPort(int process) {
        return memberPorts.get(process);
    }

    public ProcessCluster startAll() {
        all().forEach(ServerProcess::start);
        try {
            all().forEach(ServerProcess::awaitReady);
        } catch (AssertionError e) {
            // One that waits says little: the cause is in the log of another.
            throw new AssertionError(
                    all().stream().map(ServerProcess::output).collect(Collectors.joining("\n----\n")), e);
        }
        return this;
    }

    public void killAll() {
        ServerProcess.killAll(all());
    }

    public ServerProcess node(int index) {
        return nodes.get(index);
    }

    public Path data(int node) {
        return folder.resolve("data-" + node);
    }

    public String uri(int router) {
        return uris.get(router);
    }

    /** The nodes, then the routers. */
    public List<ServerProcess> all() {
        return Stream.concat(nodes.stream(), routers.stream()).toList();
    }

    @Override
    public void close() {
        killAll();
    }
}
