package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.index.VectorOptions;

/** The events of {@code showExpandedEvents}, from how a step changes the catalog. Global indexes have none, nor do provisional collections other than those of {@code $out}. */
final class DefinitionEvents {
    private final List<Announcement> events = new ArrayList<>();

    private DefinitionEvents() {}

    /** The changes have not been applied yet. Drops of collections and renames have announcements of their own. */
    static List<Announcement> of(Catalog catalog, List<CatalogChange> changes) {
        DefinitionEvents found = new DefinitionEvents();
        boolean removes = changes.stream().anyMatch(CatalogChange.RemoveCollection.class::isInstance);
        boolean marks = changes.stream().anyMatch(CatalogChange.PutProvisional.class::isInstance);
        for (CatalogChange change : changes) {
            if (change instanceof CatalogChange.RemoveCollection remove) {
                CollectionDefinition gone = catalog.collection(remove.namespace());
                if (gone != null && !gone.kind().isStored()) {
                    found.events.add(Announcement.of(Announcement.Kind.DROP_VIEW, gone, Doc.doc()));
                }
            } else if (change instanceof CatalogChange.PutCollection put
                    && !removes
                    && put.collection().globalIndex() == null
                    && (put.collection().namespace().isOutput()
                            || (!marks && catalog.provisional(put.collection().namespace()) == null))) {
                found.compare(catalog.collection(put.collection().namespace()), put.collection());
            }
        }
        found.events.removeIf(event -> event.namespace().collection().startsWith("system."));
        return found.events;
    }

    private void compare(@Nullable CollectionDefinition before, CollectionDefinition after) {
        if (before == null) {
            Doc options = Doc.doc()
                    .addAll(after.options())
                    .add(
                            "idIndex",
                            after.kind().hasIdIndex() && !after.options().containsKey("clusteredIndex")
                                    ? after.listedIndexes().get(0)
                                    : null);
            events.add(Announcement.of(
                    Announcement.Kind.CREATE,
                    after,
                    describe(options).add("nsType", after.kind().type())));
        } else if (!before.options().equals(after.options())) {
            modified(before, difference(before.options(), after.options()), null);
        }
        compareIndexes(before, after);
        if (after.placement() instanceof ShardKey key && (before == null || before.id() != after.id())) {
            compareKeys(before, after, key);
        }
    }

    private void compareIndexes(@Nullable CollectionDefinition before, CollectionDefinition after) {
        Map<String, BsonDocument> earlier = before == null ? new LinkedHashMap<>() : readyIndexes(before);
        for (Map.Entry<String, BsonDocument> index : readyIndexes(after).entrySet()) {
            BsonDocument old = earlier.remove(index.getKey());
            // No collMod can say how a search index has changed.
            if (old != null && old.containsKey(VectorOptions.ATLAS) && !old.equals(index.getValue())) {
                indexEvent(Announcement.Kind.DROP_INDEXES, after, old);
                old = null;
            }
            if (old == null) {
                indexEvent(Announcement.Kind.CREATE_INDEXES, after, index.getValue());
            } else if (before != null && !old.equals(index.getValue())) {
                modified(
                        before,
                        Doc.doc()
                                .add(
                                        "index",
                                        Doc.doc()
                                                .add("name", index.getKey())
                                                .addAll(difference(old, index.getValue())
                                                        .build())),
                        difference(index.getValue(), old).build());
            }
        }
        earlier.values().forEach(index -> indexEvent(Announcement.Kind.DROP_INDEXES, after, index));
    }

    private void indexEvent(Announcement.Kind kind, CollectionDefinition collection, BsonDocument index) {
        events.add(Announcement.of(kind, collection, describe(Doc.doc().addArray("indexes", List.of(index)))));
    }

    private void compareKeys(@Nullable CollectionDefinition before, CollectionDefinition after, ShardKey key) {
        Doc description = Doc.doc().add("shardKey", key.pattern());
        if (before == null || !(before.placement() instanceof ShardKey old)) {
            events.add(Announcement.of(
                    Announcement.Kind.SHARD, after, describe(description.add("unique", after.hasUniqueKey()))));
        } else if (before.uuid().equals(after.uuid())) {
            events.add(Announcement.of(
                    Announcement.Kind.REFINE, after, describe(description.add("oldShardKey", old.pattern()))));
        } else {
            description
                    .add("oldShardKey", old.pattern())
                    .add("reshardUUID", new BsonBinary(after.uuid()))
                    .add("unique", after.hasUniqueKey());
            events.add(Announcement.of(Announcement.Kind.RESHARD, before, describe(description)));
        }
    }

    private void modified(CollectionDefinition before, Doc change, @Nullable BsonDocument indexOptions) {
        Doc options = Doc.doc()
                .add("uuid", before.kind().isStored() ? new BsonBinary(before.uuid()) : null)
                .addAll(before.options());
        events.add(Announcement.of(
                Announcement.Kind.MODIFY,
                before,
                describe(change)
                        .add(
                                "stateBeforeChange",
                                Doc.doc().add("collectionOptions", options).add("indexOptions", indexOptions))));
    }

    /** The options that differ, with their new values. One that has gone is false if it was a flag, and otherwise null. */
    private static Doc difference(BsonDocument before, BsonDocument after) {
        BsonDocument changed = new BsonDocument();
        before.forEach((name, value) -> changed.put(name, value.isBoolean() ? BsonBoolean.FALSE : BsonNull.VALUE));
        changed.putAll(after);
        changed.entrySet().removeIf(option -> option.getValue().equals(before.get(option.getKey())));
        return Doc.doc().addAll(changed);
    }

    private static Map<String, BsonDocument> readyIndexes(CollectionDefinition collection) {
        Map<String, BsonDocument> indexes = new LinkedHashMap<>();
        collection.indexes().stream()
                .filter(IndexDefinition::ready)
                .forEach(index -> indexes.put(index.name(), index.spec()));
        return indexes;
    }

    private static Doc describe(Doc description) {
        return Doc.doc().add("operationDescription", description);
    }
}
