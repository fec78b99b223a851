package org.ostraca.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.link.HostAndPort;
import org.ostraca.server.process.BadOption;
import org.ostraca.server.process.ClusterProcess;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.RunningNodes;
import org.ostraca.server.secret.ClusterKey;
import org.ostraca.shard.Survivor;
import org.ostraca.storage.engine.EngineException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(
        name = "recover",
        sortOptions = false,
        description =
                "Makes a stopped node's replicas the only members of the groups that have lost their majority for good. It first says what may be lost, and asks. Leave all other nodes running that are left.")
final class RecoverCommand implements Callable<Integer> {
    @Option(names = "--data", paramLabel = "DIR", description = "The data folder. Default: ./data")
    private Path data = Path.of("data");

    @Option(
            names = "--join",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            paramLabel = "HOST:PORT",
            description = "Nodes to ask, beside those whose addresses the folder has.")
    private List<HostAndPort> join = new ArrayList<>();

    @Option(names = "--cluster-key-file", paramLabel = "FILE", description = "The cluster's key, if it has one.")
    private @Nullable Path clusterKeyFile;

    @Option(
            names = "--groups",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            paramLabel = "NAME",
            description =
                    "Recover these, such as shard-2 or config, unless they have a leader. Default: all that lack a majority")
    private List<String> groups = new ArrayList<>();

    @Option(names = "--yes", description = "Do not ask.")
    private boolean yes;

    @Override
    public Integer call() {
        try (Survivor survivor = Survivor.open(data.toAbsolutePath().normalize());
                Parts parts = new Parts()) {
            List<String> lost = findLost(survivor, parts);
            if (lost.isEmpty()) {
                System.out.println("Nothing was recovered, or changed.");
                return groups.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
            }
            warn(lost);
            if (!yes && !isConfirmed()) {
                System.out.println("Nothing was changed.");
                return ExitCode.SOFTWARE;
            }
            survivor.recover(lost, System.currentTimeMillis());
            System.out.println(
                    "Recovered " + String.join(", ", lost)
                            + ". Start this node before any of the old members. {recoveryStatus: 1} then lists what the cluster finds.");
            return ExitCode.OK;
        } catch (IOException | UncheckedIOException | EngineException | IllegalStateException | BadOption e) {
            System.err.println("Ostraca cannot recover: " + ServingCommand.cause(e));
            return ExitCode.SOFTWARE;
        }
    }

    /** Prints its verdict on each group. */
    private List<String> findLost(Survivor survivor, Parts parts) throws IOException {
        List<Survivor.Remnant> remnants = survivor.remnants();
        List<String> held = remnants.stream().map(Survivor.Remnant::group).toList();
        if (!held.containsAll(groups)) {
            throw new IOException("--groups names " + groups + ", and the folder's replicas with peers are " + held);
        }
        RunningNodes running = new RunningNodes(
                survivor.cluster(),
                linkAddresses(survivor, remnants),
                clusterKeyFile == null ? null : ClusterKey.read(clusterKeyFile),
                parts);
        if (groups.isEmpty() && !running.mute().isEmpty()) {
            throw new IOException(
                    "Something listens at " + running.mute()
                            + " and does not answer, so nodes may be running there. Give the cluster's --cluster-key-file, stop them, or name the --groups that are lost");
        }
        System.out.println("Asked " + running.asked() + ". Nodes that are running: " + running.names());
        List<String> lost = new ArrayList<>();
        for (Survivor.Remnant remnant : remnants) {
            if (groups.isEmpty() || groups.contains(remnant.group())) {
                String objection = objection(remnant, running.holders(remnant.group()), survivor.nodeId());
                System.out.println(remnant.group()
                        + (objection == null ? describeLoss(remnant) : " is left alone: " + objection + "."));
                if (objection == null) {
                    lost.add(remnant.group());
                }
            }
        }
        return lost;
    }

    private List<String> linkAddresses(Survivor survivor, List<Survivor.Remnant> remnants) {
        // A folder that began under up has a peer without a port.
        Stream<HostAndPort> recorded = remnants.stream()
                .flatMap(remnant -> remnant.voters().all().stream())
                .filter(peer ->
                        !peer.id().equals(survivor.nodeId()) && peer.address().matches(".+:[1-9]\\d*"))
                .map(peer -> HostAndPort.parse(peer.address()).plus(-ClusterProcess.RAFT_PORT_OFFSET));
        return Stream.concat(join.stream(), recorded)
                .map(node -> node.plus(ClusterProcess.LINK_PORT_OFFSET).toString())
                .toList();
    }

    private @Nullable String objection(Survivor.Remnant remnant, List<RunningNodes.Holder> holders, String self) {
        if (remnant.obstacle() != null) {
            return "this replica is of no use, since " + remnant.obstacle();
        }
        for (RunningNodes.Holder holder : holders) {
            if (holder.hosting().leading() || holder.hosting().generation() > remnant.generation()) {
                return "it goes on at " + holder.node().name();
            }
        }
        if (!groups.isEmpty()) {
            return null;
        }
        List<String> present = Stream.concat(
                        Stream.of(self),
                        holders.stream()
                                .filter(holder -> holder.hosting().generation() == remnant.generation())
                                .map(holder -> holder.node().id()))
                .toList();
        // A recovery that was cut short may have left it the only member.
        if (remnant.voters().all().size() > 1 && remnant.voters().haveMajority(peer -> present.contains(peer.id()))) {
            return "it has a majority once this node runs";
        }
        return holders.stream()
                .filter(holder -> holder.applied() > remnant.lastIndex())
                .max(Comparator.comparingLong(RunningNodes.Holder::applied))
                .map(holder -> holder.node().name() + " has more of it, so recover it there")
                .orElse(null);
    }

    private static String describeLoss(Survivor.Remnant remnant) {
        return " has lost the majority of its " + remnant.voters().all().size()
                + " replicas. This one has its log up to entry " + remnant.lastIndex()
                + (remnant.until() == null ? "" : ", of about " + remnant.until()) + ".";
    }

    private static void warn(List<String> lost) {
        List<String> lines = new ArrayList<>(
                List.of("", "What the others logged after that is lost, though it may have been acknowledged:"));
        if (lost.stream().anyMatch(group -> !group.equals(ReplicaGroup.CATALOG))) {
            lines.add("  - writes to those shards, and their parts of transactions across shards");
        }
        if (lost.contains(ReplicaGroup.CATALOG)) {
            lines.add(
                    "  - changes of users, roles, views, zones and parameters. Collections and indexes are found again on the shards");
        }
        lines.add(
                "The other replicas of these groups will be deleted if they return. If their nodes are only stopped or cut off,");
        lines.add("bring those back instead. Keep a copy of this folder first.");
        lines.forEach(System.out::println);
    }

    private static boolean isConfirmed() throws IOException {
        System.out.print("Type yes to recover: ");
        System.out.flush();
        String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
        return answer != null && answer.strip().equalsIgnoreCase("yes");
    }
}
