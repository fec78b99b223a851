package org.ostraca.router.read;

import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.router.routing.Route;

/**
 * How a read is divided between the shards and the router.
 *
 * @param query what each shard runs; absent when the read does not touch its collection
 * @param merge absent when one shard's results are the answer
 * @param limit the most documents that the merge can yield, or zero if that is not known
 * @param mergeStages what {@code explain} shows of the merge
 */
public record ReadPlan(
        Map<String, Scope> shards,
        @Nullable Query query,
        @Nullable Merge merge,
        long limit,
        List<BsonDocument> mergeStages) {

    /** Makes one stream of the shards' streams. */
    public interface Merge {
        DocumentStream of(List<DocumentStream> shards);
    }

    /** Plans a read once its collection is known. Without a route, the router holds the documents, if any. */
    public interface Planner {
        ReadPlan plan(@Nullable Route route, QueryContext context);
    }
}
