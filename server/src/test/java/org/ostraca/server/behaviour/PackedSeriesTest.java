package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** A time series on RocksDB, whose measurements are packed under the queries and writes. */
@Tag("long")
class PackedSeriesTest {
    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2);

    private final MongoDatabase database = cluster.newDatabase();
    private final MongoCollection<Document> series = database.getCollection("series");
    private final MongoCollection<Document> plain = database.getCollection("plain");

    private void onBoth(Consumer<MongoCollection<Document>> write) {
        write.accept(series);
        write.accept(plain);
    }

    private void insert(int from, int to) {
        onBoth(each -> each.insertMany(IntStream.range(from, to)
                .mapToObj(
                        i -> doc("{_id: %d, m: {id: %d}, at: {$date: %d}, v: %d.25}", i, i % 8, i * 7 % 6_007, i % 50))
                .toList()));
    }

    private void pack() {
        database.runCommand(doc("{compact: 'series'}"));
    }

    private void assertAlike() {
        for (String pipeline : List.of(
                "{$sort: {_id: 1}}",
                "{$match: {'m.id': 3, at: {$gt: {$date: 700}, $lte: {$date: 4100}}}}, {$sort: {at: -1}}",
                "{$match: {v: 7.25}}, {$sort: {_id: 1}}",
                "{$group: {_id: '$m', last: {$top: {sortBy: {at: -1}, output: '$$ROOT'}}}}, {$sort: {_id: 1}}",
                "{$group: {_id: {$dateTrunc: {date: '$at', unit: 'second'}}, sum: {$sum: '$v'}}}, {$sort: {_id: 1}}")) {
            assertThat(all(series.aggregate(docs("[" + pipeline + "]"))))
                    .as(pipeline)
                    .isEqualTo(all(plain.aggregate(docs("[" + pipeline + "]"))));
        }
    }

    @Test
    void packedMeasurementsTakeWritesRestartsAndCopies() {
        database.runCommand(doc("{create: 'series', timeseries: {timeField: 'at', metaField: 'm'}}"));
        insert(0, 4_000);
        pack();
        series.createIndex(doc("{v: 1}"));
        assertAlike();

        List<Document> before = all(series.find());
        try (MongoCursor<Document> open = series.find().batchSize(10).cursor()) {
            insert(4_000, 6_000);
            onBoth(each -> each.deleteMany(doc("{at: {$gte: {$date: 1000}, $lt: {$date: 3000}}, v: {$lt: 30}}")));
            onBoth(each -> each.updateMany(doc("{'m.id': 5}"), doc("{$set: {'m.room': 1}}")));
            pack();
            assertThat(open).toIterable().isEqualTo(before);
        }
        assertAlike();

        cluster.skipSeconds(90);
        cluster.restartNode();
        assertAlike();
        pack();
        cluster.client()
                .getDatabase("admin")
                .runCommand(doc("{shardCollection: '%s', key: {'m.id': 'hashed'}}", series.getNamespace()));
        pack();
        assertAlike();
        assertThat(database.runCommand(doc("{validate: 'series'}"))).containsEntry("valid", true);
    }
}
