package org.ostraca.router.handler;

import com.sun.management.OperatingSystemMXBean;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.link.Link;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.GenericOptions;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.ProcessSize;
import org.ostraca.router.insight.Product;
import org.ostraca.router.option.Field;
import org.ostraca.router.read.ClientCursors;
import org.ostraca.wire.PortTls;
import org.ostraca.wire.WireServer;

/** What a router says about its host, its start and its connections, and its own parameters. */
final class HostCommands {
    private static final long MEGABYTE = 1024 * 1024;
    private static final String CURSOR_TIMEOUT = "cursorTimeoutMillis";

    /** That of users with SCRAM credentials. mongorestore compares it with a dump's. */
    private static final int AUTH_SCHEMA_VERSION = 5;

    private HostCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.pooled("hostInfo", Requirement.onCluster("hostInfo"), HostCommands::hostInfo),
                Command.immediate("getCmdLineOpts", Requirement.onCluster("getCmdLineOpts"), HostCommands::commandLine)
                        .with(Command.Trait.ADMIN),
                Command.pooled("connPoolStats", Requirement.onCluster("connPoolStats"), HostCommands::connections),
                Command.immediate("whatsmyuri", Requirement.OPEN, invocation -> Doc.doc()
                        .add(
                                "you",
                                NetUtil.toSocketAddressString(
                                        invocation.request().connection().remoteAddress()))),
                Command.immediate("flushRouterConfig", Requirement.onCluster("flushRouterConfig"), HostCommands::flush)
                        .with(Command.Trait.ADMIN),
                Command.immediate("getParameter", Requirement.onCluster("getParameter"), HostCommands::getParameter)
                        .withAnyOtherField()
                        .with(Command.Trait.ADMIN),
                Command.pooled(
                        "rotateCertificates",
                        Requirement.onCluster("rotateCertificates"),
                        HostCommands::rotateCertificates,
                        Field.string("message")),
                Command.immediate(
                                "setParameter",
                                Requirement.onCluster("setParameter"),
                                HostCommands::setParameter,
                                Field.positive(CURSOR_TIMEOUT))
                        .withAnyOtherField()
                        .with(Command.Trait.ADMIN));
    }

    /** In a container, Java gives the container's memory and cores. */
    private static Doc hostInfo(Invocation invocation) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long memory = system.getTotalMemorySize() / MEGABYTE;
        return Doc.doc()
                .add(
                        "system",
                        Doc.doc()
                                .add(
                                        "currentTime",
                                        new BsonDateTime(invocation.env().hostMillis()))
                                .add("hostname", ProcessSize.hostName())
                                .add("cpuAddrSize", Long.SIZE)
                                .add("memSizeMB", memory)
                                .add("memLimitMB", memory)
                                .add("numCores", system.getAvailableProcessors())
                                .add("numCoresAvailableToProcess", system.getAvailableProcessors())
                                .add("cpuArch", system.getArch()))
                .add(
                        "os",
                        Doc.doc()
                                .add("type", system.getName())
                                .add("name", system.getName())
                                .add("version", system.getVersion()))
                .add("extra", Doc.doc().add("javaVersion", Runtime.version().toString()));
    }

    /** The arguments of a program that embeds Ostraca are not Ostraca's to show. */
    private static Doc commandLine(Invocation invocation) {
        List<String> arguments = Stream.of(
                        ProcessHandle.current().info().arguments().orElse(new String[0]))
                .dropWhile(argument -> !argument.endsWith("ostraca.jar"))
                .toList();
        WireServer server = invocation.services().activity().server();
        return Doc.doc()
                .add("argv", Doc.strings(arguments))
                .add(
                        "parsed",
                        Doc.doc()
                                .add("net", Doc.doc().add("port", server == null ? null : new BsonInt32(server.port())))
                                .add(
                                        "security",
                                        Doc.doc()
                                                .add(
                                                        "authorization",
                                                        invocation
                                                                        .services()
                                                                        .security()
                                                                        .isEnforced()
                                                                ? "enabled"
                                                                : "disabled")));
    }

    /** A router has one connection to each node, which all requests share. */
    private static Doc connections(Invocation invocation) {
        Link.Connections connections = invocation.cluster().connections();
        Doc hosts = Doc.doc();
        connections.open().forEach(address -> hosts.add(address, Doc.doc().add("available", 1)));
        Doc groups = Doc.doc();
        for (ReplicaGroup group :
                invocation.env().await(invocation.cluster().topology()).groups()) {
            groups.add(
                    group.name(),
                    Doc.doc()
                            .addArray(
                                    "hosts",
                                    group.nodes().stream()
                                            .map(node -> Doc.doc()
                                                    .add("addr", node.linkAddress())
                                                    .build())
                                            .toList()));
        }
        return Doc.doc()
                .add("totalAvailable", connections.open().size())
                .addCount("totalCreated", connections.created())
                .add("hosts", hosts)
                .add("replicaSets", groups);
    }

    private static Doc flush(Invocation invocation) {
        invocation.cluster().forgetAll();
        return Doc.doc().add("flushed", true);
    }

    private static BsonDocument parameters(Invocation invocation) {
        return Doc.doc()
                .add("authSchemaVersion", AUTH_SCHEMA_VERSION)
                .add(CURSOR_TIMEOUT, invocation.services().cursors().idleMillis())
                .add("featureCompatibilityVersion", Doc.doc().add("version", Product.FEATURE_VERSION))
                .addCount("transactionLifetimeLimitSeconds", Transaction.LIFE.toSeconds())
                .build();
    }

    private static Doc getParameter(Invocation invocation) {
        BsonDocument parameters = parameters(invocation);
        String known = String.join(", ", parameters.keySet());
        boolean all = invocation.subject().equals(new BsonString("*"))
                || (invocation.subject() instanceof BsonDocument options
                        && BsonBoolean.TRUE.equals(options.get("allParameters")));
        parameters.keySet().removeIf(name -> !all && !invocation.arguments().has(name));
        if (parameters.isEmpty()) {
            throw ErrorCode.INVALID_OPTIONS.error("The only parameters are " + known);
        }
        return Doc.doc().addAll(parameters);
    }

    private static Doc setParameter(Invocation invocation) {
        List<String> names = invocation.request().body().keySet().stream()
                .skip(1)
                .filter(name -> !GenericOptions.isGeneric(name))
                .toList();
        if (!names.equals(List.of(CURSOR_TIMEOUT)) || !invocation.arguments().has(CURSOR_TIMEOUT)) {
            throw ErrorCode.INVALID_OPTIONS.error("The only parameter of a router that can be set is " + CURSOR_TIMEOUT
                    + ". See getClusterParameter for those of the cluster");
        }
        ClientCursors cursors = invocation.services().cursors();
        Doc reply = Doc.doc().add("was", cursors.idleMillis());
        cursors.setIdleMillis(invocation.arguments().number(CURSOR_TIMEOUT, 0));
        return reply;
    }

    private static Doc rotateCertificates(Invocation invocation) {
        WireServer server = invocation.services().activity().server();
        PortTls tls = server == null ? null : server.tls();
        try {
            if (tls != null) {
                tls.reload();
            }
        } catch (IOException e) {
            throw ErrorCode.INVALID_SSL_CONFIGURATION.error("The certificate stays as it was: " + e.getMessage());
        }
        return Doc.doc();
    }
}
