package org.ostraca.tools.migrate;

import com.mongodb.MongoCommandException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/** What a migration would meet. It only reads. */
record Assessment(SourceCatalog catalog, Side target, Consumer<String> say) {
    private static final long WORTH_SHARDING_BYTES = 10L << 30;
    private static final int SAMPLE = 1_000;
    private static final double CROWDED_SHARE = 0.2;

    /** Returns whether all can move. */
    boolean report() {
        Map<Namespace, Definition> all = catalog.read();
        Set<Namespace> own = new Journal(target).entries().keySet();
        List<String> obstacles = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        long documents = 0;
        long bytes = 0;
        for (Definition each : all.values()) {
            Namespace name = each.name();
            if (each.obstacle() != null) {
                obstacles.add(name + " cannot move: " + each.obstacle());
                continue;
            }
            if (!each.hasDocuments()) {
                say.accept(name + ": a " + (each.isView() ? "view" : "global index"));
                continue;
            }
            BsonDocument stats = catalog.source().run(name, "collStats", Doc.doc());
            long count = each.isTimeSeries()
                    ? catalog.source().collection(name).estimatedDocumentCount()
                    : stats.getNumber("count").longValue();
            long size = stats.getNumber("size").longValue();
            documents += count;
            bytes += size;
            say.accept(String.format(
                    Locale.ROOT,
                    "%s: %,d documents, %,.1f MB, %d indexes%s",
                    name,
                    count,
                    size / 1e6,
                    each.indexes().size() + (each.isTimeSeries() ? 0 : 1),
                    each.placement().get("key") instanceof BsonDocument key ? ", sharded by " + key.toJson() : ""));
            if (!own.contains(name) && target.collection(name).find().first() != null) {
                obstacles.add("The target has documents in " + name + " already");
            }
            if (each.placement().get("key") instanceof BsonDocument key) {
                reviewKey(name, key, notes);
            } else if (size > WORTH_SHARDING_BYTES) {
                notes.add(name + " is large and has no shard key: --shard gives it one as it moves");
            }
        }
        say.accept(String.format(Locale.ROOT, "In all: %,d documents, %,.1f MB", documents, bytes / 1e6));
        reviewSource(all.keySet().stream().map(Namespace::database).collect(Collectors.toSet()), notes);
        Stream.concat(notes.stream(), obstacles.stream()).forEach(say);
        say.accept(obstacles.isEmpty() ? "Nothing stands in the way" : "--exclude leaves out what cannot move");
        return obstacles.isEmpty();
    }

    private void reviewKey(Namespace name, BsonDocument key, List<String> notes) {
        BsonArray fields =
                Doc.strings(key.keySet().stream().map(field -> "$" + field).toList());
        List<RawBsonDocument> values = catalog.source()
                .collection(name)
                .aggregate(List.of(
                        BsonDocument.parse("{$sample: {size: " + SAMPLE + "}}"),
                        new BsonDocument(
                                "$group",
                                Doc.doc()
                                        .add("_id", fields)
                                        .add("n", Doc.doc().add("$sum", 1))
                                        .build()),
                        BsonDocument.parse("{$sort: {n: -1}}")))
                .into(new ArrayList<>());
        long sampled = values.stream()
                .mapToLong(value -> value.getNumber("n").longValue())
                .sum();
        if (sampled < SAMPLE / 10) {
            return;
        }
        double share = values.get(0).getNumber("n").doubleValue() / sampled;
        BsonValue first = values.get(0).getArray("_id").get(0);
        if (share >= CROWDED_SHARE) {
            notes.add(String.format(
                    Locale.ROOT,
                    "The key of %s is worth a look: one value has %.0f%% of a sample, and stays on one shard",
                    name,
                    100 * share));
        }
        if (key.get(key.getFirstKey()) instanceof BsonNumber
                && (first.isObjectId() || first.isDateTime() || first.isTimestamp())) {
            notes.add("The key of " + name
                    + " is worth a look: it is ranged and begins with a time, which sends all inserts to one shard");
        }
    }

    private void reviewSource(Set<String> databases, List<String> notes) {
        Side source = catalog.source();
        BsonDocument hello = source.run("admin", Doc.doc().add("isMaster", 1));
        if (!hello.containsKey("setName") && !hello.containsKey("msg")) {
            notes.add("The source has no change streams, so stop its writes before the copy");
        }
        try {
            catalog.users(databases).stream()
                    .filter(user -> !user.getArray("authenticationRestrictions", new BsonArray())
                            .isEmpty())
                    .forEach(user ->
                            notes.add("The user " + user.getString("user").getValue()
                                    + " would be left out, for its authenticationRestrictions"));
        } catch (MongoCommandException e) {
            notes.add("Users would be left out, since the source does not show their credentials");
        }
        for (String database :
                Stream.concat(Stream.of("admin"), databases.stream()).toList()) {
            source
                    .client()
                    .getDatabase(database)
                    .listCollectionNames()
                    .authorizedCollections(true)
                    .into(new ArrayList<>())
                    .stream()
                    .filter(name ->
                            name.equals("system.js") || (database.equals("admin") && !name.startsWith("system.")))
                    .forEach(name -> notes.add(database + "." + name + " would be left out"));
        }
    }
}
