package org.ostraca.query.vector;

import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;

/**
 * A search for the nearest vectors, from either dialect.
 *
 * @param index absent for the {@code cosmosSearch} index of the path
 * @param vector in the binary form of {@link Vectors}
 * @param candidates how many the graph of each shard is asked for
 */
public record VectorQuery(
        @Nullable String index, String path, BsonValue vector, int limit, int candidates, boolean exact) {
    public static final int MAX_CANDIDATES = 10_000;

    /** As {@code $vectorSearch} has it, without the vector. */
    public Doc describe() {
        return Doc.doc()
                .add("index", index == null ? null : new BsonString(index))
                .add("path", path)
                .add("limit", limit)
                .add(exact ? "exact" : "numCandidates", exact ? BsonBoolean.TRUE : new BsonInt32(candidates));
    }
}
