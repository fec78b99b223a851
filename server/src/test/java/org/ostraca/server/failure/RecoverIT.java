package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.Main;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.Json;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Sharding;
import org.ostraca.server.harness.Shards;

/** The command {@code recover}, on a cluster of processes whose lost majority then comes back after all. */
@Timeout(400)
@Tag("long")
class RecoverIT {
    @TempDir
    Path folder;

    private Checkout.Result recover(Path data, String answer) {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "echo " + answer + " | \"$@\"", "sh"));
        command.addAll(ServerProcess.java(Main.class));
        command.addAll(List.of("recover", "--data=" + data));
        return Checkout.run(folder, Map.of(), command.toArray(String[]::new));
    }

    @Test
    void itAsksFirstAndTheOldMembersAreVoid() {
        try (ProcessCluster cluster = new ProcessCluster(folder, "rocksdb", 1).startAll();
                MongoClient client = MongoClients.create(cluster.uri(0))) {
            Shards shards = new Shards(client);
            MongoCollection<Document> c = client.getDatabase("d").getCollection("c");
            Sharding.setKey(client, "shardCollection", c, "{_id: 'hashed'}");
            c.withWriteConcern(WriteConcern.W3).insertMany(numbered(0, 20));
            assertThat(recover(cluster.data(0), "yes").output()).contains("locked");
            cluster.node(0).stop();
            assertThat(recover(cluster.data(0), "yes").output())
                    .contains("config is left alone", "shard-2 is left alone", "Nothing was recovered");
            c.insertMany(numbered(20, 40));
            cluster.node(1).close();
            assertThat(recover(cluster.data(0), "yes").output()).contains("it has a majority once this node runs");
            cluster.node(2).close();

            Checkout.Result declined = recover(cluster.data(0), "no");
            assertThat(declined.status()).isEqualTo(1);
            assertThat(declined.output())
                    .contains("shard-1 has lost the majority of its 3 replicas", "Nothing was changed");
            assertThat(recover(cluster.data(0), "yes").output()).contains("Recovered config, shard-1, shard-2");
            cluster.node(0).start().awaitReady();
            Shards.await(
                    () -> shards.admin("{recoveryStatus: 1}").getString("state").equals("done"));
            c.insertMany(numbered(40, 60));

            Stream.of(cluster.node(1).start(), cluster.node(2).start()).forEach(ServerProcess::awaitReady);
            Shards.await(() -> shards.admin("{listNodes: 1}").getList("nodes", Document.class).stream()
                            .filter(node ->
                                    node.getList("replicas", String.class).size() == 3)
                            .count()
                    == 3);
            assertThat(cluster.node(1).output()).contains("was recovered without this node");
            cluster.node(0).close();
            c.insertMany(numbered(60, 80));
            assertThat(c.find().sort(Json.doc("{_id: 1}")))
                    .containsExactlyElementsOf(Stream.concat(numbered(0, 20).stream(), numbered(40, 80).stream())
                            .toList());
        }
    }

    private static List<Document> numbered(int from, int to) {
        return IntStream.range(from, to).mapToObj(i -> new Document("_id", i)).toList();
    }
}
