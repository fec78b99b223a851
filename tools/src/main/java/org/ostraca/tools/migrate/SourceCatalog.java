package org.ostraca.tools.migrate;

import com.mongodb.MongoCommandException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.SearchIndexCopy;
import org.ostraca.tools.client.Selection;

/**
 * Reads what the source has.
 *
 * @param keys the shard keys that the user has chosen, in place of the source's
 */
record SourceCatalog(Side source, Selection selection, Map<Namespace, BsonDocument> keys) {
    private static final Set<String> INTERNAL = Set.of("admin", "config", "local", Journal.DATABASE);

    List<String> databases() {
        return source.client().listDatabaseNames().into(new ArrayList<>()).stream()
                .filter(name -> !INTERNAL.contains(name))
                .toList();
    }

    boolean concerns(Namespace name) {
        return !INTERNAL.contains(name.database())
                && !name.collection().startsWith("system.")
                && !name.isOutput()
                && selection.has(name);
    }

    Map<Namespace, Definition> read() {
        Map<String, BsonDocument> listed = ostracaCatalog();
        Map<String, BsonDocument> placements = placements(listed);
        Map<Namespace, Definition> all = new LinkedHashMap<>();
        for (String database : databases()) {
            Map<String, BsonDocument> entries = new LinkedHashMap<>();
            source.client()
                    .getDatabase(database)
                    .listCollections(BsonDocument.class)
                    .forEach(entry -> entries.put(entry.getString("name").getValue(), entry));
            for (BsonDocument entry : entries.values()) {
                Namespace name = new Namespace(database, entry.getString("name").getValue());
                if (concerns(name)) {
                    String type = entry.getString("type").getValue();
                    List<BsonDocument> indexes =
                            type.equals("view") ? List.of() : indexesOf(name, listed.get(name.toString()));
                    all.put(
                            name,
                            new Definition(
                                    name,
                                    type,

                                    // A time series has the UUID of its buckets.
                                    entries.getOrDefault(name.buckets().collection(), entry)
                                            .getDocument("info")
                                            .get("uuid"),
                                    withoutCollationVersion(entry.getDocument("options")),
                                    indexes,
                                    keys.containsKey(name)
                                            ? new BsonDocument("key", keys.get(name))
                                            : placements.getOrDefault(name.toString(), new BsonDocument()),
                                    listed.getOrDefault(name.toString(), new BsonDocument())
                                                    .containsKey("triggers")
                                            ? source.list(
                                                    database,
                                                    Doc.doc()
                                                            .add("listTriggers", 1)
                                                            .add("collection", name.collection()))
                                            : List.of()));
                }
            }
        }
        return all;
    }

    /** The entry is that of {@code $listClusterCatalog}, which only Ostraca is asked for. */
    private List<BsonDocument> indexesOf(Namespace name, @Nullable BsonDocument entry) {
        Stream<BsonDocument> ordinary =
                source.collection(name).listIndexes(BsonDocument.class).into(new ArrayList<>()).stream()
                        .filter(index -> !index.containsKey("clustered")
                                && !index.getString("name").getValue().equals("_id_"))
                        .map(SourceCatalog::withoutCollationVersion);
        List<BsonDocument> search = entry == null
                ? atlasVectorIndexes(name)
                : entry.containsKey(SearchIndexCopy.LISTED)
                        ? source.list(name.database(), SearchIndexCopy.listing(name))
                        : List.of();
        return Stream.concat(ordinary, search.stream().map(SearchIndexCopy::specOf))
                .toList();
    }

    /** Each version of MongoDB has its own error for having no search process. */
    private List<BsonDocument> atlasVectorIndexes(Namespace name) {
        try {
            return source.list(name.database(), SearchIndexCopy.listing(name)).stream()
                    .filter(index -> new BsonString("vectorSearch").equals(index.get("type")))
                    .toList();
        } catch (MongoCommandException noSearch) {
            return List.of();
        }
    }

