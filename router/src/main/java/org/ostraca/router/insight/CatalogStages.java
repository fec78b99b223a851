package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.shape.QueryShape;
import org.ostraca.router.shape.Steering;

/** The first stages that show definitions. */
record CatalogStages(Cluster cluster, Namespace namespace) {
    private static final Coded NO_COLLECTION = () -> 50933;

    List<BsonDocument> listCatalog(BsonValue spec) {
        checkEmpty("$listCatalog", spec);
        boolean all = namespace.namesNoCollection();
        if (all && !namespace.database().equals("admin")) {
            throw ErrorCode.INVALID_NAMESPACE.error(
                    "$listCatalog runs on a collection, or on the admin database with {aggregate: 1}");
        }
        CatalogRequest.Listing listing = cluster.env()
                .await(all ? cluster.list(null) : cluster.list(namespace.database(), namespace.collection()));
        List<BsonDocument> entries = new ArrayList<>();
        for (CollectionDefinition collection : listing.collections()) {
            if (!collection.kind().isStored()) {
                entries.add(entry(collection)
                        .add("_id", collection.namespace().toString())
                        .addAll(collection.options())
                        .build());
            }
            listing.topology()
                    .owners(collection)
                    .keySet()
                    .forEach(shard -> entries.add(entry(collection)
                            .add("shard", shard)
                            .add("md", metadata(collection))
                            .build()));
        }
        return entries;
    }

    private static Doc entry(CollectionDefinition collection) {
        Namespace name = collection.namespace();
        return Doc.doc()
                .add("db", name.database())
                .add("name", name.collection())
                .add("type", collection.kind().type())
                .add("ns", name.toString());
    }

    private static Doc metadata(CollectionDefinition collection) {
        Stream<BsonDocument> ready = collection.listedIndexes().stream()
                .map(spec -> Doc.doc().add("spec", spec).add("ready", true).build());
        Stream<BsonDocument> building = collection.indexes().stream()
                .filter(index -> !index.ready())
                .map(index ->
                        Doc.doc().add("spec", index.spec()).add("ready", false).build());
        return Doc.doc()
                .add("ns", collection.namespace().toString())
                .add(
                        "options",
                        Doc.doc().add("uuid", new BsonBinary(collection.uuid())).addAll(collection.options()))
                .addArray("indexes", Stream.concat(ready, building).toList());
    }

    /** Shards choose each query's plan anew, so the cache is always empty. */
    List<BsonDocument> planCache(BsonValue spec) {
        if (!(spec instanceof BsonDocument options)) {
            throw ErrorCode.FAILED_TO_PARSE.error("$planCacheStats takes a document");
        }
        Fields.of(Field.bool("allHosts")).check("$planCacheStats", options);
        if (cluster.env().await(cluster.lookup(namespace)).isEmpty()) {
            throw NO_COLLECTION.error("The collection " + namespace + " does not exist");
        }
        return List.of();
    }

    List<BsonDocument> querySettings(BsonValue spec) {
        if (!(spec instanceof BsonDocument options)) {
            throw ErrorCode.FAILED_TO_PARSE.error("$querySettings takes a document");
        }
        boolean shapes = Fields.of(Field.bool("showDebugQueryShape"))
                .check("$querySettings", options)
                .flag("showDebugQueryShape");
        List<BsonDocument> all = new ArrayList<>();
        cluster.env().await(cluster.topology()).steering().forEach((key, rule) -> {
            if (!Steering.isFilterKey(key)) {
                QueryShape shape = shapes && rule.asDocument().get("representativeQuery") instanceof BsonDocument query
                        ? QueryShape.of(query.getString("$db").getValue(), query)
                        : null;
                all.add(Doc.doc()
                        .addAll(rule.asDocument())
                        .add("debugQueryShape", shape == null ? null : shape.document())
                        .build());
            }
        });
        return all;
    }

    private static void checkEmpty(String stage, BsonValue spec) {
        if (!(spec instanceof BsonDocument options && options.isEmpty())) {
            throw ErrorCode.BAD_VALUE.error(stage + " takes {}");
        }
    }
}
