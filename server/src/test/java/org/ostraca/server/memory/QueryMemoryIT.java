package org.ostraca.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;

/** Ordinary queries whose working memory, taken together, is far more than the heap. */
class QueryMemoryIT {
    @TempDir
    private Path folder;

    @Test
    @Tag("long")
    void concurrentCountsOfAMultikeyIndexAllFinish() {
        try (SmallServer server = SmallServer.single(folder, 256)) {
            MongoCollection<Document> tagged = server.unsharded("tagged");
            tagged.createIndex(doc("{tags: 1}"));
            SmallServer.fill(tagged, 200_000, id -> new Document("tags", List.of(1, 2)));
            List<CompletableFuture<Void>> counts = Stream.generate(
                            () -> Background.start(() -> assertThat(tagged.countDocuments(doc("{tags: {$gte: 1}}")))
                                    .isEqualTo(200_000)))
                    .limit(8)
                    .toList();
            counts.forEach(CompletableFuture::join);
            server.awaitNothingReserved();
        }
    }

    @Test
    void idleCursorsOnALargeJoinAreCountedAndReadOn() {
        try (SmallServer server = SmallServer.single(folder, 512)) {
            MongoCollection<Document> rows = server.sharded("rows");
            SmallServer.fill(rows, 100, id -> new Document("key", id));
            MongoCollection<Document> parts = server.sharded("parts");
            parts.createIndex(doc("{key: 1}"));
            SmallServer.fill(parts, 1_000, id -> new Document("key", id / 10).append("text", "x".repeat(100_000)));
            List<Document> join =
                    docs("[{$lookup: {from: 'parts', localField: 'key', foreignField: 'key', as: 'parts'}}]");
            List<MongoCursor<Document>> cursors = Stream.generate(
                            () -> rows.aggregate(join).batchSize(2).cursor())
                    .limit(31)
                    .toList();
            assertThat(server.memory().get(0).getEmbedded(List.of("operations", "idleBytes"), Long.class))
                    .isBetween(31_000_000L, 192L << 20);
            for (MongoCursor<Document> cursor : cursors) {
                for (int row = 0; row < 3; row++) {
                    assertThat(cursor.next().getList("parts", Document.class)).hasSize(10);
                }
            }
            assertThat(all(() -> cursors.get(0))).hasSize(97);
            cursors.forEach(MongoCursor::close);
            server.awaitNothingReserved();
        }
    }
}
