package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Collation;
import com.mongodb.client.model.CollationStrength;
import com.mongodb.client.model.IndexOptions;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Time-series collections, through the driver. */
class TimeSeriesTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private final MongoDatabase database = CLUSTER.newDatabase();
    private final MongoCollection<Document> series = database.getCollection("series");

    private Document run(String command, Object... values) {
        return database.runCommand(doc(command, values));
    }

    private void create() {
        run("{create: 'series', timeseries: {timeField: 'at', metaField: 'm'}}");
    }

    private void shard(String command, String key) {
        CLUSTER.client()
                .getDatabase("admin")
                .runCommand(doc("{%s: '%s', key: %s}", command, series.getNamespace(), key));
    }

    private void fill(int count, int length) {
        series.insertMany(IntStream.range(0, count * length)
                .mapToObj(i -> doc("{m: {id: %d}, at: {$date: %d}, v: %d}", i % count, i / count, i))
                .toList());
    }

    @Test
    void aMeasurementNeedsItsTimeAndNoId() {
        create();
        assertFails(2, "time field 'at'", () -> series.insertOne(doc("{m: 1}")));
        assertFails(2, "time field 'at'", () -> series.insertOne(doc("{at: '2026-01-01'}")));
        run(
                "{insert: 'series', documents: [{at: {$date: 2}, m: {b: 1, a: 2}}, %s, %<s]}",
                "{_id: 1, at: {$date: 1}, m: {a: 2, b: 1}}");
        assertThat(all(series.find(doc("{m: {a: 2, b: 1}}")).map(Document::toJson)))
                .isEqualTo(docs("[%s, %<s, {at: {$date: 2}, m: {a: 2, b: 1}}]"
                                .formatted("{_id: 1, at: {$date: 1}, m: {a: 2, b: 1}}"))
                        .stream()
                        .map(Document::toJson)
                        .toList());
        assertThat(series.deleteOne(doc("{_id: 1}")).getDeletedCount()).isEqualTo(1);
        assertThat(series.countDocuments(doc("{_id: 1}"))).isEqualTo(1);
    }

    @Test
    void aMissingMetaFieldHidesNoNull() {
        create();
        series.insertMany(docs("[{at: {$date: 1}}, {at: {$date: 2}, m: null}, {at: {$date: 3}, m: 1}]"));
        assertThat(run("{distinct: 'series', key: 'm'}").getList("values", Object.class))
                .containsExactlyInAnyOrder(null, 1);
    }

    @Test
    void whatNeedsAnIdIsRefused() {
        create();
        fill(1, 1);
        assertFails(72, "unique", () -> series.createIndex(doc("{v: 1}"), new IndexOptions().unique(true)));
        assertFails(5914001, "meta field", () -> shard("shardCollection", "{v: 'hashed'}"));
        assertFails(72, "updateMany", () -> series.updateOne(doc("{}"), doc("{$set: {m: 1}}")));
        assertFails(72, "meta field alone", () -> series.updateMany(doc("{}"), doc("{$set: {v: 1}}")));
        assertFails(166, "time-series", () -> series.aggregate(docs("[{$merge: 'series'}]"))
                .toCollection());
        assertFails(166, "time-series", () -> run("{createGlobalIndex: 'byV', source: 'series', key: {v: 'hashed'}}"));
        assertFails(
                166,
                "time-series",
                () -> run(
                        "{createTrigger: 't', collection: 'series', when: 'after', on: ['insert'], body: 'function () {}'}"));
        assertFails(
                72,
                "vector",
                () -> run(
                        "{createSearchIndexes: 'series', indexes: [{type: 'vectorSearch', definition: {fields: [{type: 'vector', path: 'm.v', numDimensions: 2, similarity: 'cosine'}]}}]}"));
        run("{createProcedure: 'one', body: 'function () { return 1 }'}");
        assertFails(166, "time-series", () -> run("{callProcedure: 'one', collection: 'series'}"));
    }

    @Test
    void transactionsAndChangeStreamsSeeOrdinaryWrites() {
        create();
        shard("shardCollection", "{'m.id': 'hashed'}");
        try (MongoCursor<Document> events =
                        series.watch().withDocumentClass(Document.class).cursor();
                ClientSession session = CLUSTER.client().startSession()) {
            for (boolean commits : List.of(false, true)) {
                session.startTransaction();
                series.insertOne(session, doc("{_id: 7, at: {$date: 5}, m: {id: 1, room: 1}}"));
                assertThat(series.updateMany(session, doc("{}"), doc("{$inc: {'m.room': 1}}"))
                                .getModifiedCount())
                        .isEqualTo(1);
                assertThat(series.countDocuments(session, doc("{'m.room': 2}"))).isEqualTo(1);
                assertThat(series.countDocuments()).isZero();
                if (commits) {
                    session.commitTransaction();
                } else {
                    session.abortTransaction();
                }
            }
            assertFails(72, "shard-key", () -> series.updateMany(doc("{}"), doc("{$set: {'m.id': 2}}")));
            assertThat(series.findOneAndDelete(doc("{$where: 'this._id == 7'}")))
                    .containsEntry("m", doc("{id: 1, room: 2}"));
            List<Document> seen = Stream.generate(events::next).limit(4).toList();
            assertThat(seen)
                    .extracting(event -> event.get("operationType"))
                    .containsExactly("insert", "delete", "insert", "delete");
            assertThat(seen.get(3))
                    .containsEntry("documentKey", doc("{'m.id': 1, m: {id: 1, room: 2}, at: {$date: 5}, _id: 7}"));
        }
        assertThat(series.estimatedDocumentCount()).isZero();
    }

    @Test
    void twinsAndIndexesOutliveEveryCopy() {
        create();
        series.createIndex(doc("{v: 1}"));
        series.insertMany(IntStream.range(0, 60)
                .mapToObj(i -> doc("{_id: 0, m: {id: %d}, at: {$date: %d}, v: %<d}", i % 10, i % 20))
                .toList());
        List<Document> before = all(series.find());
        shard("shardCollection", "{'m.id': 'hashed'}");
        shard("reshardCollection", "{'m.id': 1, at: 1}");
        assertThat(all(series.find())).containsExactlyInAnyOrderElementsOf(before);
        assertThat(all(series.find(doc("{v: 3}")).hint(doc("{v: 1}")))).hasSize(3);
        assertThat(run("{validate: 'series'}")).containsEntry("valid", true).containsEntry("nrecords", 60);
    }

    @Test
    void oldMeasurementsExpire() {
        run("{create: 'series', timeseries: {timeField: 'at', metaField: 'm'}, expireAfterSeconds: 86400}");
        fill(3, 5);
        series.insertOne(new Document("at", new Date()).append("m", doc("{id: 1}")));
        Shards.await(() -> {
            CLUSTER.skipSeconds(60);
            return series.countDocuments() == 1;
        });
    }

    private long keysRead(String pipeline) {
        Document explained = run(
                "{explain: {aggregate: 'series', pipeline: %s, cursor: {}}, verbosity: 'executionStats'}", pipeline);
        return Pattern.compile("\"total(Keys|Docs)Examined\": (\\d+)")
                .matcher(explained.toJson())
                .results()
                .mapToLong(found -> Long.parseLong(found.group(2)))
                .max()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rangesAndLastPointsReadLittleElse(boolean sharded) {
        create();
        if (sharded) {
            shard("shardCollection", "{'m.id': 'hashed'}");
        }
        fill(10, 200);
        assertThat(keysRead("[{$match: {m: {id: 3}, at: {$gte: {$date: 50}, $lt: {$date: 60}}}}]"))
                .isBetween(10L, 40L);
        assertThat(keysRead("[{$match: {'m.id': 3, at: {$gte: {$date: 50}, $lt: {$date: 60}}}}]"))
                .isBetween(10L, 40L);
        for (String lastPoints : List.of(
                "{$sort: {at: -1}}, {$limit: 1}",
                "{$sort: {'m.id': 1, at: -1}}, {$group: {_id: '$m.id', v: {$first: '$v'}}}",
                "{$sort: {at: 1}}, {$group: {_id: {id: '$m.id'}, v: {$last: '$v'}}}",
                "{$group: {_id: '$m', v: {$bottom: {sortBy: {m: 1, at: 1}, output: '$v'}}, at: {$max: '$at'}}}")) {
            assertThat(keysRead("[" + lastPoints + "]")).as(lastPoints).isBetween(1L, 20L);
        }
    }

    /** The plain collection has no order to use, and its {@code $addFields} hides the {@code $dateTrunc} from the group. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {"|false", "|true", "{m: 'hashed'}|false", "{'m.a': 1}|false", "{m: 1, at: 1}|false"})
    void queriesAnswerAsOnAPlainCollection(@Nullable String key, boolean arrays) {
        create();
        if (key != null) {
            shard("shardCollection", key);
        }
        MongoCollection<Document> plain = database.getCollection("plain");
        Random random = new Random(Objects.hash(key, arrays));
        List<String> metas = new ArrayList<>(
                List.of("1", "1.0", "2", "'x'", "'X'", "null", "{a: 1}", "{a: 1, b: 2}", "{a: 2, b: null}", "{b: 2}"));
        metas.addAll(arrays ? List.of("[1, 2]", "[]", "[{a: 1}, {a: 2}]", "{a: [1, 3]}") : List.of());
        // No two have one time, so every order by time is total.
        List<Document> all = IntStream.range(0, 300)
                .mapToObj(i -> doc(
                        "{_id: %d, at: {$date: %d}, v: %d%s}",
                        i, timeOf(i * 7 % 300), random.nextInt(5), i % 15 == 0 ? "" : ", m: " + pick(random, metas)))
                .toList();
        series.insertMany(all);
        plain.insertMany(all);
        for (int round = 0; round < 60; round++) {
            if (round == 40) {
                series.createIndex(doc("{v: 1, at: 1}"));
            }
            String filter = "{$match: {$and: [%s, %s, %s]}}"
                    .formatted(
                            pick(
                                            random,
                                            List.of(
                                                    "{}",
                                                    "{}",
                                                    "{m: %s}",
                                                    "{m: {$gte: %s}}",
                                                    "{m: {$ne: %s}}",
                                                    "{m: {$in: [2, %s]}}",
                                                    "{'m.a': 1}",
                                                    "{'m.b': null}",
                                                    "{m: {$type: 'int'}}",
                                                    "{m: {$exists: false}}",
                                                    "{m: /x/}"))
                                    .formatted(pick(random, metas)),
                            pick(
                                            random,
                                            List.of(
                                                    "{}",
                                                    "{at: {$gt: {$date: %d}}}",
                                                    "{at: {$lte: {$date: %d}}}",
                                                    "{at: {$ne: {$date: %d}}}",
                                                    "{at: {$lt: 5}}"))
                                    .formatted(timeOf(random.nextInt(300))),
                            pick(random, List.of("{}", "{}", "{v: 2}", "{$or: [{v: 1}, {m: 2}]}")));
            int way = random.nextBoolean() ? 1 : -1;
            String id = pick(random, List.of("'$m'", "'$m.a'", "{a: '$m.a', b: '$m.b'}", "{m: '$m'}", "null"));
            String trunc = "{$dateTrunc: {date: '$at', unit: '%s', binSize: 2%s}}"
                    .formatted(
                            pick(random, List.of("hour", "day", "week")),
                            pick(random, List.of("", ", timezone: 'Asia/Kathmandu'")));
            Collation collation = round % 5 == 0
                    ? Collation.builder()
                            .locale("en")
                            .collationStrength(CollationStrength.PRIMARY)
                            .build()
                    : null;
            for (String rest : List.of(
                    "{$sort: {at: %d}}, {$skip: 1}, {$limit: 3}".formatted(way),
                    "{$sort: {m: 1, at: %d}}, {$limit: 40}".formatted(way),
                    "{$sort: {at: %d}}, {$group: {_id: %s, n: {$%s: '$_id'}}}, {$unset: '_id'}, {$sort: {n: 1}}"
                            .formatted(way, id, random.nextBoolean() ? "first" : "last"),
                    "{$group: {_id: %s, n: {$top: {sortBy: {at: %d}, output: '$_id'}}}}, {$unset: '_id'}, {$sort: {n: 1}}"
                            .formatted(id, way),
                    "{$group: {_id: {k: %s, t: TRUNC}, n: {$sum: '$_id'}, first: {$min: '$_id'}}}, {$unset: '_id.k'}, {$sort: {first: 1}}"
                            .formatted(id))) {
                String pipeline = "[" + filter + ", " + rest.replace("TRUNC", trunc) + "]";
                String reference = "[" + filter + ", {$set: {t: " + trunc + "}}, " + rest.replace("TRUNC", "'$t'")
                        + ", {$unset: 't'}]";
                assertThat(all(series.aggregate(docs(pipeline)).collation(collation)))
                        .as(pipeline)
                        .isEqualTo(all(plain.aggregate(docs(reference)).collation(collation)));
            }
        }
    }

    private static long timeOf(int step) {
        return 1_700_000_000_000L + step * 420_000L;
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Test
    void bucketsCarryMeasurementsOutAndIn() {
        create();
        fill(2, 1_200);
        series.insertMany(
                docs(
                        "[{m: {id: 0}, at: {$date: 1300}, v: 'text'}, {at: {$date: -1}, v: {a: [1, 9]}}, {at: {$date: -2}, v: {a: [3]}}]"));
        List<Document> buckets =
                all(database.getCollection("system.buckets.series").find());
        assertThat(buckets).hasSize(6);
        assertThat(run("{explain: {find: 'system.buckets.series'}, verbosity: 'executionStats'}")
                        .getEmbedded(List.of("executionStats", "nReturned"), Number.class)
                        .intValue())
                .isEqualTo(6);
        assertThat(buckets.get(0).getEmbedded(List.of("control", "max", "v"), Document.class))
                .isEqualTo(doc("{a: [3, 9]}"));
        run("{create: 'copy', timeseries: {timeField: 'at', metaField: 'm'}}");
        assertThat(database.getCollection("system.buckets.copy")
                        .insertMany(buckets)
                        .getInsertedIds())
                .hasSize(6);
        assertThat(all(database.getCollection("copy").find())).isEqualTo(all(series.find()));
        database.getCollection("system.buckets.copy").drop();
        assertThat(all(database.listCollectionNames())).containsOnly("series", "system.buckets.series", "system.views");
    }

    @Test
    void lastPointsKeepASortThatTellsTheSeriesOfAGroupApart() {
        create();
        series.insertMany(docs("[{m: {a: []}, at: {$date: 1}, v: 1}, {m: [], at: {$date: 2}, v: 2}]"));
        String pipeline = "[{$sort: {'m.a': 1, at: -1}}, {$group: {_id: {a: '$m.a'}, v: {$first: '$v'}}}]";
        assertThat(all(series.aggregate(docs(pipeline)))).isEqualTo(docs("[{_id: {a: []}, v: 1}]"));
    }
}
