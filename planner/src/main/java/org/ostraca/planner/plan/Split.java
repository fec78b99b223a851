package org.ostraca.planner.plan;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.Stage;

/**
 * A query divided between the shards and the router.
 *
 * @param keyed whether the shards' documents come wrapped with keys, as {@link Query.Output#KEYED} has it, to merge by
 * @param mergeOrder else the order of each shard's documents, which merging must keep; absent if any order will do
 */
public record Split(Query shards, boolean keyed, @Nullable BsonDocument mergeOrder, List<Stage> router) {}
