package org.ostraca.router.security;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonSymbol;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;

/** What a pipeline takes, wherever its stages reach. A stage that is malformed adds nothing, since it will not run. */
public final class PipelineNeeds {
    private static final String FIND = "find";

    private final boolean bypassesValidation;
    private final List<Need> needs = new ArrayList<>();

    private PipelineNeeds(boolean bypassesValidation) {
        this.bypassesValidation = bypassesValidation;
    }

    /** Without a collection, the source has the empty name. */
    public static List<Need> of(Namespace source, @Nullable BsonValue pipeline, boolean bypassesValidation) {
        PipelineNeeds walk = new PipelineNeeds(bypassesValidation);
        walk.read(source, pipeline);
        return walk.needs;
    }

    private void read(Namespace source, @Nullable BsonValue pipeline) {
        List<BsonDocument> stages = stagesOf(pipeline);
        boolean ownSource = !stages.isEmpty()
                && stages.get(0).size() == 1
                && (stages.get(0).containsKey("$listSessions")
                        || !sourceNeeds(source, stages.get(0)).isEmpty());
        if (!ownSource && !source.collection().isEmpty()) {
            needs.add(Need.on(FIND, source));
        }
        follow(source, pipeline);
    }

    private void follow(Namespace source, @Nullable BsonValue pipeline) {
        for (BsonDocument stage : stagesOf(pipeline)) {
            needs.addAll(sourceNeeds(source, stage));
            stage.forEach((name, spec) -> follow(source, name, spec));
        }
    }

    private static List<Need> sourceNeeds(Namespace source, BsonDocument stage) {
        List<Need> found = new ArrayList<>();
        stage.forEach((name, spec) -> found.addAll(
                switch (name) {
                    case "$collStats" -> List.of(Need.on("collStats", source));
                    case "$planCacheStats" -> List.of(Need.on("planCacheRead", source));
                    case "$querySettings" -> List.of(Need.onCluster("querySettings"));
                    case "$listCatalog" ->
                        source.namesNoCollection()
                                ? List.of(
                                        Need.onCluster("listDatabases"),
                                        Need.onDatabase("listCollections", ""),
                                        Need.onDatabase("listIndexes", ""))
                                : List.of(
                                        Need.onDatabase("listCollections", source.database()),
                                        Need.on("listIndexes", source));
                    case "$listSearchIndexes" -> List.of(Need.on("listSearchIndexes", source));
                    case "$indexStats" -> List.of(Need.on("indexStats", source));
                    case "$shardedDataDistribution" -> List.of(Need.onCluster("shardedDataDistribution"));
                    case "$listClusterCatalog" ->
                        List.of(Need.onDatabase(
                                "listCollections", source.database().equals("admin") ? "" : source.database()));
                    case "$queryStats" -> List.of(Need.onCluster("queryStatsRead"));
                    case "$currentOp" -> isSet(spec, "allUsers") ? List.of(Need.onCluster("inprog")) : List.of();
                    case "$changeStream" ->
                        Stream.of("changeStream", FIND)
                                .map(action -> isSet(spec, "allChangesForCluster")
                                        ? Need.onDatabase(action, "")
                                        : Need.on(action, source))
                                .toList();
                    default -> List.of();
                }));
        return found;
    }

    private void follow(Namespace source, String stage, BsonValue spec) {
        BsonDocument fields = spec instanceof BsonDocument given ? given : RawDocument.EMPTY;
        switch (stage) {
            case "$facet" -> fields.values().forEach(facet -> follow(source, facet));
            case "$lookup", "$graphLookup" -> read(resolve(source, fields.get("from")), fields.get("pipeline"));
            case "$unionWith" -> read(resolve(source, spec), fields.get("pipeline"));
            case "$out" -> write(resolve(source, spec), "remove");
            case "$merge" -> write(resolve(source, fields.get("into", spec)), "update");
            default -> {}
        }
    }

    private void write(Namespace target, String otherAction) {
        needs.addAll(List.of(Need.on("insert", target), Need.on(otherAction, target)));
        if (bypassesValidation) {
            needs.add(Need.on("bypassDocumentValidation", target));
        }
    }

    /** A collection is named by a string, or by {@code {db, coll}}, in which an empty database is the source's. */
    private static Namespace resolve(Namespace source, @Nullable BsonValue given) {
        BsonDocument fields = given instanceof BsonDocument pair
                ? pair
                : Doc.doc().add("coll", given).build();
        String database = textOf(fields.get("db"), "");
        return new Namespace(database.isEmpty() ? source.database() : database, textOf(fields.get("coll"), ""));
    }

    private static String textOf(@Nullable BsonValue value, String otherwise) {
        return value instanceof BsonString text
                ? text.getValue()
                : value instanceof BsonSymbol symbol ? symbol.getSymbol() : otherwise;
    }

    private static boolean isSet(BsonValue spec, String option) {
        return spec instanceof BsonDocument options && BsonBoolean.TRUE.equals(options.get(option));
    }

    private static List<BsonDocument> stagesOf(@Nullable BsonValue pipeline) {
        return pipeline instanceof BsonArray stages
                ? stages.stream()
                        .filter(BsonValue::isDocument)
                        .map(BsonValue::asDocument)
                        .toList()
                : List.of();
    }
}
