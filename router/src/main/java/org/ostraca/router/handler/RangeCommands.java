package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.RangeChange;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.routing.Cluster;

/** Splitting, merging and moving the ranges of a ranged key by hand, and pinning them to zones. */
final class RangeCommands {
    private static final Fields ZONE = Fields.of(
            Field.document("min").required(),
            Field.document("max").required(),
            Field.string("zone").required());

    private RangeCommands() {}

    static List<Command> rows() {
        return Stream.of(
                        onRanges(
                                "split",
                                "splitChunk",
                                RangeCommands::split,
                                Field.document("find"),
                                bounds(),
                                Field.document("middle")),
                        onRanges("mergeChunks", "splitChunk", RangeCommands::merge, bounds().required()),
                        onRanges(
                                "mergeAllChunksOnShard",
                                "splitChunk",
                                invocation -> change(
                                        invocation,
                                        new RangeChange.MergeAll(
                                                invocation.arguments().string("shard"))),
                                Field.string("shard").required()),
                        moving(
                                "moveChunk",
                                RangeCommands::moveChunk,
                                Field.string("to").required(),
                                Field.document("find"),
                                bounds()),
                        moving(
                                "moveRange",
                                RangeCommands::moveRange,
                                Field.string("toShard").required(),
                                Field.document("min"),
                                Field.document("max")),
                        onRanges(
                                "updateZoneKeyRange",
                                "enableSharding",
                                RangeCommands::pin,
                                Field.document("min").required(),
                                Field.document("max").required(),
                                Field.string("zone")),
                        membership("addShardToZone", true),
                        membership("removeShardFromZone", false))
                .map(command -> command.with(Command.Trait.ADMIN))
                .toList();
    }

    private static Command onRanges(String name, String action, Command.Handler handler, Field... own) {
        return Command.ddl(
                        name,
                        Requirement.onNamespace(action),
                        handler,
                        Stream.concat(Stream.of(Field.string(name).required()), Stream.of(own))
                                .toArray(Field[]::new))
                .with(Command.Trait.QUOTES_DOCUMENTS);
    }

    /** Every move is replicated, takes a range of any size, and has cleaned up when it returns. */
    private static Command moving(String name, Command.Handler handler, Field... own) {
        Stream<Field> moot = Stream.of(
                        "_secondaryThrottle", "secondaryThrottle", "_waitForDelete", "waitForDelete", "forceJumbo")
                .map(Field::any);
        return onRanges(
                name, "moveChunk", handler, Stream.concat(moot, Stream.of(own)).toArray(Field[]::new));
    }

    private static Field bounds() {
        return Field.documents("bounds").where((path, value) -> {
            if (value.asArray().size() != 2) {
                throw ErrorCode.BAD_VALUE.error("'" + path + "' must be a lower and an upper bound");
            }
        });
    }

    private static CompletableFuture<BsonDocument> change(Invocation invocation, RangeChange change) {
        return invocation.cluster().change(new Ddl.ChangeRanges(ShardingCommands.target(invocation), change));
    }

    private static CompletableFuture<BsonDocument> split(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        if (Stream.of("find", "bounds", "middle").filter(arguments::has).count() != 1) {
            throw ErrorCode.BAD_VALUE.error(
                    "Give one of 'middle', to split at a value, and 'find' or 'bounds', to halve a chunk");
        }
        return change(
                invocation,
                arguments.has("middle")
                        ? new RangeChange.SplitAt(arguments.documentOrEmpty("middle"))
                        : new RangeChange.SplitInHalf(chunk(arguments)));
    }

    private static RangeChange.Choice chunk(Arguments arguments) {
        if (arguments.has("find") == arguments.has("bounds")) {
            throw ErrorCode.INVALID_OPTIONS.error("Name the chunk by either 'find' or 'bounds'");
        }
        return arguments.value("bounds") instanceof BsonArray bounds
                ? new RangeChange.Choice(
                        bounds.get(0).asDocument(), bounds.get(1).asDocument())
                : new RangeChange.Choice(arguments.documentOrEmpty("find"), null);
    }

    private static CompletableFuture<BsonDocument> merge(Invocation invocation) {
        RangeChange.Choice all = chunk(invocation.arguments());
        return change(invocation, new RangeChange.Merge(all.min(), requireNonNull(all.max())));
    }

    private static CompletableFuture<BsonDocument> moveChunk(Invocation invocation) {
        Deadline clock = new Deadline(invocation.env(), 0);
        String shard = invocation.arguments().string("to");
        RangeChange move = new RangeChange.MoveChunk(chunk(invocation.arguments()), shard);
        return readyForRanges(invocation.cluster(), shard)
                .thenCompose(ready -> change(invocation, move))
                .thenApply(moved ->
                        Doc.doc().addCount("millis", clock.elapsedMillis()).build());
    }

    private static CompletableFuture<BsonDocument> moveRange(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        String shard = arguments.string("toShard");
        RangeChange move = new RangeChange.MoveRange(
                (BsonDocument) arguments.value("min"), (BsonDocument) arguments.value("max"), shard);
        return readyForRanges(invocation.cluster(), shard).thenCompose(ready -> change(invocation, move));
    }

    private static CompletableFuture<BsonDocument> readyForRanges(Cluster cluster, String shard) {
        return cluster.topology()
                .thenCompose(topology -> topology.buckets().countOf(shard) > 0
                        ? completedFuture(RawDocument.EMPTY)
                        : cluster.change(new Ddl.GiveFirstBucket(shard)));
    }

    private static CompletableFuture<BsonDocument> pin(Invocation invocation) {
        if (!invocation.request().body().containsKey("zone")) {
            throw ErrorCode.NO_SUCH_KEY.error("Name the 'zone', or give null to unpin the range");
        }
        return change(invocation, pinOf(invocation.arguments()));
    }

    private static RangeChange.Pin pinOf(Arguments arguments) {
        return new RangeChange.Pin(
                arguments.documentOrEmpty("min"),
                arguments.documentOrEmpty("max"),
                arguments.value("zone") instanceof BsonString zone ? zone.getValue() : null);
    }

    static Ddl.Zones zonesOf(BsonArray zones) {
        return new Ddl.Zones(zones.stream()
                .map(zone -> pinOf(ZONE.check("zones", zone.asDocument())))
                .toList());
    }

    private static Command membership(String name, boolean member) {
        Command.Handler handler = invocation -> {
            Cluster cluster = invocation.cluster();
            String shard = invocation.arguments().string(name);
            Ddl change = new Ddl.SetShardZone(shard, invocation.arguments().string("zone"), member);
            return member
                    ? readyForRanges(cluster, shard).thenCompose(ready -> cluster.change(change))
                    : cluster.change(change);
        };
        return Command.ddl(
                name,
                Requirement.onCluster("enableSharding"),
                handler,
                Field.string(name).required(),
                Field.string("zone").required());
    }
}
