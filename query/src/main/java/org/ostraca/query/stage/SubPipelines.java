package org.ostraca.query.stage;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Reads {@code $lookup}, {@code $unionWith} and {@code $facet}, which hold pipelines of their own. */
final class SubPipelines {

    private SubPipelines() {}

    static Stage lookup(BsonValue spec, StageParser parser) {
        Arguments arguments = Arguments.of(
                "$lookup",
                spec,
                ErrorCode.FAILED_TO_PARSE,
                ErrorCode.FAILED_TO_PARSE,
                "from",
                "as",
                "localField",
                "foreignField",
                "let",
                "pipeline");
        Foreign from =
                arguments.has("from") ? Foreign.parse(arguments.require("from"), arguments.describe("from")) : null;
        List<BsonDocument> stages = arguments.has("pipeline")
                ? StageParser.listOf(arguments.get("pipeline"), arguments.describe("pipeline"))
                : List.of();
        Foreign.checkSource(from, stages, "$lookup");
        String as = path(arguments, "as");
        boolean joins = !arguments.has("pipeline")
                || Stream.of("localField", "foreignField")
                        .anyMatch(name -> arguments.has(name) && !new BsonString("").equals(arguments.get(name)));
        String local = joins ? path(arguments, "localField") : null;
        String foreign = joins ? path(arguments, "foreignField") : null;
        if (arguments.has("let") && !arguments.has("pipeline")) {
            throw ErrorCode.FAILED_TO_PARSE.error("'let' of $lookup needs a pipeline");
        }
        BsonDocument let = Operands.document(
                arguments.fields().get("let", RawDocument.EMPTY), ErrorCode.FAILED_TO_PARSE, arguments.describe("let"));
        BsonDocument variables = Let.parse(let, parser.context()).unbound();
        refuseWrites(stages, Problem.LOOKUP_WRITES, "$lookup");
        List<Stage> pipeline = parser.nested(variables).parse(stages);
        if (joins && !pipeline.isEmpty() && pipeline.get(0) instanceof Stage.Report report) {
            // The join's own match comes before it.
            throw StageParser.notFirst(report);
        }
        return new Stage.Lookup(from, local, foreign, let, pipeline, as);
    }

    private static String path(Arguments arguments, String name) {
        return FieldPath.parse(
                        Operands.string(arguments.get(name), ErrorCode.FAILED_TO_PARSE, arguments.describe(name)))
                .toString();
    }

    private static void refuseWrites(List<BsonDocument> stages, Coded problem, String owner) {
        if (stages.stream().anyMatch(stage -> stage.containsKey("$out") || stage.containsKey("$merge"))) {
            throw problem.error("The pipeline of " + owner + " cannot write with $out or $merge");
        }
    }

    static Stage unionWith(BsonValue spec, StageParser parser) {
        Arguments arguments = Arguments.of(
                "$unionWith",
                spec.isString() ? new BsonDocument("coll", spec) : spec,
                ErrorCode.FAILED_TO_PARSE,
                List.of("coll", "pipeline"));
        Foreign from = arguments.has("coll")
                ? new Foreign(
                        null,
                        Foreign.checkName(Operands.string(
                                arguments.get("coll"), ErrorCode.TYPE_MISMATCH, arguments.describe("coll"))))
                : null;
        List<BsonDocument> stages =
                StageParser.listOf(arguments.fields().get("pipeline", new BsonArray()), arguments.describe("pipeline"));
        Foreign.checkSource(from, stages, "$unionWith");
        refuseWrites(stages, Problem.UNION_WRITES, "$unionWith");
        return new Stage.UnionWith(from, parser.nested(RawDocument.EMPTY).parse(stages), 0);
    }

    static Stage facet(BsonValue spec, StageParser parser) {
        if (!(spec instanceof BsonDocument named) || named.isEmpty()) {
            throw Operands.mismatch(
                    Problem.NO_FACETS, "The argument of $facet", "an object that names pipelines", spec);
        }
        List<Stage.Branch> branches = new ArrayList<>();
        named.forEach((name, stages) -> {
            FieldPath.checkName(name);
            branches.add(new Stage.Branch(name, parseFacet(stages, parser)));
        });
        return new Stage.Facet(branches);
    }

    private static boolean isBarredFromFacet(BsonValue stage) {
        return stage instanceof BsonDocument named
                && (named.containsKey("$facet")
                        || named.containsKey("$geoNear")
                        || Stream.of("$lookup", "$unionWith")
                                .anyMatch(name -> named.get(name) instanceof BsonDocument spec
                                        && spec.get("pipeline") instanceof BsonArray inner
                                        && inner.stream().anyMatch(SubPipelines::isBarredFromFacet)));
    }

    private static List<Stage> parseFacet(BsonValue spec, StageParser parser) {
        List<BsonDocument> stages = Operands.array(spec, Problem.FACET_NOT_ARRAY, "A facet").stream()
                .map(stage -> Operands.document(stage, Problem.STAGE_NOT_OBJECT, "A stage"))
                .toList();
        for (BsonDocument stage : stages) {
            if (isBarredFromFacet(stage)) {
                throw Problem.NOT_IN_FACET.error("$facet and $geoNear cannot be used inside $facet, at any depth");
            }
            if (stage.size() == 1 && StageParser.isSourceOrSink(stage.getFirstKey())) {
                throw Problem.NOT_IN_FACET.error(stage.getFirstKey() + " cannot be used inside $facet");
            }
        }
        return parser.parseBranch(stages);
    }

    private enum Problem implements Coded {
        UNION_WRITES(31441),
        NO_FACETS(40169),
        FACET_NOT_ARRAY(40170),
        STAGE_NOT_OBJECT(40171),
        NOT_IN_FACET(40600),
        LOOKUP_WRITES(51047);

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
