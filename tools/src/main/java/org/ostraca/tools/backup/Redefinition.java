package org.ostraca.tools.backup;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/** What the events of {@code showExpandedEvents} do to a definition. Each may find its work done already. */
final class Redefinition {
    private Redefinition() {}

    static Manifest.Collection created(Namespace name, BsonDocument description) {
        BsonDocument options = Doc.doc().addAll(description).build();
        options.remove("idIndex");
        return new Manifest.Collection(
                        Doc.doc()
                                .add("type", options.containsKey("viewOn") ? "view" : "collection")
                                .add("options", options)
                                .build(),
                        List.of())
                .named(name);
    }

    static Manifest.Collection after(Manifest.Collection old, String event, BsonDocument description) {
        BsonDocument definition = Doc.doc().addAll(old.definition()).build();
        Map<BsonValue, BsonDocument> indexes = new LinkedHashMap<>();
        old.indexes().forEach(index -> indexes.put(index.getString("name"), index));
        List<BsonDocument> named = description.getArray("indexes", new BsonArray()).stream()
                .map(BsonValue::asDocument)
                .toList();
        switch (event) {
            case "createIndexes" -> named.forEach(index -> indexes.put(index.getString("name"), index));
            case "dropIndexes" -> named.forEach(index -> indexes.remove(index.getString("name")));
            case "shardCollection", "reshardCollection", "refineCollectionShardKey" -> {
                definition.put("shardKey", description.getDocument("shardKey"));
                definition.remove("hierarchical");
            }
            case "modify" -> {
                if (description.get("index") instanceof BsonDocument change) {
                    indexes.computeIfPresent(change.getString("name"), (name, index) -> modified(index, change));
                } else {
                    definition.put("options", modified(definition.getDocument("options"), description));
                }
            }
            default ->
                throw new IllegalArgumentException("The backup has a change of the unknown kind '" + event
                        + "': a newer Ostraca may have written it");
        }
        return new Manifest.Collection(definition, List.copyOf(indexes.values()));
    }

    private static BsonDocument modified(BsonDocument options, BsonDocument change) {
        BsonDocument result = Doc.doc().addAll(options).addAll(change).build();
        change.forEach((name, value) -> {
            if (value.isNull() || value.equals(BsonBoolean.FALSE)) {
                result.remove(name);
            }
        });
        return result;
    }
}
