package org.ostraca.tools.migrate;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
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
        Map<String, BsonDocument> placements = placements();
        Map<Namespace, Definition> all = new LinkedHashMap<>();
        for (String database : databases()) {
            for (BsonDocument entry : source.client()
                    .getDatabase(database)
                    .listCollections(BsonDocument.class)
                    .into(new ArrayList<>())) {
                Namespace name = new Namespace(database, entry.getString("name").getValue());
                if (concerns(name)) {
                    String type = entry.getString("type").getValue();
                    List<BsonDocument> indexes = type.equals("view")
                            ? List.of()
                            : source.collection(name).listIndexes(BsonDocument.class).into(new ArrayList<>()).stream()
                                    .filter(index -> !index.containsKey("clustered")
                                            && !index.getString("name")
                                                    .getValue()
                                                    .equals("_id_"))
                                    .toList();
                    all.put(
                            name,
                            new Definition(
                                    name,
                                    type,
                                    entry.getDocument("info").get("uuid"),
                                    entry.getDocument("options"),
                                    indexes,
                                    keys.containsKey(name)
                                            ? new BsonDocument("key", keys.get(name))
                                            : placements.getOrDefault(name.toString(), new BsonDocument())));
                }
            }
        }
        return all;
    }

    private Map<String, BsonDocument> placements() {
        Map<String, BsonDocument> placements = new HashMap<>();
        if (source.run("admin", Doc.doc().add("buildInfo", 1)).containsKey("ostracaVersion")) {
            for (BsonDocument entry : source.client()
                    .getDatabase("admin")
                    .aggregate(List.of(BsonDocument.parse("{$listClusterCatalog: {}}")), BsonDocument.class)
                    .into(new ArrayList<>())) {
                Doc placement = Doc.doc().add("key", entry.get("shardKey"));
                Stream.of("hierarchical", "globalId", "globalIndex", "quota")
                        .forEach(field -> placement.add(field, entry.get(field)));
                placements.put(entry.getString("ns").getValue(), placement.build());
            }
        } else if (source.run("admin", Doc.doc().add("isMaster", 1)).containsKey("msg")) {
            for (BsonDocument entry : source.client()
                    .getDatabase("config")
                    .getCollection("collections", BsonDocument.class)
                    .find(BsonDocument.parse("{unsplittable: {$ne: true}, dropped: {$ne: true}}"))
                    .into(new ArrayList<>())) {
                placements.put(entry.getString("_id").getValue(), new BsonDocument("key", entry.getDocument("key")));
            }
        }
        return placements;
    }

    /** With their credentials: of the given databases and, unless only some collections move, of all. Throws if the source does not show them. */
    List<BsonDocument> users(Set<String> databases) {
        List<BsonDocument> users = new ArrayList<>();
        for (BsonValue listed : source.run(
                        "admin", Doc.doc().add("usersInfo", Doc.doc().add("forAllDBs", true)))
                .getArray("users")) {
            String database = listed.asDocument().getString("db").getValue();
            if (selection.included().isEmpty() || databases.contains(database)) {
                // Only a user who is asked for by name comes with restrictions.
                source.run(
                                database,
                                Doc.doc()
                                        .add("usersInfo", listed.asDocument().get("user"))
                                        .add("showCredentials", true)
                                        .add("showAuthenticationRestrictions", true))
                        .getArray("users")
                        .forEach(user -> users.add(user.asDocument()));
            }
        }
        return users;
    }

    List<BsonDocument> roles(Set<String> databases) {
        return Stream.concat(selection.included().isEmpty() ? Stream.of("admin") : Stream.empty(), databases.stream())
                .flatMap(database -> source
                        .run(
                                database,
                                Doc.doc()
                                        .add("rolesInfo", 1)
                                        .add("showPrivileges", true)
                                        .add("showAuthenticationRestrictions", true))
                        .getArray("roles")
                        .stream())
                .map(BsonValue::asDocument)
                .toList();
    }
}
