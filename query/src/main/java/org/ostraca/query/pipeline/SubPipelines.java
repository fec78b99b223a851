package org.ostraca.query.pipeline;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.Streams;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $facet} and {@code $unionWith}, which hold pipelines of their own. */
final class SubPipelines {

    private SubPipelines() {}

    static void refuseWrites(List<BsonDocument> stages, Coded problem, String owner) {
        if (stages.stream().anyMatch(stage -> stage.containsKey("$out") || stage.containsKey("$merge"))) {
            throw problem.error("The pipeline of " + owner + " cannot write with $out or $merge");
        }
    }

    static Stage unionWith(BsonValue spec, Setting setting) {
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
                Stages.listOf(arguments.fields().get("pipeline", new BsonArray()), arguments.describe("pipeline"));
        Foreign.checkSource(from, stages, "$unionWith");
        refuseWrites(stages, Problem.UNION_WRITES, "$unionWith");
        Pipeline.parse(stages, setting.nested(setting.context()));
        return Stage.onRouter(input -> {
            DocumentStream other = Streams.deferred(() -> Foreign.read(from, stages, setting.context(), setting));
            Deque<DocumentStream> parts = new ArrayDeque<>(List.of(Streams.unclosed(input), other));
            return Streams.closing(input, Streams.concat(parts::poll));
        });
    }

    static Stage facet(BsonValue spec, Setting setting) {
        if (!(spec instanceof BsonDocument named) || named.isEmpty()) {
            throw Operands.mismatch(
                    Problem.NO_FACETS, "The argument of $facet", "an object that names pipelines", spec);
        }
        Map<String, Pipeline> facets = new LinkedHashMap<>();
        named.forEach((name, stages) -> {
            FieldPath.checkName(name);
            facets.put(name, parseFacet(stages, setting));
        });
        QueryContext context = setting.context();
        Stage stage = Stage.inMemory("$facet", context, input -> {
            List<BsonDocument> documents =
                    Streams.unclosed(input).toList(new MemoryBudget("The input of $facet"), context);
            MemoryBudget memory = new MemoryBudget("The output of $facet", Problem.FACET_TOO_LARGE);
            BsonDocument result = new BsonDocument();
            facets.forEach((name, facet) -> result.put(
                    name, new BsonArray(facet.run(DocumentStream.of(documents)).toList(memory, context))));
            return List.of(result);
        });
        return facets.values().stream().anyMatch(Pipeline::needsRouter) ? Stage.onRouter(stage) : stage;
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

    private static Pipeline parseFacet(BsonValue spec, Setting setting) {
        List<BsonDocument> stages = Operands.array(spec, Problem.FACET_NOT_ARRAY, "A facet").stream()
                .map(stage -> Operands.document(stage, Problem.STAGE_NOT_OBJECT, "A stage"))
                .toList();
        for (BsonDocument stage : stages) {
            if (isBarredFromFacet(stage)) {
                throw Problem.NOT_IN_FACET.error("$facet and $geoNear cannot be used inside $facet, at any depth");
            }
            if (stage.size() == 1 && Stages.isSourceOrSink(stage.getFirstKey())) {
                throw Problem.NOT_IN_FACET.error(stage.getFirstKey() + " cannot be used inside $facet");
            }
        }
        return Pipeline.forFacet(stages, new Setting(setting.context(), setting.environment(), false, setting.depth()));
    }

    private enum Problem implements Coded {
        UNION_WRITES(31441),
        NO_FACETS(40169),
        FACET_NOT_ARRAY(40170),
        STAGE_NOT_OBJECT(40171),
        NOT_IN_FACET(40600),
        FACET_TOO_LARGE(4031700);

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
