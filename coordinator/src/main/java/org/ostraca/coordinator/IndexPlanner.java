package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.index.IndexSpec;

/** Plans the creation and the removal of indexes. */
record IndexPlanner(CatalogLeader catalogLeader, NewCollections newCollections) {

    Transition create(Ddl.CreateIndexes create, @Nullable CollectionDefinition existing) {
        return existing != null
                ? add(create, existing.stored(), false, false)
                : add(create, newCollections.unsharded(create.namespace(), RawDocument.EMPTY), true, true);
    }

    /** A collection that no shard holds yet needs no build. */
    Transition add(Ddl.CreateIndexes create, CollectionDefinition collection, boolean unborn, boolean implicit) {
        List<IndexSpec> specs = new ArrayList<>(collection.indexSpecs());
        List<IndexDefinition> indexes = new ArrayList<>(collection.indexes());
        int before = specs.size();
        for (BsonDocument given : create.specs()) {
            IndexSpec spec = IndexSpec.parse(given, collection.collation());
            TimeSeriesRules.checkIndex(collection, spec);
            if (!spec.existsAmong(specs)) {
                checkEnforceable(spec, collection.placement());
                if (spec.refusesDuplicates() || spec.expireAfterSeconds() != null) {
                    collection.writable();
                }
                specs.add(spec);
                indexes.add(new IndexDefinition(catalogLeader.nextIndexId(), spec.toDocument(), unborn));
            }
        }
        Doc reply = Doc.doc().add("numIndexesBefore", before).add("numIndexesAfter", specs.size());
        if (!unborn && specs.size() == before) {
            return Transition.unchanged(
                    reply.add("note", "all indexes already exist").build());
        }
        Outcome outcome =
                Outcome.of(reply.add("createdCollectionAutomatically", implicit).build());
        CollectionDefinition changed = collection.withIndexes(catalogLeader.nextNumber(), indexes);
        if (unborn) {
            return Transition.redefine(changed, outcome);
        }
        return IndexBuilder.begin(catalogLeader, changed, create.blocking(), false, outcome);
    }

    /** Guards cannot stand for the duplicates that an index which is only prepared to be unique may hold. */
    static void checkEnforceable(IndexSpec spec, Placement placement) {
        if (spec.refusesDuplicates() && !spec.unique() && Guards.spansShards(spec, placement)) {
            throw ErrorCode.NOT_IMPLEMENTED.error("prepareUnique on '" + spec.name()
                    + "' needs the shard key in the index: create it with unique: true instead");
        }
    }

    Transition drop(Ddl.DropIndexes drop, CollectionDefinition collection) {
        List<IndexSpec> specs = collection.indexSpecs().stream()
                .filter(spec -> spec.isSearchIndex() == drop.search())
                .toList();
        Set<String> names = namesOf(drop.selector(), specs);
        if (collection.kind().hasIdIndex()
                && (names.contains(collection
                                .listedIndexes()
                                .get(0)
                                .getString("name")
                                .getValue())
                        || names.contains(IndexSpec.ID_INDEX_NAME))) {
            throw ErrorCode.INVALID_OPTIONS.error("The index on _id cannot be dropped");
        }
        for (String name : names) {
            if (specs.stream().noneMatch(spec -> spec.name().equals(name))) {
                boolean searched = collection.indexSpecs().stream()
                        .anyMatch(spec -> spec.isSearchIndex() && spec.name().equals(name));
                throw ErrorCode.INDEX_NOT_FOUND.error("index not found with name [" + name + "]"
                        + (searched ? ". For the search index of that name, use dropSearchIndex" : ""));
            }
        }
        List<IndexDefinition> kept = collection.indexes().stream()
                .filter(index -> !names.contains(index.name()))
                .toList();
        return Transition.redefine(
                collection.withIndexes(catalogLeader.nextNumber(), kept),
                Outcome.of(Doc.doc().add("nIndexesWas", specs.size()).build()));
    }

    private static Set<String> namesOf(BsonValue selector, List<IndexSpec> specs) {
        if (selector instanceof BsonDocument pattern) {
            return Set.of(withPattern(pattern, specs).name());
        }
        if (selector.equals(new BsonString("*"))) {
            return specs.stream()
                    .filter(spec -> !spec.isId())
                    .map(IndexSpec::name)
                    .collect(Collectors.toSet());
        }
        List<BsonValue> names = selector instanceof BsonArray array ? array : List.of(selector);
        if (!names.stream().allMatch(BsonValue::isString)) {
            throw ErrorCode.TYPE_MISMATCH.error("Name an index by its name or key pattern, or several by their names");
        }
        return names.stream().map(name -> name.asString().getValue()).collect(Collectors.toSet());
    }

    static IndexSpec withPattern(BsonDocument pattern, List<IndexSpec> specs) {
        List<IndexSpec> found =
                specs.stream().filter(spec -> spec.hasKeyPattern(pattern)).toList();
        if (found.isEmpty()) {
            throw ErrorCode.INDEX_NOT_FOUND.error("can't find index with key: " + pattern.toJson());
        }
        if (found.size() > 1) {
            throw ErrorCode.AMBIGUOUS_INDEX_KEY_PATTERN.error(
                    "Several indexes have the key " + pattern.toJson() + ": name the one you mean");
        }
        return found.get(0);
    }
}
