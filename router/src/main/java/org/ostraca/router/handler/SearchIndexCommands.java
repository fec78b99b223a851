package org.ostraca.router.handler;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.index.VectorOptions;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.SearchIndexes;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;

/** Atlas's commands for search indexes. Each returns when the index is as it asks. */
final class SearchIndexCommands {
    private static final Fields INDEX = Fields.of(
            Field.string("name"),
            Field.string("type"),
            Field.document("definition").required());

    private SearchIndexCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.ddl(
                        "createSearchIndexes",
                        Requirement.onCollection("createSearchIndexes"),
                        SearchIndexCommands::create,
                        Field.documents("indexes").required()),
                Command.ddl(
                        "updateSearchIndex",
                        Requirement.onCollection("updateSearchIndex"),
                        SearchIndexCommands::update,
                        Field.string("id"),
                        Field.string("name"),
                        Field.document("definition").required()),
                Command.ddl(
                        "dropSearchIndex",
                        Requirement.onCollection("dropSearchIndex"),
                        SearchIndexCommands::drop,
                        Field.string("id"),
                        Field.string("name")));
    }

    private static CompletableFuture<BsonDocument> create(Invocation invocation) {
        List<BsonDocument> specs = new ArrayList<>();
        for (BsonDocument index : invocation.arguments().documents("indexes")) {
            Arguments given = INDEX.check("indexes", index);
            specs.add(options(
                    given.has("name") ? given.required("name") : new BsonString("default"),
                    given.has("type") ? given.required("type") : new BsonString("search"),
                    given));
        }
        if (specs.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("createSearchIndexes needs at least one index");
        }
        return invocation
                .cluster()
                .create(new Ddl.CreateIndexes(invocation.namespace(), specs, false), invocation.operation())
                .exceptionally(failure -> {
                    OstracaException error = OstracaException.from(failure);
                    throw error.is(ErrorCode.INDEX_OPTIONS_CONFLICT) || error.is(ErrorCode.INDEX_KEY_SPECS_CONFLICT)
                            ? ErrorCode.INDEX_ALREADY_EXISTS.error(String.valueOf(error.getMessage()))
                            : error;
                })
                .thenCompose(created -> invocation.cluster().existing(invocation.namespace()))
                .thenApply(route -> Doc.doc()
                        .addArray(
                                "indexesCreated",
                                specs.stream()
                                        .flatMap(spec -> new SearchIndexes(route.collection())
                                                        .describe(
                                                                null,
                                                                spec.getString("name")
                                                                        .getValue())
                                                        .stream())
                                        .map(index -> Doc.doc()
                                                .add("id", index.get("id"))
                                                .add("name", index.get("name"))
                                                .build())
                                        .toList())
                        .build());
    }

    private static BsonDocument options(BsonValue name, BsonValue type, Arguments given) {
        return Doc.doc()
                .add("name", name)
                .add(VectorOptions.ATLAS, Doc.doc().add("type", type).add("definition", given.required("definition")))
                .build();
    }

    private static CompletableFuture<BsonDocument> update(Invocation invocation) {
        return named(invocation).thenCompose(index -> invocation
                .cluster()
                .change(new Ddl.Modify(
                        invocation.namespace(),
                        RawDocument.EMPTY,
                        options(index.getString("name"), index.getString("type"), invocation.arguments()),
                        false)));
    }

    private static CompletableFuture<BsonDocument> drop(Invocation invocation) {
        return named(invocation)
                .thenCompose(index -> invocation
                        .cluster()
                        .change(new Ddl.DropIndexes(
                                invocation.namespace(), new BsonArray(List.of(index.getString("name"))), true)))
                .thenApply(dropped -> new BsonDocument());
    }

    private static CompletableFuture<BsonDocument> named(Invocation invocation) {
        Arguments given = invocation.arguments();
        String id = given.has("id") ? given.required("id").asString().getValue() : null;
        String name = given.has("name") ? given.required("name").asString().getValue() : null;
        if ((id == null) == (name == null)) {
            throw ErrorCode.INVALID_OPTIONS.error("Name the search index by either 'name' or 'id'");
        }
        return invocation.cluster().existing(invocation.namespace()).thenApply(route -> new SearchIndexes(
                        route.collection())
                .describe(id, name).stream()
                        .findFirst()
                        .orElseThrow(() -> ErrorCode.INDEX_NOT_FOUND.error(
                                "There is no search index '" + (name != null ? name : id) + "'")));
    }
}
