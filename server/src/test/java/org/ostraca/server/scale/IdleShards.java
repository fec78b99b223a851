package org.ostraca.server.scale;

import com.mongodb.client.MongoClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.ostraca.server.harness.Shards;

/** What a process costs while its shards are empty and nobody asks anything. */
final class IdleShards {
    /** Threads of pools end after a minute without work, and the heap shrinks after one or two. */
    private static final long SETTLE_MILLIS = 130_000;

    private static final long WATCH_MILLIS = 20_000;

    private IdleShards() {}

    /** The clusters wait side by side, since they use next to nothing. */
    static void measure(Path folder, int nodes, List<Integer> shardCounts) throws IOException, InterruptedException {
        List<Deployment> clusters = new ArrayList<>();
        try {
            for (int shards : shardCounts) {
                Deployment cluster = new Deployment(folder, nodes, shards);
                clusters.add(cluster);
                cluster.start();
                try (MongoClient client = cluster.connect()) {
                    Load.check(new Shards(client).names().size() == shards, "the number of shards");
                }
            }
            Thread.sleep(SETTLE_MILLIS);
            List<Usage> before =
                    clusters.stream().map(cluster -> Usage.of(cluster.nodes())).toList();
            Thread.sleep(WATCH_MILLIS);
            Table.head("Shards", "Threads", "Resident MB", "% of a core");
            for (int i = 0; i < clusters.size(); i++) {
                Usage now = Usage.of(clusters.get(i).nodes());
                int processes = clusters.get(i).nodes().size();
                Table.row(
                        shardCounts.get(i),
                        now.threads() / processes,
                        now.residentMegabytes() / processes,
                        100.0 * now.workSince(before.get(i)) / WATCH_MILLIS / processes);
            }
        } finally {
            clusters.forEach(Deployment::close);
        }
    }
}
