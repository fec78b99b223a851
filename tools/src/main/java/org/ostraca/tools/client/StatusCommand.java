package org.ostraca.tools.client;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.bson.Document;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        description =
                "Shows a running cluster's nodes and shards. The exit status is 0 if all is well, 3 if not, and 1 if the cluster does not answer.")
public final class StatusCommand implements Callable<Integer> {
    private static final int DEGRADED = 3;

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Override
    public Integer call() {
        try (MongoClient client = new Endpoint(connection.uri()).connect(settings -> settings)) {
            return show(client.getDatabase("admin")
                    .runCommand(new Document("listNodes", 1))
                    .getList("nodes", Document.class));
        } catch (MongoCommandException e) {
            System.err.println("The cluster refused, with error " + e.getCode() + ": " + e.getErrorMessage());
        } catch (MongoException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
        }
        return ExitCode.SOFTWARE;
    }

    private static int show(List<Document> nodes) {
        List<String> faults = new ArrayList<>();
        Map<String, List<Document>> groups =
                new TreeMap<>(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
        String row = "%-"
                + Math.max(
                        nodes.stream()
                                .mapToInt(node -> node.getString("name").length())
                                .max()
                                .orElse(0),
                        10) + "s  %-10s  %s%n";
        System.out.printf(row, "NODE", "STATE", "ADDRESS");
        for (Document node : nodes) {
            String name = node.getString("name");
            String zone = node.get("zone", "");
            System.out.printf(
                    row,
                    name,
                    node.getString("state"),
                    node.get("host", "")
                            + (zone.isEmpty() ? "" : " in " + zone)
                            + (node.getBoolean("draining", false) ? ", draining" : ""));
            if (!node.getString("state").equals("up")) {
                faults.add(name + " is " + node.getString("state"));
            }
            if (node.getBoolean("diskFull", false)) {
                faults.add("the disk of " + name + " is full");
            }
            node.getList("replicas", String.class)
                    .forEach(group -> groups.computeIfAbsent(group, first -> new ArrayList<>())
                            .add(node));
        }
        System.out.println();
        System.out.printf(row, "GROUP", "REPLICAS", "LEADER");
        groups.forEach((group, holders) -> {
            Optional<String> leader = holders.stream()
                    .filter(node -> node.getList("leads", String.class).contains(group))
                    .map(node -> node.getString("name"))
                    .findFirst();
            System.out.printf(
                    row,
                    group,
                    holders.stream()
                                    .filter(node -> !node.getString("state").equals("down"))
                                    .count() + " of " + holders.size() + " up",
                    leader.orElse("none"));
            if (leader.isEmpty()) {
                faults.add(group + " has no leader");
            }
        });
        System.out.println();
        System.out.println(faults.isEmpty() ? "Healthy" : "Degraded: " + String.join(", ", faults));
        return faults.isEmpty() ? ExitCode.OK : DEGRADED;
    }
}
