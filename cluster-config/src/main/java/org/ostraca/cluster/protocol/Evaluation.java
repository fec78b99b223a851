package org.ostraca.cluster.protocol;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.value.Collation;
import org.ostraca.query.QueryContext;

/**
 * What a shard needs to evaluate a client's expressions as the router would.
 *
 * @param collation absent for the collection's own
 * @param timeLimitMillis zero for none
 * @param operation names the client's command, so that it can be killed; zero for none
 * @param diskUseRefused whether the client sent {@code allowDiskUse: false}
 * @param explained whether each batch is to come with the plan, and with what it has taken so far
 */
public record Evaluation(
        @Nullable BsonDocument collation,
        BsonDocument variables,
        long timeLimitMillis,
        long operation,
        boolean diskUseRefused,
        boolean explained,
        List<Joined> joined) {

    /** A collection that the shard's stages read too, as it was at the time of the read. */
    public record Joined(String name, long collection, long version, List<Long> indexes) {}

    public Evaluation(@Nullable BsonDocument collation, BsonDocument variables, long timeLimitMillis, long operation) {
        this(collation, variables, timeLimitMillis, operation, false, false, List.of());
    }

    public Evaluation joining(List<Joined> collections) {
        return new Evaluation(collation, variables, timeLimitMillis, operation, diskUseRefused, explained, collections);
    }

    public QueryContext context(Env env, Collation collectionDefault, Runnable interruptCheck) {
        return QueryContext.of(
                env, collation == null ? collectionDefault : Collation.parse(collation), variables, interruptCheck);
    }
}
