package org.ostraca.planner;

import java.util.List;
import java.util.Set;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.vector.VectorQuery;

/**
 * A read of one collection. Its parts apply in this order: filter, sort, skip, limit, projection, stages, output.
 *
 * @param limit zero for none
 * @param distinctPath given when the output is {@link Output#DISTINCT}. With another output, it says that the stages
 *     need only the first document that has each value there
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
        List<Stage> stages,
        Output output,
        @Nullable String distinctPath,
        List<Metadata> carried,
        boolean keysOnly) {

    /** The field of a {@link Output#COUNT}, {@link Output#DISTINCT} or {@link Output#KEYED} result. */
    public static final String VALUE = "v";

    /** The field that holds the sort key of a {@link Output#KEYED} result. */
    public static final String SORT_KEY = "k";

    /**
     * The client's say in which index is read, and from where to where.
     *
     * @param nearest given if only the nearest matches are wanted, and in that order
     */
    public record Access(
            @Nullable BsonValue hint,
            @Nullable BsonDocument min,
            @Nullable BsonDocument max,
            @Nullable VectorQuery nearest) {
        public Access(@Nullable BsonValue hint, @Nullable BsonDocument min, @Nullable BsonDocument max) {
            this(hint, min, max, null);
        }
    }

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

    /** One result of a {@link Output#KEYED}. */
    public static BsonDocument keyed(byte[] key, BsonDocument document) {
        return new BsonDocument(SORT_KEY, new BsonBinary(key)).append(VALUE, document);
    }

    /** The result of a {@link Output#COUNT}. */
    public static BsonDocument counted(long count) {
        return new BsonDocument(VALUE, new BsonInt64(count));
    }

    /** A pipeline as it was written. The {@code Optimizer} moves what it can of it into the scan. */
    public static Query ofPipeline(List<Stage> stages) {
        return matching(RawDocument.EMPTY).then(stages);
    }

    /** False if the first stage makes its own documents. */
    public boolean readsCollection() {
        return stages.isEmpty() || !(stages.get(0) instanceof Stage.Source);
    }

    public @Nullable VectorQuery nearest() {
        return access == null ? null : access.nearest;
    }

    public boolean hasWindow() {
        return skip != 0 || limit != 0;
    }

    public Query withoutFirstStage() {
        return then(stages.subList(1, stages.size()));
    }

    public Query filtered(BsonDocument newFilter) {
        return new Query(
                newFilter, access, sort, skip, limit, projection, stages, output, distinctPath, carried, keysOnly);
    }

    public Query firstOfEach(String path) {
        return new Query(filter, access, sort, skip, limit, projection, stages, output, path, carried, keysOnly);
    }

    public Query using(@Nullable Access given) {
        Access wanted =
                given == null || (given.hint == null && given.min == null && given.max == null && given.nearest == null)
                        ? null
                        : given;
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

    public Query then(List<Stage> newStages) {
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
