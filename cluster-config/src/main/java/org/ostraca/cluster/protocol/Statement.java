package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.planner.Query;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.update.StoredDocuments;
import org.ostraca.query.update.Update;

/** One statement of a write command. */
public sealed interface Statement {
    <T extends @Nullable Object> T accept(Visitor<T> visitor);

    interface Visitor<T extends @Nullable Object> {
        T insert(Insert statement);

        T modify(Modify statement);

        T guard(Guard statement);

        T reindex(Reindex statement);

        T call(Call statement);
    }

    /** Its index in the client's command. */
    int id();

    record Insert(int id, RawDocument document) implements Statement {
        @Override
        public <T extends @Nullable Object> T accept(Visitor<T> visitor) {
            return visitor.insert(this);
        }
    }

    record Modify(int id, Modification modification, Reach reach) implements Statement {
        @Override
        public <T extends @Nullable Object> T accept(Visitor<T> visitor) {
            return visitor.modify(this);
        }
    }

    /**
     * Takes or gives up one key of a unique index that spans shards.
     *
     * @param owner the locator of the document that has the key
     * @param keyValue the key as errors show it; absent when it is given up
     */
    record Guard(
            int id,
            long index,
            byte[] key,
            byte[] owner,
            @Nullable BsonDocument keyValue) implements Statement {
        public Token token() {
            return Token.of(key);
        }

        @Override
        public <T extends @Nullable Object> T accept(Visitor<T> visitor) {
            return visitor.guard(this);
        }
    }

    /** Gives a stored document its guards in the indexes that are being built. */
    record Reindex(int id, byte[] locator) implements Statement {
        @Override
        public <T extends @Nullable Object> T accept(Visitor<T> visitor) {
            return visitor.reindex(this);
        }
    }

    /**
     * Calls a procedure in the logical shard that the key names. Its result is the field {@code result} of the image.
     *
     * @param privileges the caller's, unless that is unrestricted
     * @param retriedByRouter the request's session is the router's, and no client can repeat it
     */
    record Call(
            int id,
            String procedure,
            BsonDocument key,
            List<BsonValue> arguments,
            boolean unrestricted,
            List<Access.Privilege> privileges,
            Evaluation evaluation,
            boolean retriedByRouter)
            implements Statement {
        public Token tokenIn(Placement placement) {
            BsonDocument document = new BsonDocument();
            for (String path : placement instanceof ShardKey sharded ? sharded.paths() : List.<String>of()) {
                BsonValue value = key.containsKey(path)
                        ? key.get(path)
                        : FieldPath.of(path).get(key);
                if (value == null) {
                    throw ErrorCode.SHARD_KEY_NOT_FOUND.error("The key of a call needs a value for '" + path + "'");
                }
                document = FieldPath.of(path).with(document, value);
            }
            return placement.tokenOf(document);
        }

        @Override
        public <T extends @Nullable Object> T accept(Visitor<T> visitor) {
            return visitor.call(this);
        }
    }

    /**
     * An update, a delete or a findAndModify as the client gave it.
     *
     * @param update absent for a delete
     * @param projection shapes the returned image
     * @param supplied what an upsert inserts, instead of a document made from the filter and the update
     */
    record Modification(
            BsonDocument filter,
            @Nullable BsonValue update,
            List<BsonDocument> arrayFilters,
            @Nullable BsonDocument sort,
            @Nullable BsonValue hint,
            boolean multi,
            boolean upsert,
            Image image,
            @Nullable BsonDocument projection,
            @Nullable RawDocument supplied,
            boolean keepEmptyTimestamps,
            Evaluation evaluation) {
        public static Modification delete(
                BsonDocument filter, @Nullable BsonValue hint, boolean multi, Evaluation evaluation) {
            return new Modification(
                    filter, null, List.of(), null, hint, multi, false, Image.NONE, null, null, false, evaluation);
        }

        /** The document that an upsert inserts. */
        public RawDocument upserted(Update parsed, Filter matching, Supplier<BsonValue> newId) {
            return supplied != null
                    ? StoredDocuments.withValidId(supplied, newId)
                    : RawDocument.of(parsed.upsert(matching, newId));
        }

        public Query query() {
            return Query.matching(filter).sorted(sort).using(new Query.Access(hint, null, null));
        }

        public PreparedQuery prepareQuery(QueryContext context) {
            PreparedQuery prepared = new PreparedQuery(query().projected(projection), context);
            if (upsert) {
                Update.checkUpsertFilter(prepared.filter());
            }
            return prepared;
        }

        /** Null for a delete. */
        public @Nullable Update parseUpdate(QueryContext context) {
            Update parsed = update == null ? null : Update.parse(update, arrayFilters, context, keepEmptyTimestamps);
            if (multi && parsed != null && (parsed.isReplacement() || sort != null)) {
                throw ErrorCode.FAILED_TO_PARSE.error(
                        "An update of many documents cannot be a replacement or have a sort");
            }
            return parsed;
        }

        /** The same change for one document that has been found already. */
        public Modification ofFound() {
            return new Modification(
                    filter,
                    update,
                    arrayFilters,
                    null,
                    null,
                    false,
                    false,
                    image,
                    projection,
                    null,
                    keepEmptyTimestamps,
                    evaluation);
        }

        /** The same change for one document, such as the upsert that follows a multi-update without a match. */
        public Modification single() {
            return new Modification(
                    filter,
                    update,
                    arrayFilters,
                    sort,
                    hint,
                    false,
                    upsert,
                    image,
                    projection,
                    supplied,
                    keepEmptyTimestamps,
                    evaluation);
        }
    }

    /** Which version of the document the client wants back. */
    enum Image {
        NONE,
        BEFORE,
        AFTER
    }

    /**
     * The documents that a statement may touch on this shard.
     *
     * @param round counts the router's tries to place a single write; zero when the filter placed it
     * @param pinnedId the router chose this {@code _id}: of the document to change, or else of the one to insert
     * @param pinnedExists whether the router saw that document
     * @param remainders what is left of a multi-document write that met a new shard key halfway
     */
    record Reach(
            Scope scope, int round, @Nullable BsonValue pinnedId, boolean pinnedExists, List<Remainder> remainders) {
        /** The round of a statement that stands for one match of a multi-document write. */
        public static final int ONE_OF_MANY = -1;

        public static Reach of(Scope scope) {
            return new Reach(scope, 0, null, false, List.of());
        }
    }

    /** The documents that an earlier placement put in this scope. */
    record Remainder(Placement placement, Scope scope) {}
}
