package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.MongoDatabase;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.demo.DemoCommand;
import picocli.CommandLine;

/** {@code ostraca demo}, at its smallest size. */
class DemoTest {
    private final StringWriter output = new StringWriter();

    private int demo(String... arguments) {
        PrintWriter writer = new PrintWriter(output);
        return new CommandLine(new DemoCommand()).setOut(writer).setErr(writer).execute(arguments);
    }

    @Test
    void itFindsTheHotKeyAndReshardsBesideAUsersOwnData() {
        try (LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 3)) {
            MongoDatabase database = cluster.client().getDatabase("ostraca_demo");
            database.getCollection("food").insertOne(doc("{_id: 'mine'}"));

            assertThat(demo("--uri", cluster.uri(), "--documents", "1000"))
                    .as(output::toString)
                    .isZero();

            String[] parts = output.toString().split("4\\. Resharding");
            assertThat(parts[0])
                    .contains("{\"foodGroup\": \"Snacks\"} is hot", "foodGroup: 8 values", "_id: 1,000 values");
            assertThat(parts[1]).contains("in 1,000 foods").doesNotContain("is hot", "of the data");
            assertThat(database.getCollection("food").find()).containsExactly(doc("{_id: 'mine'}"));
            assertThat(shardsAsked(database.getCollection("food_2"), doc("{_id: 1}")))
                    .hasSize(1);
        }
    }

    @Test
    void itSaysWhatIsWrong() {
        int closed = ServerProcess.freePorts();
        assertThat(demo("--uri", "localhost")).isEqualTo(2);
        assertThat(demo("--documents", "0")).isEqualTo(2);
        assertThat(demo("--uri", "mongodb://ann:secret@127.0.0.1:" + closed + "/?serverSelectionTimeoutMS=50"))
                .isOne();
        assertThat(output.toString())
                .contains("mongodb://", "--documents must be from 1000", "Nothing answers at 127.0.0.1:" + closed)
                .doesNotContain("secret", "\tat ");
    }
}
