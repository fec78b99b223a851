package org.ostraca.cluster.placement;

import org.bson.BsonDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.query.filter.Filter;

/** How a collection gives its documents their tokens. */
public sealed interface Placement permits ShardKey, Unsharded {
    /** Throws if the document has no valid shard-key value. */
    Token tokenOf(BsonDocument document);

    /** Where the matches of the filter can lie. */
    Scope scopeOf(Filter filter, Collation collation);

    /** Whether the collection has ranges of its own, and is not placed by the buckets. */
    boolean isRanged();
}
