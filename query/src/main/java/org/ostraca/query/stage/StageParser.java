package org.ostraca.query.stage;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;
import org.ostraca.query.window.Densify;
import org.ostraca.query.window.WindowFields;

/** Reads and checks pipelines. It holds the table of stages. */
public final class StageParser {

    private static final int MAX_STAGES = 1000;
    private static final int MAX_DEPTH = 20;

    private static final List<String> REPORTS = List.of(
            "$collStats",
            "$indexStats",
            "$currentOp",
            "$listSessions",
            "$listLocalSessions",
            "$queryStats",
            "$shardedDataDistribution",
            "$listClusterCatalog",
            "$listCatalog",
            "$planCacheStats",
            "$listSearchIndexes",
            "$querySettings");

    private static final Set<String> UNSUPPORTED =
            Set.of("$searchMeta", "$changeStream", "$changeStreamSplitLargeEvent", "$listSampledQueries");

    private final ParseCache parsed;

    /** How many pipelines enclose this one. */
    private final int depth;

    public StageParser(ParseCache parsed) {
        this(parsed, 0);
    }

    private StageParser(ParseCache parsed, int depth) {
        this.parsed = parsed;
        this.depth = depth;
    }

    /** Parses the pipeline of an update, in which each stage turns one document into one. */
    public static UnaryOperator<BsonDocument> forUpdate(List<BsonDocument> specs, QueryContext context) {
        StageParser parser = new StageParser(new ParseCache(context));
        List<Stage> stages = parser.parseEach(specs);
        List<UnaryOperator<BsonDocument>> steps = new ArrayList<>();
        for (Stage stage : stages) {
            if (!(stage instanceof Stage.Reshaping reshaping)) {
                throw ErrorCode.INVALID_OPTIONS.error("An update cannot use "
                        + StageDocuments.of(List.of(stage)).stream()
                                .map(BsonDocument::getFirstKey)
                                .findFirst()
                                .orElse("$skip")
                        + ": it takes $set, $addFields, $unset, $project, $replaceRoot and $replaceWith");
            }
            steps.add(parser.parsed.reshaping(reshaping));
        }
        parser.checkMetadata(stages);
        return document -> {
            BsonDocument result = document;
            for (UnaryOperator<BsonDocument> step : steps) {
                result = step.apply(result);
            }
            return result;
        };
    }

    /** The stages, with one more that takes metadata off the documents if they carry any. */
    public List<Stage> parse(List<BsonDocument> specs) {
        List<Stage> stages = parseEach(specs);
        refuseSearch(stages.subList(Math.min(1, stages.size()), stages.size()));
        if (checkMetadata(stages)) {
            boolean writes = stages.get(stages.size() - 1) instanceof Stage.Sink;
            stages.add(stages.size() - (writes ? 1 : 0), new Stage.DropMetadata());
        }
        return stages;
    }

    /** The stages of a view, and then those of a query on it. */
    public List<Stage> parseView(List<BsonDocument> view, List<Stage> query) {
        List<Stage> stages = parse(view);
        refuseSearch(stages.isEmpty() ? List.of() : query);
        stages.addAll(query);
        checkPlaces(stages);
        return stages;
    }

    /** Parses a pipeline whose input comes from another, with the metadata that it has there. */
    List<Stage> parseBranch(List<BsonDocument> specs) {
        List<Stage> stages = parseEach(specs);
        refuseSearch(stages);
        stages.add(new Stage.DropMetadata());
        return stages;
    }

    /** What the documents must carry when they enter the stages. */
    public static Set<Metadata> metadataOf(List<Stage> stages) {
        Set<Metadata> wanted = Metadata.mentionedIn(new BsonArray(StageDocuments.of(stages.stream()
                .filter(stage -> !(stage instanceof Stage.FindProjection))
                .toList())));
        if (stages.stream().anyMatch(Stage.GeoNear.class::isInstance)) {
            wanted.addAll(List.of(Metadata.GEO_NEAR_DISTANCE, Metadata.GEO_NEAR_POINT));
        }
        if (!stages.isEmpty() && stages.get(0) instanceof Stage.RankFusion) {
            wanted.add(Metadata.SCORE);
        }
        return wanted;
    }

    /** Returns whether the stages use any. */
    private boolean checkMetadata(List<Stage> stages) {
        Set<Metadata> wanted = metadataOf(stages);
        Metadata.checkAvailable(
                wanted,
                stages.stream().anyMatch(this::searchesText),
                stages.stream().anyMatch(Stage.GeoNear.class::isInstance),
                stages.stream().anyMatch(Stage.Sort.class::isInstance));
        return !wanted.isEmpty();
    }

    private boolean searchesText(Stage stage) {
        return stage instanceof Stage.Match match
                && parsed.filter(match.filter()).text() != null;
    }

    private void refuseSearch(List<Stage> stages) {
        if (stages.stream().anyMatch(this::searchesText)) {
            throw Problem.TEXT_NOT_FIRST.error("A $match with $text must be the first stage");
        }
    }

    private List<Stage> parseEach(List<BsonDocument> specs) {
        if (specs.size() > MAX_STAGES) {
            throw Problem.TOO_LONG.error("A pipeline has at most " + MAX_STAGES + " stages");
        }
        List<Stage> stages = new ArrayList<>();
        specs.forEach(spec -> add(spec, stages));
        checkPlaces(stages);
        return stages;
    }

    static OstracaException notFirst(Stage stage) {
        return Problem.NOT_FIRST.error(nameOf(stage) + " must be the first stage");
    }

