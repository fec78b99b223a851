package org.ostraca.router.handler;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.router.command.Activity;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.CommandTotals;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.command.Services;
import org.ostraca.router.command.SessionTransactions;
import org.ostraca.router.insight.NodeReports;
import org.ostraca.router.insight.ProcessSize;
import org.ostraca.router.insight.Product;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Cluster;
import org.ostraca.wire.WireServer;

/** What a router says about itself. */
final class StatusCommands {

    /** The commands that {@code opcounters} leaves out of {@code command}. It counts writes by their statements. */
    private static final Set<String> COUNTED_APART =
            Set.of("insert", "update", "delete", "bulkWrite", "find", "getMore");

    private StatusCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.pooled("serverStatus", Requirement.onCluster("serverStatus"), StatusCommands::serverStatus)
                        .withAnyOtherField(),
                Command.immediate(
                                "getLog",
                                Requirement.onCluster("getLog"),
                                StatusCommands::getLog,
                                Field.string("getLog").required())
                        .with(Command.Trait.ADMIN),
                Command.immediate("listCommands", Requirement.LOGIN, invocation -> listCommands()));
    }

    private static Doc serverStatus(Invocation invocation) {
        Activity activity = invocation.services().activity();
        List<CommandTotals> totals = activity.commandTotals();
        Map<String, Long> counts =
                totals.stream().collect(Collectors.toMap(CommandTotals::command, CommandTotals::total));
        Doc operations = Doc.doc()
                .add("insert", activity.statementCount("insert"))
                .add("query", (long) counts.getOrDefault("find", 0L))
                .add("update", activity.statementCount("update"))
                .add("delete", activity.statementCount("delete"))
                .add("getmore", (long) counts.getOrDefault("getMore", 0L))
                .add(
                        "command",
                        counts.entrySet().stream()
                                .filter(count -> !COUNTED_APART.contains(count.getKey()))
                                .mapToLong(Map.Entry::getValue)
                                .sum());
        Doc status = Doc.doc()
                .add("version", Product.MONGODB_VERSION)
                .add("process", "mongos")
                .add("pid", ProcessHandle.current().pid())
                .add("uptime", (double) TimeUnit.MILLISECONDS.toSeconds(activity.uptimeMillis()))
                .add("uptimeMillis", activity.uptimeMillis())
                .add("localTime", new BsonDateTime(invocation.env().hostMillis()))
                .add("opcounters", operations)
                .add("mem", ProcessSize.describe())
                .add("asserts", asserts(activity))
                .add("transactions", transactions(invocation.services()))
                .add(
                        "metrics",
                        Doc.doc()
                                .add("commands", commands(totals))
                                .add("cursor", Doc.doc().add("open", Doc.doc().add("total", (long)
                                        invocation.services().cursors().count()))));
        status.add("memory", invocation.cluster().memory().describe());
        if (invocation.arguments().flag("nodeMemory")) {
            status.addArray("nodeMemory", invocation.env().await(NodeReports.memory(invocation.cluster())));
        }
        if (invocation.arguments().flag("shardTransactions")) {
            status.add("shardTransactions", transactions(invocation.cluster()));
        }
        WireServer server = activity.server();
        BsonDocument sections = (server == null
                        ? status
                        : addTraffic(
                                status,
                                server,
                                totals.stream().mapToLong(CommandTotals::total).sum()))
                .build();
        sections.entrySet()
                .removeIf(section -> section.getValue().isDocument()
                        && !invocation.arguments().flag(section.getKey(), true));
        return Doc.doc().addAll(sections);
    }

    /** An error that is a bug of the server's counts as regular, and any other as a user's. */
    private static Doc asserts(Activity activity) {
        long bugs = activity.errorCounts().getOrDefault(ErrorCode.INTERNAL_ERROR.code(), 0L);
        return Doc.doc()
                .addCount("regular", bugs)
                .add("warning", 0)
                .add("msg", 0)
                .addCount("user", activity.errorCount() - bugs)
                .add("tripwire", 0)
                .add("rollovers", 0);
    }

    private static Doc commands(List<CommandTotals> ran) {
        Map<String, CommandTotals> all = new TreeMap<>();
        Stream.concat(Stream.of(Activity.UNKNOWN), CommandTable.COMMANDS.keySet().stream())
                .forEach(name -> all.put(name, CommandTotals.none(name)));
        ran.forEach(totals -> all.put(totals.command(), totals));
        Doc commands = Doc.doc();
        all.forEach((name, totals) -> commands.add(
                name,
                name.equals(Activity.UNKNOWN)
                        ? new BsonInt64(totals.total())
                        : Doc.doc()
                                .add("failed", totals.failed())
                                .add("total", totals.total())
                                .build()));
        return commands;
    }

    /** Those of this router's clients. */
    private static Doc transactions(Services services) {
        List<SessionTransactions.Entry> open = services.transactions().listOpen();
        Set<TransactionId> running = services.running().list().stream()
                .flatMap(command -> Stream.ofNullable(command.transactionNumber()))
                .collect(Collectors.toSet());
        long active = open.stream()
                .filter(entry -> running.contains(entry.transaction().id()))
                .count();
        SessionTransactions.Totals totals = services.transactions().totals();
        return Doc.doc()
                .add("currentOpen", (long) open.size())
                .add("currentActive", active)
                .add("currentInactive", open.size() - active)
                .add("totalStarted", totals.started())
                .add("totalCommitted", totals.committed())
                .add("totalAborted", totals.aborted());
    }

    /** Those that hold locks, counted once for each shard. It asks every shard, so it is reported only on request. */
    private static Doc transactions(Cluster cluster) {
        List<ReadRequest.Transactions> counts = cluster.env().await(cluster.countTransactions());
        long prepared =
                counts.stream().mapToLong(ReadRequest.Transactions::prepared).sum();
        return Doc.doc()
                .add(
                        "currentOpen",
                        prepared
                                + counts.stream()
                                        .mapToLong(ReadRequest.Transactions::open)
                                        .sum())
                .add("currentPrepared", prepared);
    }

    private static Doc addTraffic(Doc status, WireServer server, long requests) {
        return status.add("host", "localhost:" + server.port())
                .add(
                        "connections",
                        Doc.doc()
                                .add("current", server.openConnections())
                                .add("available", server.maxConnections() - server.openConnections())
                                .addCount("totalCreated", server.totalConnections()))
                .add(
                        "network",
                        Doc.doc()
                                .add("bytesIn", server.bytesIn())
                                .add("bytesOut", server.bytesOut())
                                .add("physicalBytesIn", server.bytesIn())
                                .add("physicalBytesOut", server.bytesOut())
                                .add("numRequests", requests));
    }

    /** mongosh asks for the warnings of the start, and a router that has any does not start. */
    private static Doc getLog(Invocation invocation) {
        return switch (invocation.arguments().string("getLog")) {
            case "*" -> Doc.doc().add("names", Doc.strings(List.of("startupWarnings")));
            case "startupWarnings" -> Doc.doc().add("totalLinesWritten", 0).addArray("log", List.of());
            default ->
                throw ErrorCode.BAD_VALUE.error(
                        "The only log kept in memory is startupWarnings: see the process's output");
        };
    }

    private static Doc listCommands() {
        Doc commands = Doc.doc();
        new TreeMap<>(CommandTable.COMMANDS)
                .forEach((name, command) ->
                        commands.add(name, Doc.doc().add("adminOnly", command.has(Command.Trait.ADMIN))));
        return Doc.doc().add("commands", commands);
    }
}
