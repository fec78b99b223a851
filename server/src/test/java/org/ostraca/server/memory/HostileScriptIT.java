package org.ostraca.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;

/** Hostile scripts end with an error in a heap of 256 MB, while other clients go on. */
@Tag("long")
class HostileScriptIT {
    private static final List<String> BODIES = List.of(
            "for (;;);",
            "/^(a+)+$/.test('a'.repeat(60) + 'b')",
            "for (const all = []; ; ) all.push(new Uint8Array(1 << 20).fill(1))",
            "for (let s = 'a'; ; ) s = (s + s).toUpperCase()",
            "const s = 'a'.repeat(1 << 20); throw Array(1000).fill(s)",
            "(function f() { f() })()");

    @Test
    void theyFailAndNothingStaysReserved(@TempDir Path folder) {
        try (SmallServer server = SmallServer.single(folder, 256)) {
            MongoCollection<Document> data = server.unsharded("c");
            data.insertOne(doc("{_id: 1, n: 0}"));
            MongoDatabase db = server.client().getDatabase("memory");
            try (Background others =
                    new Background(1, client -> data.updateOne(doc("{_id: 1}"), doc("{$inc: {n: 1}}")))) {
                List<CompletableFuture<Void>> scripts = new ArrayList<>();
                for (String body : BODIES) {
                    String name = "p" + scripts.size();
                    db.runCommand(new Document("createProcedure", name).append("body", "function () {" + body + "}"));
                    for (Document command : List.of(
                            doc("{callProcedure: '%s', collection: 'c'}", name),
                            new Document("find", "c")
                                    .append("filter", new Document("$where", "function () {" + body + "}")))) {
                        scripts.add(Background.start(() -> assertThatThrownBy(() -> db.runCommand(command))
                                .isInstanceOfSatisfying(MongoException.class, error -> assertThat(error.getCode())
                                        .as(error.getMessage())
                                        .isIn(139, 146))));
                    }
                }
                others.awaitMore(20);
                scripts.forEach(CompletableFuture::join);
                assertThat(others.finish())
                        .isEqualTo(data.find().first().getInteger("n").longValue());
            }
            server.awaitNothingReserved();
        }
    }
}
