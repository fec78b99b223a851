package org.ostraca.query.pipeline;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.QueryContext;
import org.ostraca.query.Streams;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;
import org.ostraca.query.window.Densify;
import org.ostraca.query.window.WindowFields;

/** The table of stages. */
final class Stages {
    static final String PARTIAL_GROUP = "$_partialGroup";
    static final String MERGE_GROUPS = "$_mergeGroups";
    static final String DISTANCES = "$_distances";
    static final String DROP_METADATA = "$_dropMetadata";

    /** What a stage needs to see, which decides where it may stand and where it may run. */
    enum Kind {
        /** Turns each document into exactly one. These are the stages that updates allow. */
        RESHAPE,
        /** Turns each document into any number, whatever the others are. */
        PER_DOCUMENT,
        /** Needs all the documents in one place. */
        WHOLE,
        /** Makes its own documents, and comes first. */
        SOURCE,
        /** Writes the documents, and comes last. */
        SINK
    }

    private interface Syntax {
        Stage parse(BsonValue spec, Setting setting);
    }

    private record Row(Kind kind, Syntax syntax) {}

    private static final Map<String, Row> TABLE = new HashMap<>();
    private static final Set<String> UNSUPPORTED = Set.of(
            "$search",
            "$searchMeta",
            "$vectorSearch",
            "$listSearchIndexes",
            "$changeStream",
            "$changeStreamSplitLargeEvent",
            "$planCacheStats",
            "$listCatalog",
            "$listSessions",
            "$listLocalSessions",
            "$listSampledQueries",
            "$querySettings",
            "$queryStats");

    static {
        reshape("$project", Projection::forProject);
        reshape("$addFields", Projection::forAddFields);
        reshape("$set", Projection::forAddFields);
        reshape("$unset", Projection::forUnset);
        add("$replaceRoot", Kind.RESHAPE, DocumentStages::replaceRoot);
        add("$replaceWith", Kind.RESHAPE, DocumentStages::replaceWith);
        add("$match", Kind.PER_DOCUMENT, DocumentStages::match);
        add("$unwind", Kind.PER_DOCUMENT, DocumentStages::unwind);
        add("$redact", Kind.PER_DOCUMENT, DocumentStages::redact);
        add("$lookup", Kind.PER_DOCUMENT, Lookup::parse);
        add("$graphLookup", Kind.PER_DOCUMENT, GraphLookup::parse);
        add("$geoNear", Kind.WHOLE, GeoNear::new);
        add(DISTANCES, Kind.RESHAPE, GeoNear::new);
        add(DROP_METADATA, Kind.RESHAPE, (spec, setting) -> Stage.mapping(Metadata::without));
        add("$sort", Kind.WHOLE, OrderStages::sort);
        add("$limit", Kind.WHOLE, OrderStages::limit);
        add("$skip", Kind.WHOLE, OrderStages::skip);
        add("$sample", Kind.WHOLE, OrderStages::sample);
        add("$group", Kind.WHOLE, (spec, setting) -> Group.parse(spec, setting, Group.Phase.COMPLETE));
        add(PARTIAL_GROUP, Kind.WHOLE, (spec, setting) -> Group.parse(spec, setting, Group.Phase.PARTIAL));
        add(MERGE_GROUPS, Kind.WHOLE, (spec, setting) -> Group.parse(spec, setting, Group.Phase.MERGE));
        add("$bucketAuto", Kind.WHOLE, BucketAuto::parse);
        add("$setWindowFields", Kind.WHOLE, (spec, setting) -> new WindowFields(spec, setting.context())::apply);
        add(
                "$densify",
                Kind.WHOLE,
                (spec, setting) ->
                        Stage.inMemory("$densify", setting.context(), new Densify(spec, setting.context())::apply));
        add("$facet", Kind.WHOLE, SubPipelines::facet);
        add("$unionWith", Kind.WHOLE, SubPipelines::unionWith);

        add("$documents", Kind.SOURCE, DocumentStages::documents);
        for (String name :
                List.of("$collStats", "$indexStats", "$currentOp", "$shardedDataDistribution", "$listClusterCatalog")) {
            add(
                    name,
                    Kind.SOURCE,
                    (spec, setting) -> Stage.onRouter(input -> Streams.closing(
                            input, Streams.deferred(() -> setting.environment().source(name, spec)))));
        }
        add("$out", Kind.SINK, OutputStages::out);
        add("$merge", Kind.SINK, OutputStages::merge);
    }

    private Stages() {}

    private static void add(String name, Kind kind, Syntax syntax) {
        TABLE.put(name, new Row(kind, syntax));
    }

    private static void reshape(String name, BiFunction<BsonValue, QueryContext, Projection> parser) {
        add(name, Kind.RESHAPE, (spec, setting) -> Stage.mapping(parser.apply(spec, setting.context())::apply));
    }

    /** Parses one stage. A shorthand gives the several steps that it stands for. */
    static List<Step> parse(BsonDocument stage, Setting setting) {
        if (stage.size() != 1) {
            throw Problem.NOT_ONE_FIELD.error("A stage is an object with exactly one field, such as {$match: {}}");
        }
        String name = stage.getFirstKey();
        BsonValue spec = requireNonNull(stage.get(name));
        List<BsonDocument> expansion = Shorthands.expand(name, spec, setting);
        if (expansion != null) {
            return expansion.stream()
                    .flatMap(part -> parse(part, setting).stream())
                    .toList();
        }
        if (UNSUPPORTED.contains(name)) {
            throw ErrorCode.NOT_IMPLEMENTED.error("The stage " + name + " is not supported here");
        }
        if (!TABLE.containsKey(name) || (name.startsWith("$_") && !setting.internal())) {
            throw Problem.UNKNOWN_STAGE.error("There is no pipeline stage '" + name + "'");
        }
        return List.of(step(name, spec, setting));
    }

    static Step step(String name, BsonValue spec, Setting setting) {
        Row row = requireNonNull(TABLE.get(name));
        return new Step(name, spec, row.kind(), row.syntax().parse(spec, setting));
    }

    /** The stages of a nested pipeline, as yet unparsed. */
    static List<BsonDocument> listOf(@Nullable BsonValue pipeline, String what) {
        return Operands.array(pipeline, ErrorCode.TYPE_MISMATCH, what).stream()
                .map(stage -> Operands.document(stage, ErrorCode.TYPE_MISMATCH, "A stage"))
                .toList();
    }

    static boolean isSourceOrSink(String name) {
        Row row = TABLE.get(name);
        return row != null && (row.kind() == Kind.SOURCE || row.kind() == Kind.SINK);
    }

    private enum Problem implements Coded {
        NOT_ONE_FIELD(40323),
        UNKNOWN_STAGE(40324);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