    private void checkPlaces(List<Stage> stages) {
        for (int i = 0; i < stages.size(); i++) {
            Stage stage = stages.get(i);
            if ((stage instanceof Stage.Source || stage instanceof Stage.VectorSearch) && i > 0) {
                throw notFirst(stage);
            }
            if (stage instanceof Stage.GeoNear
                    && !stages.subList(0, i).stream()
                            .allMatch(earlier -> earlier instanceof Stage.Match match
                                    && parsed.filter(match.filter()).isEmpty())) {
                throw Problem.NEAR_NOT_FIRST.error("$geoNear must be the first stage: filter with its 'query'");
            }
            if (stage instanceof Stage.Sink && i < stages.size() - 1) {
                throw Problem.NOT_LAST.error(nameOf(stage) + " must be the last stage");
            }
        }
    }

    private static String nameOf(Stage stage) {
        return StageDocuments.of(List.of(stage)).get(0).getFirstKey();
    }

    /** A shorthand adds the several stages that it stands for. */
    private void add(BsonDocument stage, List<Stage> stages) {
        if (stage.size() != 1) {
            throw Problem.NOT_ONE_FIELD.error("A stage is an object with exactly one field, such as {$match: {}}");
        }
        String name = stage.getFirstKey();
        BsonValue spec = requireNonNull(stage.get(name));
        List<BsonDocument> expansion = Shorthands.expand(name, spec, context());
        if (expansion == null) {
            stages.add(stage(name, spec));
        } else {
            expansion.forEach(part -> add(part, stages));
        }
    }

    private Stage stage(String name, BsonValue spec) {
        QueryContext context = context();
        return switch (name) {
            case "$match" -> DocumentStages.match(spec, parsed);
            case "$project", "$addFields", "$set", "$unset" -> DocumentStages.project(name, spec, parsed);
            case "$replaceRoot" -> DocumentStages.replaceRoot(spec, parsed);
            case "$replaceWith" -> DocumentStages.replaceWith(spec, parsed);
            case "$unwind" -> DocumentStages.unwind(spec);
            case "$redact" -> DocumentStages.redact(spec, parsed);
            case "$documents" -> DocumentStages.documents(spec, parsed);
            case "$sort" -> OrderStages.sort(spec, parsed);
            case "$limit" -> OrderStages.limit(spec);
            case "$skip" -> OrderStages.skip(spec);
            case "$sample" -> OrderStages.sample(spec);
            case "$group" -> checked(new Stage.Group(spec, Stage.Phase.COMPLETE), parsed::grouping);
            case "$bucketAuto" -> checked(new Stage.BucketAuto(spec), stage -> BucketAutoSpec.parse(spec, context));
            case "$setWindowFields" ->
                checked(new Stage.SetWindowFields(spec), stage -> new WindowFields(spec, context));
            case "$densify" -> checked(new Stage.Densify(spec), stage -> new Densify(spec, context));
            case "$geoNear" -> checked(new Stage.GeoNear(spec), stage -> new GeoNearSpec(spec, context));
            case "$vectorSearch" -> SearchStages.vectorSearch(spec, context);
            case "$search" -> SearchStages.search(spec, context);
            case "$rankFusion" -> SearchStages.rankFusion(spec, this);
            case "$merge" -> checked(new Stage.Merge(spec), stage -> OutputStages.merge(spec, context));
            case "$out" -> OutputStages.out(spec);
            case "$graphLookup" ->
                new Stage.GraphLookup(
                        spec, GraphLookupSpec.parse(spec, context).as().toString());
            case "$lookup" -> SubPipelines.lookup(spec, this);
            case "$unionWith" -> SubPipelines.unionWith(spec, this);
            case "$facet" -> SubPipelines.facet(spec, this);
            default -> {
                if (REPORTS.contains(name)) {
                    yield new Stage.Report(name, spec);
                }
                throw UNSUPPORTED.contains(name)
                        ? ErrorCode.NOT_IMPLEMENTED.error("The stage " + name + " is not supported here")
                        : Problem.UNKNOWN_STAGE.error("There is no pipeline stage '" + name + "'");
            }
        };
    }

    private static <S extends Stage> S checked(S stage, Function<S, ?> parse) {
        requireNonNull(parse.apply(stage));
        return stage;
    }

    QueryContext context() {
        return parsed.context();
    }

    /** The parser of a pipeline within this one. */
    StageParser nested(BsonDocument variables) {
        if (depth >= MAX_DEPTH) {
            throw ErrorCode.MAX_SUB_PIPELINE_DEPTH_EXCEEDED.error("Pipelines nest at most " + MAX_DEPTH + " deep");
        }
        return new StageParser(new ParseCache(context().withVariables(variables)), depth + 1);
    }

    /** The stages of a nested pipeline, as yet unparsed. */
    static List<BsonDocument> listOf(@Nullable BsonValue pipeline, String what) {
        return Operands.array(pipeline, ErrorCode.TYPE_MISMATCH, what).stream()
                .map(stage -> Operands.document(stage, ErrorCode.TYPE_MISMATCH, "A stage"))
                .toList();
    }

    static boolean isSourceOrSink(String name) {
        return REPORTS.contains(name)
                || Set.of("$documents", "$vectorSearch", "$search", "$rankFusion", "$out", "$merge")
                        .contains(name);
    }

    private enum Problem implements Coded {
        TEXT_NOT_FIRST(17313),
        NOT_ONE_FIELD(40323),
        UNKNOWN_STAGE(40324),
        NOT_LAST(40601),
        NOT_FIRST(40602),
        NEAR_NOT_FIRST(40603),
        TOO_LONG(7749501);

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
