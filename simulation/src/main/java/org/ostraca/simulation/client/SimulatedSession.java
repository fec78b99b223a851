package org.ostraca.simulation.client;

import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.OstracaException;
import org.ostraca.simulation.workload.Session;

/** Turns a workload's calls into commands, and reads their cursors. */
record SimulatedSession(Commands commands) implements Session {
    private static final int WATCH_MILLIS = 300;
    private static final int BACKUP_BATCH = 200;

    @Override
    public BsonDocument run(String database, Doc command) {
        return commands.once(database, command);
    }

    @Override
    public void insert(String collection, List<BsonDocument> documents, boolean ordered) {
        commands.retryableWrite(
                doc().add("insert", collection).addArray("documents", documents).add("ordered", ordered));
    }

    private static Doc update(
            String collection, List<BsonDocument> filters, Doc update, boolean upsert, boolean multi) {
        return doc().add("update", collection)
                .addArray(
                        "updates",
                        filters.stream()
                                .map(filter -> doc().add("q", filter)
                                        .add("u", update)
                                        .add("upsert", upsert)
                                        .add("multi", multi)
                                        .build())
                                .toList());
    }

    @Override
    public boolean updateOne(String collection, BsonDocument filter, Doc update) {
        return commands.retryableWrite(update(collection, List.of(filter), update, false, false))
                        .getNumber("n")
                        .intValue()
                == 1;
    }

    @Override
    public void upsertEach(String collection, List<BsonDocument> filters, Doc update) {
        commands.retryableWrite(update(collection, filters, update, true, false));
    }

    @Override
    public long updateMany(String collection, BsonDocument filter, Doc update) {
        return commands.once(DATABASE, update(collection, List.of(filter), update, false, true))
                .getNumber("nModified")
                .longValue();
    }

    @Override
    public @Nullable BsonDocument findOneAndDelete(String collection, BsonDocument filter) {
        return commands.retryableWrite(doc().add("findAndModify", collection)
                                        .add("query", filter)
                                        .add("remove", true))
                                .get("value")
                        instanceof BsonDocument removed
                ? removed
                : null;
    }

    @Override
    public @Nullable BsonDocument findOne(String collection, BsonDocument filter, Source source) {
        List<BsonDocument> found = open(
                        collection,
                        doc().add("find", collection)
                                .add("filter", filter)
                                .add("limit", 1)
                                .add("singleBatch", true),
                        source)
                .readAll(1);
        return found.isEmpty() ? null : found.get(0);
    }

    @Override
    public List<BsonDocument> find(
            String collection, BsonDocument filter, boolean sorted, int batchSize, Source source) {
        return open(
                        collection,
                        doc().add("find", collection)
                                .add("filter", filter)
                                .add("sort", sorted ? doc().add("_id", 1) : doc())
                                .add("batchSize", batchSize),
                        source)
                .readAll(batchSize);
    }

    @Override
    public List<BsonDocument> aggregate(String collection, List<BsonDocument> pipeline, int batchSize, Source source) {
        return open(
                        collection,
                        doc().add("aggregate", collection)
                                .addArray("pipeline", pipeline)
                                .add("cursor", doc().add("batchSize", batchSize)),
                        source)
                .readAll(batchSize);
    }

    @Override
    public List<List<BsonDocument>> backUp(List<String> collections, Runnable pause) {
        Doc concern = doc().add("level", "snapshot");
        List<Cursor> cursors = new ArrayList<>();
        for (String collection : collections) {
            Cursor cursor = open(
                    collection,
                    doc().add("find", collection).add("batchSize", 0).add("readConcern", concern),
                    Source.SNAPSHOT);
            concern.add("atClusterTime", cursor.latest.get("atClusterTime"));
            cursors.add(cursor);
        }
        pause.run();
        return cursors.stream().map(cursor -> cursor.readAll(BACKUP_BATCH)).toList();
    }

    @Override
    public Changes watch(String collection, @Nullable BsonDocument resumeAfter) {
        BsonDocument stage = doc().add("$changeStream", doc().add("resumeAfter", resumeAfter))
                .build();
        return open(
                collection,
                doc().add("aggregate", collection)
                        .addArray("pipeline", List.of(stage))
                        .add("cursor", doc()),
                Source.PRIMARY);
    }

    private Cursor open(String collection, Doc command, Source source) {
        BsonDocument first = commands.read(command, source).getDocument("cursor");
        return new Cursor(commands, collection, first);
    }

    private static final class Cursor implements Changes {
        private final Commands commands;
        private final int router;
        private final String collection;
        private BsonDocument latest;
        private boolean begun;

        Cursor(Commands commands, String collection, BsonDocument first) {
            this.commands = commands;
            this.collection = collection;
            router = commands.router();
            latest = first;
        }

        private List<BsonDocument> next(Doc options) {
            if (begun) {
                latest = commands.sendTo(
                                router,
                                doc().add("getMore", latest.get("id"))
                                        .add("collection", collection)
                                        .addAll(options.build()))
                        .getDocument("cursor");
            }
            String batch = begun ? "nextBatch" : "firstBatch";
            begun = true;
            return latest.getArray(batch).stream().map(BsonValue::asDocument).toList();
        }

        List<BsonDocument> readAll(int batchSize) {
            List<BsonDocument> all = new ArrayList<>();
            do {
                all.addAll(next(doc().add("batchSize", batchSize)));
            } while (latest.getInt64("id").getValue() != 0);
            return all;
        }

        @Override
        public List<BsonDocument> next() {
            return next(doc().add("maxTimeMS", WATCH_MILLIS));
        }

        @Override
        public BsonDocument resumeToken() {
            return latest.getDocument("postBatchResumeToken");
        }

        @Override
        public void close() {
            ignoringFailure(() -> commands.sendTo(
                    router, doc().add("killCursors", collection).addArray("cursors", List.of(latest.getInt64("id")))));
        }
    }

    @Override
    public BsonDocument runRetryable(Doc command) {
        return commands.retryableWrite(command);
    }

    @Override
    public void startTransaction() {
        commands.startTransaction();
    }

    @Override
    public void commitTransaction() {
        commands.endTransaction("commitTransaction");
    }

    @Override
    public void abortTransaction() {
        ignoringFailure(() -> commands.endTransaction("abortTransaction"));
    }

    private static void ignoringFailure(Runnable command) {
        try {
            command.run();
        } catch (OstracaException e) {
            // As with any driver, the server ends it in time.
        }
    }
}
