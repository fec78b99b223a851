package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.UpdateManyModel;
import com.mongodb.client.model.UpdateOneModel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Indexes agree with their documents at every snapshot, however their entries came to be written. */
class IndexUpkeepTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 2);

    private static final Document KEY = doc("{n: 1}");

    private static MongoCollection<Document> filled(int count) {
        MongoCollection<Document> collection = CLUSTER.sharded("_id");
        collection.insertMany(
                IntStream.range(0, count)
                        .mapToObj(id -> new Document("_id", id).append("n", id % 7))
                        .toList(),
                new InsertManyOptions().ordered(false));
        return collection;
    }

    private static List<Document> read(MongoCollection<Document> collection, ClientSession session, Document hint) {
        return all(collection.find(session).projection(KEY).hint(hint).sort(doc("{n: 1, _id: 1}")));
    }

    @Test
    void anOldSnapshotKeepsTheEntriesOfUpdatedAndDeletedDocuments() {
        MongoCollection<Document> collection = filled(300);
        collection.createIndex(KEY);
        Random random = new Random(5);
        Map<ClientSession, List<Document>> snapshots = new LinkedHashMap<>();
        for (int round = 0; round < 10; round++) {
            ClientSession session = CLUSTER.client()
                    .startSession(ClientSessionOptions.builder().snapshot(true).build());
            snapshots.put(session, read(collection, session, doc("{$natural: 1}")));
            collection.insertOne(doc("{_id: %d, n: %d}", 300 + round, random.nextInt(7)));
            collection.updateMany(doc("{n: %d}", random.nextInt(7)), doc("{$set: {other: %d}}", round));
            collection.updateMany(doc("{n: %d}", random.nextInt(7)), doc("{$set: {n: %d}}", random.nextInt(7)));
            collection.deleteMany(doc("{_id: {$mod: [20, %d]}}", round));
        }
        snapshots.forEach((session, expected) -> {
            assertThat(read(collection, session, KEY)).isEqualTo(expected);
            session.close();
        });
    }

    @Test
    void aBuildMissesNoWriteThatIsMadeWhileItReads() {
        MongoCollection<Document> collection = filled(10_000);
        Random random = new Random(6);
        CompletableFuture<Void> build = Background.start(() -> collection.createIndex(KEY));
        do {
            int id = random.nextInt(10_000);
            collection.bulkWrite(List.of(
                    new UpdateManyModel<>(doc("{_id: {$gte: %d, $lt: %d}}", id, id + 20), doc("{$inc: {n: 1}}")),
                    new UpdateOneModel<>(doc("{_id: %d}", id / 2), doc("{$set: {other: 1}}")),
                    new DeleteOneModel<>(doc("{_id: %d}", id / 3))));
        } while (!build.isDone());
        build.join();
        try (ClientSession session = CLUSTER.client().startSession()) {
            assertThat(read(collection, session, KEY)).isEqualTo(read(collection, session, doc("{$natural: 1}")));
        }
    }

    @Test
    void aListOfIdsFindsThoseThatExistInTheOrderOfItsSort() {
        MongoCollection<Document> collection = filled(40);
        Document listed =
                doc("{_id: {$in: [39, 3.0, 'x', {$numberLong: '17'}, 40, null, 8, 21, -1, 30]}, n: {$ne: 0}}");
        assertThat(all(collection
                        .find(listed)
                        .sort(doc("{_id: -1}"))
                        .skip(1)
                        .limit(3)
                        .map(found -> found.get("_id"))))
                .containsExactly(30, 17, 8);
        assertThat(all(collection.find(listed).map(found -> found.get("_id"))))
                .containsExactlyInAnyOrder(3, 8, 17, 30, 39);
    }
}
