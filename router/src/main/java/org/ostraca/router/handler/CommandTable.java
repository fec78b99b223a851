package org.ostraca.router.handler;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.StoredValues;

/** Every command that the router answers. */
public final class CommandTable {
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
                    DraftCommands.rows(),
                    SizeCommands.rows())
            .flatMap(List::stream)
            .map(StoredValues::screened)
            .collect(Collectors.toUnmodifiableMap(Command::name, Function.identity()));

    private CommandTable() {}
}
