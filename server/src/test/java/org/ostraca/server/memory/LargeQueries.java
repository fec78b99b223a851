package org.ostraca.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.MongoWriteException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoIterable;
import com.mongodb.client.model.InsertManyOptions;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.base.error.ErrorCode;

/** Requests that each want a good part of a 256 MB heap, with a check of each one's answer. */
final class LargeQueries implements AutoCloseable {
    private static final int ITEMS = 80_000;
    private static final int GROUPS = 800;
    private static final int BLOBS = 40;
    private static final int MAX_ABANDONED = 200;
    private static final String MEGABYTE = "x".repeat(1 << 20);
    private static final String BLOB_JOIN =
            "{$lookup: {from: 'blobs', localField: 'blob', foreignField: '_id', as: 'found'}}";

    private final MongoClient client;
    private final MongoCollection<Document> items;
    private final MongoCollection<Document> inserted;
    private final MongoCollection<Document> arrays;
    private final BlockingDeque<MongoCursor<Document>> abandoned = new LinkedBlockingDeque<>();
    private final AtomicInteger batches = new AtomicInteger();

    LargeQueries(SmallServer server) {
        client = server.client();
        items = server.sharded("items");
        inserted = server.sharded("inserted");
        items.createIndex(doc("{tags: 1}"));
        inserted.createIndex(doc("{batch: 1}"));
        SmallServer.fill(items, ITEMS, id -> new Document("rank", id * 7_919 % ITEMS)
                .append("group", id % GROUPS)
                .append("blob", id % BLOBS)
                .append("tags", List.of(id % 7, 7 + id % 11))
                .append("text", id + "x".repeat(600)));
        arrays = server.sharded("arrays");
        SmallServer.fill(arrays, 4, id -> new Document("points", Collections.nCopies(100_000, new Document("x", id))));
        SmallServer.fill(server.sharded("blobs"), BLOBS, id -> new Document("text", MEGABYTE));
    }

    SortedMap<String, Runnable> byName() {
        SortedMap<String, Runnable> all = new TreeMap<>();
        all.put("sort", this::sort);
        all.put(
                "group",
                () -> assertTotal(ITEMS, "{$size: '$all'}", "{$group: {_id: '$group', all: {$push: '$$ROOT'}}}"));
        all.put(
                "one group",
                () -> assertTotal(
                        ITEMS / 4,
                        "{$size: '$all'}",
                        "{$match: {blob: {$lt: 10}}}, {$group: {_id: 1, all: {$push: '$$ROOT'}}}"));
        all.put(
                "many groups",
                () -> assertTotal(ITEMS, "{$size: '$ids'}", "{$group: {_id: '$text', ids: {$addToSet: '$_id'}}}"));
        all.put(
                "index join",
                () -> assertTotal(
                        100L << 20, "{$strLenBytes: {$first: '$found.text'}}", "{$limit: 100}, " + BLOB_JOIN));
        all.put(
                "hash join",
                () -> assertTotal(
                        2_000,
                        "{$size: '$found'}",
                        "{$limit: 2000}, {$lookup: {from: 'items', localField: '_id', foreignField: 'rank', as: 'found'}}"));
        all.put(
                "facet",
                () -> assertTotal(
                        ITEMS + 5_000,
                        "{$add: [{$first: '$total.n'}, {$size: '$page'}]}",
                        "{$facet: {total: [{$count: 'n'}], page: [{$sort: {rank: 1}}, {$limit: 5000}]}}"));
        all.put(
                "window",
                () -> assertTotal(
                        ITEMS,
                        "{$divide: ['$n', 2000]}",
                        "{$setWindowFields: {partitionBy: '$blob', output: {n: {$count: {}}}}}"));
        all.put(
                "unwind",
                () -> assertTotal(
                        600_000,
                        "1",
                        "{$limit: 2}, {$set: {n: {$range: ['$_id', {$add: ['$_id', 300000]}]}}}, {$unwind: '$n'}"));
        all.put("long arrays", () -> assertThat(arrays.countDocuments(doc("{'points.x': -1}")))
                .isZero());
        all.put(
                "sample",
                () -> assertTotal(30_000, "{$min: [1, {$strLenBytes: '$text'}]}", "{$sample: {size: 30000}}"));
        all.put("distinct", () -> assertThat(all(items.distinct("rank", Integer.class)))
                .hasSize(ITEMS));
        all.put("multikey count", () -> assertThat(items.countDocuments(doc("{tags: {$gte: 0}}")))
                .isEqualTo(ITEMS));
        all.put("update of a long array", () -> assertThat(
                        arrays.updateOne(doc("{_id: 1}"), doc("{$inc: {n: 1}}")).getModifiedCount())
                .isOne());
        all.put("single batch", this::singleBatch);
        all.put("large documents", () -> insert(12, MEGABYTE, (documents) -> inserted.insertMany(documents)));
        all.put(
                "many documents",
                () -> insert(
                        10_000,
                        "x".repeat(500),
                        (documents) -> inserted.insertMany(documents, new InsertManyOptions().ordered(false))));
        all.put("transaction", () -> insert(8, MEGABYTE, this::inTransaction));
        all.put("abandoned sort", () -> abandon(items.find().sort(doc("{rank: -1}"))));
        all.put("abandoned scans", () -> IntStream.range(0, 10).forEach(i -> abandon(items.find())));
        all.put("abandoned join", () -> abandon(items.aggregate(docs("[" + BLOB_JOIN + "]"))));
        return all;
    }

