package org.ostraca.cluster.placement;

import org.bson.BsonDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.query.filter.Filter;

/** The placement of an unsharded collection: all its documents are one logical shard. */
public record Unsharded(Token token) implements Placement {
    @Override
    public Token tokenOf(BsonDocument document) {
        return token;
    }

    @Override
    public Scope scopeOf(Filter filter, Collation collation) {
        return Scope.of(token);
    }

    @Override
    public boolean isRanged() {
        return false;
    }
}
