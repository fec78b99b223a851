package org.ostraca.planner;

import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.value.Metadata;

/**
 * A read of one collection. Its parts apply in this order: filter, sort, skip, limit, projection, stages, output.
 *
 * @param limit zero for none
 * @param stages may include the internal stages of a split pipeline
 * @param distinctPath given when the output is {@link Output#DISTINCT}
 * @param carried the metadata that the documents take into the stages
 * @param keysOnly whether each document is replaced by the index key that found it
 */
public record Query(
        BsonDocument filter,
        @Nullable Access access,
        @Nullable BsonDocument sort,
        long skip,
        long limit,
        @Nullable BsonDocument projection,
        List<BsonDocument> stages,
        Output output,
        @Nullable String distinctPath,
        List<Metadata> carried,
        boolean keysOnly) {

    /** The field of a {@link Output#COUNT}, {@link Output#DISTINCT} or {@link Output#KEYED} result. */
    public static final String VALUE = "v";

    /** The field that holds the sort key of a {@link Output#KEYED} result. */
    public static final String SORT_KEY = "k";

    /** The client's say in which index is read, and from where to where. */
    public record Access(
            @Nullable BsonValue hint,
            @Nullable BsonDocument min,
            @Nullable BsonDocument max) {}

    public enum Output {
        DOCUMENTS,
        /** Each document with its sort key, which a projection would otherwise take from the merge. */
        KEYED,
        /** One document with their number. */
        COUNT,
        /** One document for each different value. */
        DISTINCT
    }

    public static Query matching(BsonDocument filter) {
        return new Query(filter, null, null, 0, 0, null, List.of(), Output.DOCUMENTS, null, List.of(), false);
    }

    /** The result of a {@link Output#COUNT}. */
    public static BsonDocument counted(long count) {
        return new BsonDocument(VALUE, new BsonInt64(count));
    }

    public Query using(@Nullable Access given) {
        Access wanted = given == null || (given.hint == null && given.min == null && given.max == null) ? null : given;
        return new Query(
                filter, wanted, sort, skip, limit, projection, stages, output, distinctPath, carried, keysOnly);
    }

    public Query sorted(@Nullable BsonDocument order) {
        BsonDocument wanted = order == null || order.isEmpty() ? null : order;
        return new Query(
                filter, access, wanted, skip, limit, projection, stages, output, distinctPath, carried, keysOnly);
    }

    public Query window(long newSkip, long newLimit) {
        return new Query(
                filter, access, sort, newSkip, newLimit, projection, stages, output, distinctPath, carried, keysOnly);
    }

    public Query projected(@Nullable BsonDocument fields) {
        BsonDocument wanted = fields == null || fields.isEmpty() ? null : fields;
        return new Query(filter, access, sort, skip, limit, wanted, stages, output, distinctPath, carried, keysOnly);
    }

    public Query then(List<BsonDocument> newStages) {
        return new Query(
                filter, access, sort, skip, limit, projection, newStages, output, distinctPath, carried, keysOnly);
    }

    public Query yielding(Output newOutput) {
        return new Query(
                filter, access, sort, skip, limit, projection, stages, newOutput, distinctPath, carried, keysOnly);
    }

    public Query distinct(String path) {
        return new Query(
                filter, access, sort, skip, limit, projection, stages, Output.DISTINCT, path, carried, keysOnly);
    }

    public Query carrying(Set<Metadata> kinds) {
        return new Query(
                filter,
                access,
                sort,
                skip,
                limit,
                projection,
                stages,
                output,
                distinctPath,
                List.copyOf(kinds),
                keysOnly);
    }

    public Query returningKeys(boolean wanted) {
        return new Query(filter, access, sort, skip, limit, projection, stages, output, distinctPath, carried, wanted);
    }

    /** What each of several shards runs: it cannot know which of its documents the merge will skip. */
    public Query withoutSkip() {
        return window(0, limit == 0 || skip + limit < 0 ? 0 : skip + limit);
    }
}