    private void sort() {
        int rank = 0;
        try (MongoCursor<Document> sorted = items.find().sort(doc("{rank: 1}")).cursor()) {
            while (sorted.hasNext()) {
                assertThat(sorted.next().getInteger("rank")).isEqualTo(rank++);
            }
        }
        assertThat(rank).isEqualTo(ITEMS);
    }

    private void singleBatch() {
        Document reply =
                client.getDatabase("memory").runCommand(doc("{find: 'items', batchSize: 15000, singleBatch: true}"));
        assertThat(reply.get("cursor", Document.class)
                        .getList("firstBatch", Document.class)
                        .size())
                .isEqualTo(15_000);
    }

    private void assertTotal(long expected, String term, String stages) {
        Document total = items.aggregate(docs("[" + stages + ", {$group: {_id: null, total: {$sum: " + term + "}}}]"))
                .first();
        assertThat(total.get("total", Number.class).longValue()).as(stages).isEqualTo(expected);
    }

    private void insert(int count, String text, Consumer<List<Document>> writer) {
        Document batch = new Document("batch", batches.incrementAndGet());
        writer.accept(Stream.generate(() -> new Document(batch).append("text", text))
                .limit(count)
                .toList());
        assertThat(inserted.countDocuments(batch)).isEqualTo(count);
        try {
            inserted.deleteMany(batch);
        } catch (MongoWriteException e) {
            // On a machine this busy a leader can lose its lead, and drivers do not repeat a write to many documents.
            assertThat(e.getCode()).isEqualTo(ErrorCode.PRIMARY_STEPPED_DOWN.code());
        }
    }

    private void inTransaction(List<Document> documents) {
        try (ClientSession session = client.startSession()) {
            session.withTransaction(() -> inserted.insertMany(session, documents));
        }
    }

    private void abandon(MongoIterable<Document> results) {
        abandoned.add(results.batchSize(2).cursor());
        if (abandoned.size() > MAX_ABANDONED) {
            abandoned.remove().close();
        }
    }

    /** What is small must go on working beside all that. */
    void readAndWriteOne(int id) {
        Document filter = new Document("_id", id % ITEMS);
        assertThat(items.updateOne(filter, doc("{$set: {touched: %d}}", id)).getMatchedCount())
                .isOne();
        assertThat(items.find(filter).first().getInteger("touched")).isEqualTo(id);
    }

    @Override
    public void close() {
        abandoned.forEach(MongoCursor::close);
    }
}
