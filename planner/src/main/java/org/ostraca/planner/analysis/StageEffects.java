package org.ostraca.planner.analysis;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageDocuments;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;

/** What a stage does to make the paths of its output that are wanted. */
public final class StageEffects implements Stage.Visitor<Effects> {

    private final ParseCache parsed;
    private final PathSet wanted;

    private StageEffects(ParseCache parsed, PathSet wanted) {
        this.parsed = parsed;
        this.wanted = wanted;
    }

    /** The effects of the stages together, whose reads are paths of the first one's input. */
    public static Effects of(List<Stage> stages, PathSet wanted, ParseCache parsed) {
        Effects all = Effects.reading(wanted);
        for (int i = stages.size() - 1; i >= 0; i--) {
            Effects own = stages.get(i).accept(new StageEffects(parsed, all.reads()));
            all = new Effects(own.reads(), own.random() || all.random(), own.canFail() || all.canFail());
        }
        return all;
    }

    private Effects passing() {
        return Effects.reading(wanted);
    }

    private Effects passing(String path) {
        return Effects.reading(wanted.plus(PathSet.of(FieldPath.of(path))));
    }

    /** For a stage with parts that are not looked into. */
    private static Effects reading(PathSet paths, Stage stage) {
        return new Effects(paths, mentionsChance(new BsonArray(StageDocuments.of(List.of(stage)))), true);
    }

    private static boolean mentionsChance(BsonValue spec) {
        if (spec instanceof BsonDocument document) {
            return Stream.of("$rand", "$sample", "$sampleRate").anyMatch(document::containsKey)
                    || document.values().stream().anyMatch(StageEffects::mentionsChance);
        }
        return spec instanceof BsonArray array && array.stream().anyMatch(StageEffects::mentionsChance);
    }

    @Override
    public Effects match(Stage.Match stage) {
        return passing().plus(parsed.filter(stage.filter()).root().effects());
    }

    @Override
    public Effects project(Stage.Project stage) {
        return parsed.projection(stage).effects(wanted);
    }

    @Override
    public Effects replaceRoot(Stage.ReplaceRoot stage) {
        return reading(parsed.expression(stage.expression()).term().effects().reads(), stage);
    }

    @Override
    public Effects redact(Stage.Redact stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects unwind(Stage.Unwind stage) {
        return passing(FieldPath.of(stage.path()).part(0));
    }

    @Override
    public Effects sort(Stage.Sort stage) {
        return new Effects(
                wanted.plus(PathSet.of(parsed.order(stage).fields().stream()
                        .map(SortOrder.Field::path)
                        .toList())),
                false,
                true);
    }

    @Override
    public Effects limit(Stage.Limit stage) {
        return passing();
    }

    @Override
    public Effects sample(Stage.Sample stage) {
        return new Effects(wanted, true, false);
    }

    @Override
    public Effects group(Stage.Group stage) {
        return reading(
                stage.phase() == Stage.Phase.MERGE
                        ? PathSet.ALL
                        : parsed.grouping(stage).effects().reads(),
                stage);
    }

    @Override
    public Effects bucketAuto(Stage.BucketAuto stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects setWindowFields(Stage.SetWindowFields stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects densify(Stage.Densify stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects lookup(Stage.Lookup stage) {
        List<PathSet> reads = new ArrayList<>(List.of(wanted));
        stage.let()
                .values()
                .forEach(value ->
                        reads.add(parsed.expression(value).term().effects().reads()));
        String local = stage.localField();
        reads.add(local == null ? PathSet.NONE : PathSet.of(FieldPath.of(local)));
        return reading(PathSet.union(reads), stage);
    }

    @Override
    public Effects graphLookup(Stage.GraphLookup stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects unionWith(Stage.UnionWith stage) {
        return reading(wanted, stage);
    }

    @Override
    public Effects facet(Stage.Facet stage) {
        return reading(
                PathSet.union(stage.branches().stream()
                        .map(branch ->
                                of(branch.pipeline(), PathSet.ALL, parsed).reads())
                        .toList()),
                stage);
    }

    @Override
    public Effects geoNear(Stage.GeoNear stage) {
        return Effects.reading(PathSet.ALL);
    }

    @Override
    public Effects distances(Stage.Distances stage) {
        return Effects.reading(PathSet.ALL);
    }

    @Override
    public Effects vectorSearch(Stage.VectorSearch stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects rankFusion(Stage.RankFusion stage) {
        return reading(PathSet.NONE, stage);
    }

    @Override
    public Effects documents(Stage.Documents stage) {
        return reading(PathSet.NONE, stage);
    }

    @Override
    public Effects report(Stage.Report stage) {
        return reading(PathSet.NONE, stage);
    }

    @Override
    public Effects out(Stage.Out stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects merge(Stage.Merge stage) {
        return reading(PathSet.ALL, stage);
    }

    @Override
    public Effects dropMetadata(Stage.DropMetadata stage) {
        return passing();
    }

    @Override
    public Effects keepFields(Stage.KeepFields stage) {
        return Effects.reading(
                PathSet.of(stage.paths().stream().map(FieldPath::of).toList()));
    }

    @Override
    public Effects findProjection(Stage.FindProjection stage) {
        BsonDocument spec = stage.projection();
        if (spec == null || stage.keysOnly() || !Metadata.mentionedIn(spec).isEmpty()) {
            return reading(PathSet.ALL, stage);
        }
        Filter filter = Filter.forFind(stage.filter(), parsed.context());
        return reading(
                Projection.forFind(spec, filter, parsed.context())
                        .effects(wanted)
                        .reads(),
                stage);
    }

    @Override
    public Effects count(Stage.Count stage) {
        return Effects.reading(stage.phase() == Stage.Phase.MERGE ? PathSet.ALL : PathSet.NONE);
    }

    @Override
    public Effects distinct(Stage.Distinct stage) {
        return Effects.reading(
                stage.phase() == Stage.Phase.MERGE ? PathSet.ALL : PathSet.of(FieldPath.of(stage.path())));
    }
}
