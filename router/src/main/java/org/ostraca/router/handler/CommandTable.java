package org.ostraca.router.handler;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.StoredValues;

/** Every command that the router answers. */
public final class CommandTable {
    private static final Set<String> LOWER_CASE = Set.of(
            "addShard",
            "addShardToZone",
            "buildInfo",
            "collStats",
            "dataSize",
            "dbStats",
            "enableSharding",
            "findAndModify",
            "flushRouterConfig",
            "listShards",
            "mapReduce",
            "moveChunk",
            "removeShard",
            "removeShardFromZone",
            "shardCollection");

    public static final Map<String, Command> COMMANDS = Stream.of(
                    HandshakeCommands.rows(),
                    StatusCommands.rows(),
                    LoginCommands.rows(),
                    UserCommands.rows(),
                    RoleCommands.rows(),
                    MergeUsersCommand.rows(),
                    SessionCommands.rows(),
                    TransactionCommands.rows(),
                    ReadCommands.rows(),
                    CursorCommands.rows(),
                    MapReduceCommand.rows(),
                    RoutineCommands.rows(),
                    WriteCommands.rows(),
                    BulkWriteCommand.rows(),
                    OperationCommands.rows(),
                    ExplainCommand.rows(),
                    CollectionCommands.rows(),
                    IndexCommands.rows(),
                    ShardingCommands.rows(),
                    RangeCommands.rows(),
                    ClusterCommands.rows(),
                    NodeCommands.rows(),
                    QuotaCommands.rows(),
                    InsightCommands.rows(),
                    GlobalIndexCommands.rows(),
                    SearchIndexCommands.rows(),
                    DraftCommands.rows(),
                    SizeCommands.rows(),
                    StorageCommands.rows(),
                    IndexFilterCommands.rows(),
                    QuerySettingsCommands.rows(),
                    IntegrityCommands.rows(),
                    HostCommands.rows())
            .flatMap(List::stream)
            .map(StoredValues::screened)
            .flatMap(command -> spellings(command).map(name -> Map.entry(name, command)))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    private CommandTable() {}

    /** Its name, and that in lower case if a mongos takes it. */
    private static Stream<String> spellings(Command command) {
        return LOWER_CASE.contains(command.name())
                ? Stream.of(command.name(), command.name().toLowerCase(Locale.ROOT))
                : Stream.of(command.name());
    }
}
