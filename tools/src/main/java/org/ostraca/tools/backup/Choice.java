package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.Selection;

/**
 * What a restore takes, and under which names.
 *
 * @param holdsExpiry whether TTL deletes wait until the user lets them begin
 */
public record Choice(Selection selection, Map<Namespace, Namespace> renames, boolean holdsExpiry) {
    public static final Choice ALL = new Choice(Selection.ALL, Map.of(), false);

    private static final String EXPIRY = "expireAfterSeconds";

    /** Users, roles and procedures come only with whole databases. */
    Image of(Image whole, @Nullable String database) throws IOException {
        Manifest all = database == null ? whole.manifest() : whole.manifest().of(database);
        if (database != null && all.collections().isEmpty()) {
            throw Manifest.nothingIn(
                    database, "this archive of " + whole.manifest().databases());
        }
        check(all.collections().stream().map(Manifest.Collection::namespace).toList());
        Map<String, Manifest.Contents> originals = new LinkedHashMap<>();
        for (Manifest.Contents contents : all.contents()) {
            Namespace name = Namespace.parse(contents.namespace());
            if (selection.has(name)) {
                whole.checkWhole(contents);
                originals.put(renamed(name).toString(), contents);
            }
        }
        boolean access = selection.equals(Selection.ALL);
        Manifest chosen = new Manifest(
                all.clusterTime(),
                all.collections().stream()
                        .filter(each -> selection.has(each.namespace())
                                && (!each.isGlobalIndex() || selection.has(each.source())))
                        .map(this::changed)
                        .toList(),
                access ? all.users() : List.of(),
                access ? all.roles() : List.of(),
                originals.entrySet().stream()
                        .map(each -> new Manifest.Contents(
                                each.getKey(),
                                each.getValue().file(),
                                each.getValue().documents(),
                                each.getValue().checksum()))
                        .toList(),
                access ? all.procedures() : List.of());
        return new Image() {
            @Override
            public Manifest manifest() {
                return chosen;
            }

            @Override
            public void read(Manifest.Contents contents, Consumer<RawBsonDocument> reader) throws IOException {
                whole.read(requireNonNull(originals.get(contents.namespace())), reader);
            }
        };
    }

    private void check(List<Namespace> present) throws IOException {
        // A slip in an exclusion would let --drop replace what was to be spared.
        Optional<String> idle = selection.idlePattern(present).or(() -> new Selection(selection.excluded(), List.of())
                .idlePattern(present));
        if (idle.isPresent()) {
            throw new IOException(
                    "The backup has no collection like '" + idle.get() + "' at that time, and nothing was restored");
        }
        List<Namespace> chosen = present.stream().filter(selection::has).toList();
        for (Namespace name : renames.keySet()) {
            if (!chosen.contains(name)) {
                throw new IOException("--rename names " + name + ", which is not among the collections to restore");
            }
        }
        if (chosen.stream().map(this::renamed).distinct().count() < chosen.size()) {
            throw new IOException("--rename gives two collections one name");
        }
    }

    private Namespace renamed(Namespace name) {
        return renames.getOrDefault(name, name);
    }

    private Manifest.Collection changed(Manifest.Collection collection) {
        Namespace name = collection.namespace();
        BsonDocument definition = collection.named(renamed(name)).definition();
        BsonDocument options =
                Doc.doc().addAll(definition.getDocument("options")).build();
        if (options.get("viewOn") instanceof BsonString source) {
            options.put(
                    "viewOn",
                    new BsonString(renamed(new Namespace(name.database(), source.getValue()))
                            .collection()));
        }
        if (collection.isGlobalIndex()) {
            definition.put(
                    "globalIndex",
                    Doc.doc()
                            .addAll(definition.getDocument("globalIndex"))
                            .add("source", renamed(collection.source()).collection())
                            .build());
        }
        if (holdsExpiry) {
            options.remove(EXPIRY);
        }
        definition.put("options", options);
        return new Manifest.Collection(
                definition,
                collection.indexes().stream()
                        .map(index -> holdsExpiry && index.containsKey(EXPIRY)
                                ? Doc.doc()
                                        .addAll(index)
                                        .add(EXPIRY, Integer.MAX_VALUE)
                                        .build()
                                : index)
                        .toList());
    }

    /** For mongosh. */
    List<String> heldBack(Manifest whole, Manifest restored) {
        Set<Namespace> names = restored.collections().stream()
                .map(Manifest.Collection::namespace)
                .collect(Collectors.toSet());
        List<String> commands = new ArrayList<>();
        for (Manifest.Collection collection : holdsExpiry ? whole.collections() : List.<Manifest.Collection>of()) {
            Namespace name = renamed(collection.namespace());
            if (selection.has(collection.namespace()) && names.contains(name)) {
                Stream.concat(Stream.of(collection.definition().getDocument("options")), collection.indexes().stream())
                        .filter(part -> part.containsKey(EXPIRY))
                        .map(part -> part.containsKey("key")
                                ? Doc.doc()
                                        .add(
                                                "index",
                                                Doc.doc()
                                                        .add("name", part.get("name"))
                                                        .add(EXPIRY, part.get(EXPIRY)))
                                : Doc.doc().add(EXPIRY, part.get(EXPIRY)))
                        .forEach(change -> commands.add("db.getSiblingDB("
                                + new BsonDocument("", new BsonString(name.database()))
                                        .toJson()
                                        .replaceAll("^\\{\"\": |}$", "")
                                + ").runCommand("
                                + Doc.doc()
                                        .add("collMod", name.collection())
                                        .addAll(change.build())
                                        .build()
                                        .toJson() + ")"));
            }
        }
        return commands;
    }
}
