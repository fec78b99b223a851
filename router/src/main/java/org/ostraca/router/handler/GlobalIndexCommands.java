package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;

/** Creating global secondary indexes, and asking how far behind they are. They are dropped like collections. */
final class GlobalIndexCommands {
    private GlobalIndexCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.ddl(
                        "createGlobalIndex",
                        DataNeeds::createGlobalIndex,
                        GlobalIndexCommands::create,
                        Field.string("source").required(),
                        Field.document("key").required(),
                        Field.flag("hierarchical"),
                        Field.array("include", BsonType.STRING)),
                Command.of("globalIndexStatus", Requirement.onCollection("collStats"), GlobalIndexCommands::status));
    }

    private static CompletableFuture<BsonDocument> create(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        Namespace source = Namespace.of(invocation.database(), arguments.string("source"));
        ShardKey key = ShardKey.parse(arguments.documentOrEmpty("key"), false, arguments.flag("hierarchical"));
        GlobalIndex index = arguments.value("include") instanceof BsonArray fields
                ? GlobalIndex.including(
                        source,
                        fields.stream()
                                .map(field -> field.asString().getValue())
                                .toList(),
                        key)
                : new GlobalIndex(source, null);
        return invocation.cluster().change(new Ddl.CreateGlobalIndex(invocation.namespace(), index, key, false));
    }

    private static CompletableFuture<BsonDocument> status(Invocation invocation) {
        return invocation
                .cluster()
                .ask(ReplicaGroup.CATALOG, new CatalogRequest.InspectGlobalIndex(invocation.namespace()))
                .thenApply(state -> Doc.doc()
                        .add("state", state.ready() ? "ready" : "building")
                        .addCount("lagMillis", state.lagMillis())
                        .addCount("skipped", state.skipped())
                        .build());
    }
}
