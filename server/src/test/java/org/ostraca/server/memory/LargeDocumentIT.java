package org.ostraca.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;

/** Small requests, many at once, on documents that each take a good part of a 256 MB heap. */
@Tag("long")
class LargeDocumentIT {
    private static final int DOCUMENTS = 8;

    @TempDir
    private Path folder;

    /** Returns how many were answered. The others were refused for lack of memory. */
    private static int allAtOnce(int clients, IntConsumer request) {
        AtomicInteger answered = new AtomicInteger();
        IntStream.range(0, clients)
                .mapToObj(client -> Background.start(() -> {
                    try {
                        request.accept(client % DOCUMENTS);
                        answered.incrementAndGet();
                    } catch (MongoException e) {
                        assertThat(e.getCode()).as(e.getMessage()).isEqualTo(146);
                    }
                }))
                .toList()
                .forEach(CompletableFuture::join);
        return answered.get();
    }

    private static MongoCollection<Document> holding(SmallServer server, Object value) {
        MongoCollection<Document> large = server.sharded("large");
        IntStream.range(0, DOCUMENTS).forEach(id -> large.insertOne(new Document("_id", id).append("value", value)));
        return large;
    }

    @Test
    void readsOfLongArraysAreAnsweredOrRefused() {
        try (SmallServer server = SmallServer.single(folder, 256)) {
            MongoCollection<Document> large = holding(server, Collections.nCopies(100_000, doc("{x: 1}")));
            List<Document> count = docs("[{$limit: 2}, {$unwind: '$value'}, {$count: 'n'}]");
            IntConsumer unwind = id ->
                    assertThat(large.aggregate(count).first().getInteger("n")).isEqualTo(200_000);
            allAtOnce(40, unwind);
            allAtOnce(40, id -> assertThat(
                            large.find(doc("{_id: %d, 'value.x': 2}", id)).first())
                    .isNull());
            unwind.accept(0);
            server.awaitNothingReserved();
        }
    }

    @Test
    void updatesOfLongArraysTakeTurns() {
        try (SmallServer server = SmallServer.single(folder, 256)) {
            MongoCollection<Document> large = holding(server, Collections.nCopies(400_000, doc("{x: 1}")));
            assertThat(allAtOnce(2 * DOCUMENTS, id -> large.updateOne(doc("{_id: %d}", id), doc("{$inc: {n: 1}}"))))
                    .isEqualTo(2 * DOCUMENTS);
            assertFails(146, "memory", () -> large.updateOne(doc("{_id: 0}"), doc("{$inc: {n: 1, 'value.$[].x': 1}}")));
            assertThat(large.countDocuments(doc("{n: 2}"))).isEqualTo(DOCUMENTS);
            server.awaitNothingReserved();
        }
    }

    @Test
    void scansOfLargeDocumentsWaitForRoom() {
        try (SmallServer server = SmallServer.single(folder, 256)) {
            MongoCollection<Document> large = holding(server, "x".repeat(12 << 20));
            assertThat(allAtOnce(16, id -> assertThat(large.countDocuments(doc("{n: 1}")))
                            .isZero()))
                    .isPositive();
            assertFails(146, "memory", () -> large.findOneAndUpdate(doc("{_id: 0}"), doc("{$inc: {n: 1}}")));
            assertThat(allAtOnce(16, id -> large.deleteMany(doc("{}")))).isPositive();
            assertThat(large.countDocuments()).isZero();
            server.awaitNothingReserved();
        }
    }
}
