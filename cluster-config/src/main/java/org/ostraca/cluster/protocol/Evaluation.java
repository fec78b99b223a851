package org.ostraca.cluster.protocol;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.query.QueryContext;

/**
 * What a shard needs to evaluate a client's expressions as the router would.
 *
 * @param collation absent for the collection's own
 * @param timeLimitMillis zero for none
 * @param operation names the client's command, so that it can be killed; zero for none
 * @param diskUseRefused whether the client sent {@code allowDiskUse: false}
 * @param explained whether each batch is to come with the plan, and with what it has taken so far
 * @param scriptsRefused whether the router has JavaScript turned off
 * @param steering the indexes that the planner may choose from, by namespace or by a collection's lineage
 */
public record Evaluation(
        @Nullable BsonDocument collation,
        BsonDocument variables,
        long timeLimitMillis,
        long operation,
        boolean diskUseRefused,
        boolean explained,
        List<Joined> joined,
        BsonDocument steering,
        boolean scriptsRefused) {

    /** A collection that the shard's stages read too, as it was at the time of the read. */
    public record Joined(String name, long collection, long version, List<Long> indexes) {}

    public Evaluation(@Nullable BsonDocument collation, BsonDocument variables, long timeLimitMillis, long operation) {
        this(collation, variables, timeLimitMillis, operation, false, false, List.of(), RawDocument.EMPTY, false);
    }

    public Evaluation joining(List<Joined> collections) {
        return new Evaluation(
                collation,
                variables,
                timeLimitMillis,
                operation,
                diskUseRefused,
                explained,
                collections,
                steering,
                scriptsRefused);
    }

    public QueryContext context(Env env, Collation collectionDefault, Runnable interruptCheck) {
        QueryContext context = QueryContext.of(
                env, collation == null ? collectionDefault : Collation.parse(collation), variables, interruptCheck);
        return scriptsRefused
                ? context.whenScripted(() -> {
                    throw scriptingIsOff();
                })
                : context;
    }

    public static OstracaException scriptingIsOff() {
        return ErrorCode.BAD_VALUE.error("JavaScript is turned off: this router was started with --no-scripting");
    }

    /** Names and key patterns, or null if the planner has a free hand. */
    public @Nullable List<BsonValue> allowedIndexes(CollectionDefinition collection) {
        if (steering.isEmpty()) {
            return null;
        }
        BsonValue allowed =
                steering.get(collection.namespace().toString(), steering.get(Long.toString(collection.lineage())));
        return allowed == null ? null : allowed.asArray();
    }
}
