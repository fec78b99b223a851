package org.ostraca.router.handler;

import java.util.List;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.NodeReports;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.Need;

/** Listing the shard nodes, draining one, and following a recovery. */
final class NodeCommands {
    private NodeCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.of("listNodes", Requirement.onCluster("listShards"), invocation -> NodeReports.of(
                                        invocation.cluster())
                                .thenApply(nodes ->
                                        Doc.doc().addArray("nodes", nodes).build()))
                        .with(Command.Trait.ADMIN),
                // Its findings show the values of keys.
                Command.of(
                                "recoveryStatus",
                                invocation -> List.of(Need.onCluster("listShards"), Need.onDatabase("find", "")),
                                invocation -> invocation
                                        .cluster()
                                        .ask(ReplicaGroup.CATALOG, new CatalogRequest.ReadRecovery())
                                        .thenApply(NodeCommands::describe))
                        .with(Command.Trait.ADMIN),
                Command.ddl(
                                "drainNode",
                                Requirement.onCluster("removeShard"),
                                invocation -> invocation
                                        .cluster()
                                        .change(new Ddl.DrainNode(
                                                invocation.arguments().string("drainNode"),
                                                invocation.arguments().flag("cancel"))),
                                Field.string("drainNode").required(),
                                Field.flag("cancel"))
                        .with(Command.Trait.ADMIN));
    }

    private static BsonDocument describe(CatalogRequest.RecoveryStatus status) {
        Recovery recovery = status.recovery();
        String waitingFor = status.waitingFor();
        String state = recovery.stage() != Recovery.Stage.DONE || waitingFor != null
                ? "checking"
                : recovery.groups().isEmpty() ? "none" : "done";
        return Doc.doc()
                .add("state", state)
                .add("waitingFor", waitingFor == null ? null : new BsonString(waitingFor))
                .addArray(
                        "groups",
                        recovery.groups().stream()
                                .map(group -> Doc.doc()
                                        .add("name", group.name())
                                        .add("since", new BsonDateTime(HybridClock.toMillis(group.noticed())))
                                        .build())
                                .toList())
                .add("findings", Doc.strings(recovery.findings()))
                .add("moreFindings", recovery.unlisted())
                .build();
    }
}
