package org.ostraca.router.handler;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Route;
import org.ostraca.router.shape.QueryShape;
import org.ostraca.router.shape.Steering;

/** Index filters, and the plan cache that shards do without. */
final class IndexFilterCommands {
    private static final List<String> SHAPE = List.of("query", "sort", "projection", "collation");

    private IndexFilterCommands() {}

    static List<Command> rows() {
        Requirement filtering = Requirement.onCollection("planCacheIndexFilter");
        Field[] shape = SHAPE.stream()
                .map(name -> Field.any(name).where(IndexFilterCommands::checkDocument))
                .toArray(Field[]::new);
        return List.of(
                Command.pooled(
                        "planCacheClear",
                        Requirement.onCollection("planCacheWrite"),
                        invocation -> {
                            shapeOf(invocation);
                            return Doc.doc();
                        },
                        shape),
                Command.pooled("planCacheListFilters", filtering, IndexFilterCommands::list),
                Command.pooled("planCacheClearFilters", filtering, IndexFilterCommands::clear, shape),
                Command.pooled(
                        "planCacheSetFilter",
                        filtering,
                        IndexFilterCommands::set,
                        Stream.concat(Stream.of(shape), Stream.of(Field.any("indexes")))
                                .toArray(Field[]::new)));
    }

    private static void checkDocument(String name, BsonValue value) {
        if (!value.isDocument()) {
            throw ErrorCode.BAD_VALUE.error(name + " must be a document");
        }
    }

    /** Null if the command names no shape. */
    private static @Nullable QueryShape shapeOf(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        BsonDocument query = arguments.document("query");
        if (query == null) {
            if (SHAPE.stream().anyMatch(arguments::has)) {
                throw ErrorCode.BAD_VALUE.error("sort, projection and collation need a query");
            }
            return null;
        }
        Filter.forFind(query, invocation.operation().context(null));
        Doc find = Doc.doc().add("find", invocation.namespace().collection()).add("filter", query);
        SHAPE.stream().skip(1).forEach(part -> find.add(part, arguments.document(part)));
        return QueryShape.of(invocation.database(), find.build());
    }

    private static Doc set(Invocation invocation) {
        QueryShape shape = shapeOf(invocation);
        if (shape == null) {
            throw ErrorCode.BAD_VALUE.error("An index filter needs a query");
        }
        if (!(invocation.arguments().value("indexes") instanceof BsonArray indexes)
                || indexes.isEmpty()
                || !indexes.stream().allMatch(QuerySettingsCommands::namesIndex)) {
            throw ErrorCode.BAD_VALUE.error("indexes must list at least one index, by name or by key pattern");
        }
        Route route = invocation
                .env()
                .await(invocation.cluster().lookup(invocation.namespace()))
                .orElseThrow(() -> ErrorCode.BAD_VALUE.error("There is no collection " + invocation.namespace()));
        Doc shown = Doc.doc();
        SHAPE.forEach(part -> shown.add(
                part,
                part.equals("collation")
                        ? invocation.arguments().nonEmpty(part)
                        : invocation.arguments().documentOrEmpty(part)));
        BsonDocument filter = shown.add("indexes", indexes)
                .add("ns", invocation.namespace().toString())
                .add(Steering.LINEAGE, new BsonInt64(route.collection().stored().lineage()))
                .build();
        QuerySettingsCommands.steer(invocation, ended(invocation), new BsonDocument(Steering.filterKey(shape), filter));
        return Doc.doc();
    }

    private static Doc list(Invocation invocation) {
        Map<String, BsonDocument> own = ownFilters(invocation);
        own.keySet().removeAll(ended(invocation));
        return Doc.doc()
                .addArray(
                        "filters",
                        own.values().stream()
                                .map(filter -> {
                                    BsonDocument shown =
                                            Doc.doc().addAll(filter).build();
                                    shown.remove("ns");
                                    shown.remove(Steering.LINEAGE);
                                    return shown;
                                })
                                .toList());
    }

    private static Doc clear(Invocation invocation) {
        QueryShape shape = shapeOf(invocation);
        QuerySettingsCommands.steer(
                invocation,
                shape == null ? List.copyOf(ownFilters(invocation).keySet()) : List.of(Steering.filterKey(shape)),
                RawDocument.EMPTY);
        return Doc.doc();
    }

    private static Map<String, BsonDocument> ownFilters(Invocation invocation) {
        Map<String, BsonDocument> own = filters(invocation);
        own.values().removeIf(filter -> !filter.getString("ns")
                .getValue()
                .equals(invocation.namespace().toString()));
        return own;
    }

    /** The keys of filters whose collections were dropped or renamed. */
    private static List<String> ended(Invocation invocation) {
        Map<String, BsonDocument> all = filters(invocation);
        all.values().removeIf(filter -> invocation
                .env()
                .await(invocation
                        .cluster()
                        .lookup(Namespace.parse(filter.getString("ns").getValue())))
                .filter(route -> route.collection().lineage()
                        == filter.getInt64(Steering.LINEAGE).getValue())
                .isPresent());
        return List.copyOf(all.keySet());
    }

    private static Map<String, BsonDocument> filters(Invocation invocation) {
        Map<String, BsonDocument> filters = new LinkedHashMap<>();
        invocation.env().await(invocation.cluster().topology()).steering().forEach((key, rule) -> {
            if (Steering.isFilterKey(key)) {
                filters.put(key, rule.asDocument());
            }
        });
        return filters;
    }
}
