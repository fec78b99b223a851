package org.ostraca.router.handler;

import java.util.List;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.NodeReports;
import org.ostraca.router.option.Field;

/** Listing the shard nodes, and draining one. */
final class NodeCommands {
    private NodeCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.of("listNodes", Requirement.onCluster("listShards"), invocation -> NodeReports.of(
                                        invocation.cluster())
                                .thenApply(nodes ->
                                        Doc.doc().addArray("nodes", nodes).build()))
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
}
