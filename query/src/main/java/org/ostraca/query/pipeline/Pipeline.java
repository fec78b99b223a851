package org.ostraca.query.pipeline;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Metadata;

/** A parsed and validated aggregation pipeline. */
public final class Pipeline {
    private static final int MAX_STAGES = 1000;

    private final List<Step> steps;
    private final Set<Metadata> metadata;

    private Pipeline(List<Step> steps, Set<Metadata> metadata) {
        this.steps = steps;
        this.metadata = metadata;
    }

    public static Pipeline parse(List<BsonDocument> stages, QueryContext context, Environment environment) {
        return parse(stages, new Setting(context, environment, false, 0));
    }

    /** Parses a part of a {@link Split}, which may hold stages that clients cannot send. */
    public static Pipeline parseInternal(List<BsonDocument> stages, QueryContext context, Environment environment) {
        return parse(stages, new Setting(context, environment, true, 0));
    }

    /** Parses the pipeline of an update, in which each stage turns one document into one. */
    public static Pipeline forUpdate(List<BsonDocument> stages, QueryContext context) {
        Setting setting = new Setting(context, Environment.NONE, false, 0);
        List<Step> steps = steps(stages, setting);
        for (Step step : steps) {
            if (step.kind() != Stages.Kind.RESHAPE) {
                throw ErrorCode.INVALID_OPTIONS.error("An update cannot use " + step.name()
                        + ": it takes $set, $addFields, $unset, $project, $replaceRoot and $replaceWith");
            }
        }
        return withMetadata(steps, setting);
    }

    static Pipeline parse(List<BsonDocument> stages, Setting setting) {
        List<Step> steps = steps(stages, setting);
        return setting.internal() ? new Pipeline(steps, Set.of()) : withMetadata(steps, setting);
    }

    /** Parses a pipeline whose input comes from another, with the metadata that it has there. */
    static Pipeline forFacet(List<BsonDocument> stages, Setting setting) {
        List<Step> steps = steps(stages, setting);
        refuseSearch(steps);
        steps.add(Stages.step(Stages.DROP_METADATA, RawDocument.EMPTY, setting));
        return new Pipeline(steps, Set.of());
    }

    /** Works out the metadata that the input must carry, and takes it off before the documents leave. */
    private static Pipeline withMetadata(List<Step> steps, Setting setting) {
        refuseSearch(steps.subList(Math.min(1, steps.size()), steps.size()));
        Set<Metadata> wanted = Metadata.mentionedIn(
                new BsonArray(steps.stream().map(Step::toDocument).toList()));
        boolean near = steps.stream().anyMatch(step -> step.is("$geoNear"));
        Metadata.checkAvailable(
                wanted,
                steps.stream().anyMatch(Step::searchesText),
                near,
                steps.stream().anyMatch(step -> step.is("$sort")));
        if (near) {
            wanted.addAll(List.of(Metadata.GEO_NEAR_DISTANCE, Metadata.GEO_NEAR_POINT));
        }
        if (!wanted.isEmpty()) {
            boolean writes = steps.get(steps.size() - 1).kind() == Stages.Kind.SINK;
            steps.add(steps.size() - (writes ? 1 : 0), Stages.step(Stages.DROP_METADATA, RawDocument.EMPTY, setting));
        }
        return new Pipeline(steps, wanted);
    }

    private static void refuseSearch(List<Step> steps) {
        if (steps.stream().anyMatch(Step::searchesText)) {
            throw Problem.TEXT_NOT_FIRST.error("A $match with $text must be the first stage");
        }
    }

    private static List<Step> steps(List<BsonDocument> stages, Setting setting) {
        if (stages.size() > MAX_STAGES && !setting.internal()) {
            throw Problem.TOO_LONG.error("A pipeline has at most " + MAX_STAGES + " stages");
        }
        List<Step> steps = new ArrayList<>();
        stages.forEach(stage -> steps.addAll(Stages.parse(stage, setting)));
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            if (step.kind() == Stages.Kind.SOURCE && i > 0) {
                throw Problem.NOT_FIRST.error(step.name() + " must be the first stage");
            }
            if (step.is("$geoNear") && !steps.subList(0, i).stream().allMatch(Step::keepsAll)) {
                throw Problem.NEAR_NOT_FIRST.error("$geoNear must be the first stage: filter with its 'query'");
            }
            if (step.kind() == Stages.Kind.SINK && i < steps.size() - 1) {
                throw Problem.NOT_LAST.error(step.name() + " must be the last stage");
            }
        }
        return steps;
    }

    /** What the documents must carry when they come in. */
    public Set<Metadata> metadata() {
        return metadata;
    }

    /** Whether the pipeline starts with {@code $geoNear}. */
    public boolean searchesNear() {
        return steps.stream().anyMatch(step -> step.is("$geoNear"));
    }

    /** The output, computed as it is read. Closing it closes the input. */
    public DocumentStream run(DocumentStream input) {
        DocumentStream stream = input;
        for (int i = 0; i < steps.size(); i++) {
            Stage stage = steps.get(i).stage();
            stream = stage instanceof OrderStages.Sort sort
                    ? sort.order().sort(stream, Splitter.documentsNeeded(steps, i + 1))
                    : stage.run(stream);
        }
        return stream;
    }

    /** Runs a pipeline from {@link #forUpdate} on one document. */
    public BsonDocument apply(BsonDocument document) {
        return run(DocumentStream.of(List.of(document))).toList().get(0);
    }

    /** False if the first stage makes its own documents. The input is then ignored, and there is nothing to split. */
    public boolean readsCollection() {
        return steps.isEmpty() || steps.get(0).kind() != Stages.Kind.SOURCE;
    }

    /** Whether any stage uses the environment. */
    boolean needsRouter() {
        return steps.stream().anyMatch(step -> step.stage().needsRouter());
    }

    /** Whether the pipeline ends in {@code $out} or {@code $merge}. It writes when its output is first read. */
    public boolean writes() {
        return !steps.isEmpty() && steps.get(steps.size() - 1).kind() == Stages.Kind.SINK;
    }

    public Source source() {
        return Splitter.source(steps);
    }

    /** Divides the work for a collection that lies on several shards. */
    public Split split() {
        return Splitter.split(steps);
    }

    /** Gives the one shard everything up to the first stage that needs the router. */
    public Split splitForOneShard() {
        return Splitter.splitForOneShard(steps);
    }

    private enum Problem implements Coded {
        TEXT_NOT_FIRST(17313),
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
