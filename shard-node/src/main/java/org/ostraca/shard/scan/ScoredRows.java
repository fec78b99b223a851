package org.ostraca.shard.scan;

import java.util.Arrays;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.jspecify.annotations.Nullable;
import org.ostraca.execution.operator.SortedStream;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;

/**
 * The documents that have any of a search's terms, best first by the scores in the index. It ends once enough have matched,
 * and no other has the score of the last.
 */
final class ScoredRows implements RowSource {
    private static final String SCORE = "s";

    private final IndexRows entries;
    private final LocalCollection collection;
    private final QueryContext context;
    private final DocumentStream terms;
    private final DocumentStream ranked;
    private @Nullable BsonDocument nextTerm;
    private long missing;
    private double lastScore;
    private boolean done;

    ScoredRows(IndexRows entries, LocalCollection collection, long wanted, QueryContext context) {
        this.entries = entries;
        this.collection = collection;
        this.context = context;
        missing = wanted;
        terms = entries.mayRepeat()
                ? new SortedStream(this::nextEntry, ScoredRows::keyOf, 0, context)
                : this::nextEntry;
        ranked = new SortedStream(
                this::nextTotal,
                // The bits of positive numbers are in their order.
                total -> Keys.int64(~Double.doubleToLongBits(scoreOf(total))),
                0,
                context);
    }

    private static BsonDocument scored(byte[] documentKey, double score) {
        return new BsonDocument(Query.VALUE, new BsonBinary(documentKey)).append(SCORE, new BsonDouble(score));
    }

    private static byte[] keyOf(BsonDocument scored) {
        return scored.getBinary(Query.VALUE).getData();
    }

    private static double scoreOf(BsonDocument scored) {
        return scored.getDouble(SCORE).getValue();
    }

    private @Nullable BsonDocument nextEntry() {
        while (!entries.isDone()) {
            context.checkInterrupt();
            Row row = entries.poll();
            if (row != null) {
                return scored(row.documentKey(collection), entries.textScore(row));
            }
        }
        return null;
    }

    /** Adds up the terms of one document, which follow each other. */
    private @Nullable BsonDocument nextTotal() {
        BsonDocument first = nextTerm != null ? nextTerm : terms.next();
        if (first == null) {
            return null;
        }
        byte[] key = keyOf(first);
        double total = scoreOf(first);
        for (nextTerm = terms.next();
                nextTerm != null && Arrays.equals(keyOf(nextTerm), key);
                nextTerm = terms.next()) {
            total += scoreOf(nextTerm);
        }
        return scored(key, total);
    }

    @Override
    public boolean isDone() {
        return done;
    }

    @Override
    public @Nullable Row poll() {
        BsonDocument best = ranked.next();
        if (best == null || (missing <= 0 && scoreOf(best) < lastScore)) {
            done = true;
            return null;
        }
        lastScore = scoreOf(best);
        Row row = Row.at(keyOf(best));
        row.verified = false;
        row.textScore = lastScore;
        return row;
    }

    @Override
    public void found(BsonDocument document) {
        missing--;
    }

    @Override
    public void pause() {
        entries.pause();
    }

    @Override
    public void close() {
        try (terms;
                ranked) {
            entries.pause();
        }
    }
}
