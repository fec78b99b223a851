package org.ostraca.router.routing;

import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.index.IndexSpec;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;

/** A collection with the topology that places it. */
public record Route(
        CollectionDefinition collection,
        Topology topology,
        Collation collation,
        Guards guards,
        List<IndexSpec> indexes,
        @Nullable Token narrowedTo) {
    public static Route of(CollectionDefinition collection, Topology topology) {
        return new Route(
                collection, topology, collection.collation(), new Guards(collection), collection.indexSpecs(), null);
    }

    /** The route of a query whose matches are known to lie in one logical shard. */
    public Route narrowTo(Token token) {
        return new Route(collection, topology, collation, guards, indexes, token);
    }

    /** Every shard that holds a part of the collection. */
    public Map<String, Scope> owners() {
        return topology.owners(collection);
    }

    /** The shards that can hold a match, each with where to look. */
    public Map<String, Scope> targets(BsonDocument filter, QueryContext context) {
        if (narrowedTo != null) {
            return topology.divide(collection, Scope.of(narrowedTo));
        }
        if (!collection.isSharded()) {
            return owners();
        }
        return topology.divide(
                collection, collection.placement().scopeOf(Filter.forFind(filter, context), context.collation()));
    }

    public String owner(Token token) {
        return topology.owner(collection, token);
    }
}
