package org.ostraca.shard.scan;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.vector.Nearest;

/** The nearest matches of a vector search, nearest first. They are all found in the first step. */
final class VectorRows implements RowSource {
    static final String STAGE = "VECTOR_SEARCH";

    private final ScanTarget target;
    private final PreparedQuery query;
    private final Nearest nearest;
    private final Reservation memory;
    /** The top-level fields that the query reads, or null for all. */
    private final @Nullable List<String> read;

    private ScanCounts input = new ScanCounts();
    private ScanCounts fetch = new ScanCounts();
    private @Nullable NearestDocuments found;
    private BsonDocument description = RawDocument.EMPTY;

    VectorRows(ScanTarget target, PreparedQuery query, Nearest nearest) {
        this.target = target;
        this.query = query;
        this.nearest = nearest;
        memory = new Reservation("The vector search", query.context().workspace());
        PathSet paths = query.access().reads().plus(PathSet.of(FieldPath.of("_id")));
        read = paths.isAll()
                ? null
                : paths.fields().stream()
                        .filter(field -> !Metadata.isCarrier(field))
                        .toList();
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
            NearestDocuments best = new NearestDocuments(target, query, nearest, read, memory, fetch);
            try (VectorSearch search = new VectorSearch(target, query, nearest, best)) {
                search.run();
                search.count(input, fetch);
                description = search.describe();
            }
            found = best;
        }
        return found.next();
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
