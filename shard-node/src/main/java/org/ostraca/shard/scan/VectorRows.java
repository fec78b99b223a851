package org.ostraca.shard.scan;

import java.util.Deque;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.query.vector.Nearest;

/** The nearest matches of a vector search, nearest first. They are all found in the first step. */
final class VectorRows implements RowSource {
    static final String STAGE = "VECTOR_SEARCH";

    private final ScanTarget target;
    private final PreparedQuery query;
    private final Nearest nearest;
    private final Reservation memory;
    private ScanCounts input = new ScanCounts();
    private ScanCounts fetch = new ScanCounts();
    private @Nullable Deque<NearestDocuments.Found> found;
    private BsonDocument description = RawDocument.EMPTY;

    VectorRows(ScanTarget target, PreparedQuery query, Nearest nearest) {
        this.target = target;
        this.query = query;
        this.nearest = nearest;
        memory = new Reservation("The vector search", query.context().workspace());
    }

    /** It adds the keys and the documents that it reads to these. */
    VectorRows countingIn(ScanCounts keys, ScanCounts documents) {
        input = keys;
        fetch = documents;
        return this;
    }

    @Override
    public boolean isDone() {
        return found != null && found.isEmpty();
    }

    @Override
    public @Nullable Row poll() {
        if (found == null) {
            NearestDocuments best = new NearestDocuments(target, query, nearest, memory, fetch);
            try (VectorSearch search = new VectorSearch(target, query, nearest, best)) {
                search.run();
                search.count(input, fetch);
                description = search.describe();
            }
            found = best.inOrder();
        }
        NearestDocuments.Found next = found.poll();
        if (next == null) {
            return null;
        }
        Row row = Row.at(next.key());
        row.document = next.document();
        if (row.document != null) {
            nearest.assume(row.document, next.closeness());
        }
        return row;
    }

    /** How the search went, for {@code explain}. */
    BsonDocument describe() {
        return description;
    }

    @Override
    public void pause() {}

    @Override
    public void close() {
        memory.close();
    }
}
