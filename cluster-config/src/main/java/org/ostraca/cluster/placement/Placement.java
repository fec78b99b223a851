package org.ostraca.cluster.placement;

import java.util.Map;
import org.bson.BsonDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.query.filter.Filter;

/** How a collection gives its documents their tokens. */
public sealed interface Placement permits ShardKey, Unsharded {
    /** Throws if the document has no valid shard-key value. */
    Token tokenOf(BsonDocument document);

    /** The shards that can hold a match of the filter, at least one, each with where to look. */
    Map<String, Scope> targets(BucketMap buckets, Filter filter, Collation collation);
}
