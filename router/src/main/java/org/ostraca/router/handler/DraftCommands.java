package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.DraftOptions;
import org.ostraca.router.option.Field;

/** Keeping and committing the {@linkplain Namespace#isDraft drafts} of a restore, which the usual commands make and fill. */
final class DraftCommands {
    private DraftCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.of(
                        "keepDrafts",
                        Requirement.LOGIN,
                        DraftCommands::keep,
                        Field.string("keepDrafts").required()),
                Command.ddl(
                        "commitDrafts",
                        DataNeeds::commitDrafts,
                        invocation -> invocation
                                .cluster()
                                .change(new Ddl.CommitDrafts(
                                        DraftOptions.renamings(invocation.database(), invocation.arguments()),
                                        invocation.arguments().flag("dropTargets"))),
                        Field.document("commitDrafts").required(),
                        Field.bool("dropTargets")));
    }

    /** It names any one of its maker's drafts, and keeps all of them. */
    private static CompletableFuture<BsonDocument> keep(Invocation invocation) {
        if (!invocation.namespace().isDraft()) {
            throw ErrorCode.BAD_VALUE.error("keepDrafts takes the name of a draft");
        }
        return invocation
                .cluster()
                .ask(ReplicaGroup.CATALOG, new CatalogRequest.KeepDraft(invocation.namespace()))
                .thenApply(done -> RawDocument.EMPTY);
    }
}
