package org.ostraca.router.insight;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.index.VectorOptions;
import org.ostraca.query.vector.Settings;
import org.ostraca.router.routing.Cluster;

/** A collection's search indexes, as Atlas describes them. */
public record SearchIndexes(CollectionDefinition collection) {
    /** Those with this id and this name, where either is given. While one is being rebuilt, its new definition stands for it. */
    public List<BsonDocument> describe(@Nullable String id, @Nullable String name) {
        Map<String, BsonDocument> byName = new LinkedHashMap<>();
        for (IndexDefinition index : collection.indexes()) {
            if (index.spec().get(VectorOptions.ATLAS) instanceof BsonDocument search
                    && (id == null || id.equals(idOf(index)))
                    && (name == null || name.equals(index.name()))) {
                byName.put(
                        index.name(),
                        Doc.doc()
                                .add("id", idOf(index))
                                .add("name", index.name())
                                .add("type", search.get("type"))
                                .add("status", index.ready() ? "READY" : "BUILDING")
                                .add(
                                        "queryable",
                                        (index.ready() || byName.containsKey(index.name()))
                                                && !CollectionDefinition.specOf(index)
                                                        .hidden())
                                .add("latestDefinition", search.get("definition"))
                                .build());
            }
        }
        return List.copyOf(byName.values());
    }

    /** It outlives updates of the index, and copies and renames of the collection. */
    private static String idOf(IndexDefinition index) {
        return UUID.nameUUIDFromBytes(index.name().getBytes(UTF_8)).toString();
    }

    static List<BsonDocument> list(Cluster cluster, Namespace namespace, BsonValue spec) {
        Settings wanted = Settings.of("$listSearchIndexes", spec, "id", "name");
        return cluster.env()
                .await(cluster.lookup(namespace))
                .map(route -> new SearchIndexes(route.collection())
                        .describe(
                                wanted.has("id") ? wanted.string("id") : null,
                                wanted.has("name") ? wanted.string("name") : null))
                .orElse(List.of());
    }
}