    /** It names the ICU of the source's build, and the target has its own. */
    private static BsonDocument withoutCollationVersion(BsonDocument options) {
        if (options.get("collation") instanceof BsonDocument collation) {
            collation.remove("version");
        }
        return options;
    }

    /** The entries of {@code $listClusterCatalog} by their names, or none if the source is a MongoDB. */
    private Map<String, BsonDocument> ostracaCatalog() {
        return !source.isOstraca()
                ? Map.of()
                : source
                        .list(
                                "admin",
                                Doc.doc()
                                        .add("aggregate", 1)
                                        .add("pipeline", BsonArray.parse("[{$listClusterCatalog: {}}]")))
                        .stream()
                        .collect(Collectors.toMap(entry -> entry.getString("ns").getValue(), Function.identity()));
    }

    /** With their {@code db}: of the given databases and, unless only some collections move, of all. */
    List<BsonDocument> procedures(Set<String> databases) {
        return ostracaCatalog().keySet().stream()
                .map(Namespace::parse)
                .filter(name -> name.holdsProcedures()
                        && (selection.included().isEmpty() || databases.contains(name.database())))
                .flatMap(name -> source.list(name.database(), Doc.doc().add("listProcedures", 1)).stream()
                        .map(procedure -> Doc.doc()
                                .add("db", name.database())
                                .addAll(procedure)
                                .build()))
                .toList();
    }

    private Map<String, BsonDocument> placements(Map<String, BsonDocument> listed) {
        Map<String, BsonDocument> placements = new HashMap<>();
        listed.forEach((name, entry) -> {
            Doc placement = Doc.doc().add("key", entry.get("shardKey"));
            Stream.of("hierarchical", "globalId", "globalIndex", "quota")
                    .forEach(field -> placement.add(field, entry.get(field)));
            placements.put(name, placement.build());
        });
        if (listed.isEmpty()
                && source.run("admin", Doc.doc().add("isMaster", 1)).containsKey("msg")) {
            for (BsonDocument entry : source.client()
                    .getDatabase("config")
                    .getCollection("collections", BsonDocument.class)
                    .find(BsonDocument.parse("{unsplittable: {$ne: true}, dropped: {$ne: true}}"))
                    .into(new ArrayList<>())) {
                placements.put(
                        Namespace.parse(entry.getString("_id").getValue())
                                .backing()
                                .toString(),
                        new BsonDocument("key", keyOf(entry)));
            }
        }
        return placements;
    }

    /** With their credentials: of the given databases and, unless only some collections move, of all. Throws if the source does not show them. */
    List<BsonDocument> users(Set<String> databases) {
        return access("users", "showCredentials", databases);
    }

    List<BsonDocument> roles(Set<String> databases) {
        return access("roles", "showPrivileges", databases);
    }

    /** MongoDB's role {@code backup} may read the collections, but not run the commands. Ostraca has only the commands. */
    private List<BsonDocument> access(String kind, String details, Set<String> databases) {
        List<? extends BsonValue> all = source.isOstraca()
                ? source.run(
                                "admin",
                                Doc.doc()
                                        .add(kind + "Info", Doc.doc().add("forAllDBs", true))
                                        .add(details, true))
                        .getArray(kind)
                : source.collection(new Namespace("admin", "system." + kind))
                        .find()
                        .into(new ArrayList<>());
        return all.stream()
                .map(BsonValue::asDocument)
                .filter(each -> selection.included().isEmpty()
                        || databases.contains(each.getString("db").getValue()))
                .toList();
    }

    /** MongoDB has the shard key of a time series in the terms of its buckets. */
    private static BsonDocument keyOf(BsonDocument sharded) {
        if (!(sharded.get("timeseriesFields") instanceof BsonDocument series)) {
            return sharded.getDocument("key");
        }
        BsonDocument key = new BsonDocument();
        sharded.getDocument("key")
                .forEach((path, kind) -> key.put(
                        path.startsWith("meta")
                                ? series.getString("metaField").getValue() + path.substring("meta".length())
                                : series.getString("timeField").getValue(),
                        kind));
        return key;
    }
}
