package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.Census;
import org.ostraca.router.insight.SizeReports;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;

/** listDatabases, dbStats and collStats. */
final class SizeCommands {
    private static final long MEGABYTE = 1024 * 1024;

    private SizeCommands() {}

    static List<Command> rows() {
        Command database = Command.pooled(
                "dbStats",
                Requirement.onDatabase("dbStats"),
                SizeCommands::databaseStats,
                Field.positive("scale"),
                Field.flag("freeStorage"));
        return List.of(
                Command.pooled(
                                "listDatabases",
                                Requirement.LOGIN,
                                SizeCommands::listDatabases,
                                Field.document("filter"),
                                Field.flag("nameOnly"),
                                Field.flag("authorizedDatabases"))
                        .with(Command.Trait.ADMIN),
                database,
                Command.pooled(
                        "collStats",
                        Requirement.onCollection("collStats"),
                        SizeCommands::collectionStats,
                        Field.positive("scale"),
                        Field.flag("verbose")));
    }

    private static Doc listDatabases(Invocation invocation) {
        Filter filter = Filter.parse(
                invocation.arguments().documentOrEmpty("filter"),
                invocation.operation().context(null));
        Caller caller = invocation.caller();
        boolean all = caller.may(Need.onCluster("listDatabases"));
        if (!all && !invocation.arguments().flag("authorizedDatabases", true)) {
            throw ErrorCode.UNAUTHORIZED.error("Listing every database takes listDatabases on the cluster");
        }
        Predicate<BsonDocument> listed =
                database -> ((all && !invocation.arguments().flag("authorizedDatabases"))
                                || caller.sees(database.getString("name").getValue(), ""))
                        && filter.matches(database);
        if (invocation.arguments().flag("nameOnly")) {
            Stream<BsonDocument> names = invocation
                    .env()
                    .await(invocation.cluster().databases())
                    .stream()
                    .map(name -> Doc.doc().add("name", name).build());
            return Doc.doc().addArray("databases", names.filter(listed).toList());
        }
        List<BsonDocument> databases = new ArrayList<>();
        Census census = Census.ofDatabase(invocation.cluster(), null);
        Map<String, List<Census.Part>> byDatabase =
                census.by(part -> part.collection().namespace().database());
        census.views().forEach(view -> byDatabase.putIfAbsent(view.namespace().database(), List.of()));
        byDatabase.forEach((name, parts) -> {
            Map<String, Long> byShard = new TreeMap<>();
            parts.forEach(part -> byShard.merge(part.shard(), Census.totalBytes(List.of(part)), Long::sum));
            Doc shards = Doc.doc();
            byShard.forEach((shard, bytes) -> shards.add(shard, (long) bytes));
            databases.add(Doc.doc()
                    .add("name", name)
                    .add("sizeOnDisk", Census.totalBytes(parts))
                    .add("empty", false)
                    .add("shards", shards)
                    .build());
        });
        databases.removeIf(listed.negate());
        long total = databases.stream()
                .mapToLong(database -> database.getInt64("sizeOnDisk").getValue())
                .sum();
        return Doc.doc()
                .addArray("databases", databases)
                .add("totalSize", total)
                .add("totalSizeMb", total / MEGABYTE);
    }

    private static Doc databaseStats(Invocation invocation) {
        String name = invocation.database();
        long scale = invocation.arguments().number("scale", 1);
        Census census = Census.ofDatabase(invocation.cluster(), name);
        Doc raw = Doc.doc();
        census.by(Census.Part::shard)
                .forEach((shard, parts) -> raw.add(
                        census.topology().group(shard).host(),
                        SizeReports.database(
                                        name,
                                        parts,
                                        0,
                                        List.of(requireNonNull(census.shards().get(shard))),
                                        scale)
                                .add("ok", 1.0)));
        return SizeReports.database(
                        name,
                        census.parts(),
                        census.views().size(),
                        census.shards().values(),
                        scale)
                .add("raw", raw);
    }

    private static Doc collectionStats(Invocation invocation) {
        long scale = invocation.arguments().number("scale", 1);
        Census census = Census.ofCollection(invocation.cluster(), invocation.namespace());
        Doc shards = Doc.doc();
        census.by(Census.Part::shard)
                .forEach((shard, parts) -> shards.add(shard, SizeReports.collection(parts, scale)));
        return SizeReports.collection(census.parts(), scale)
                .add("ns", invocation.namespace().toString())
                .add("sharded", census.parts().get(0).collection().isSharded())
                .add("shards", shards);
    }
}
