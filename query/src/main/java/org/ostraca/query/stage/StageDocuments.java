package org.ostraca.query.stage;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;

/** Writes stages as a client would, for {@code explain}. Those that clients cannot send start with {@code $_}. */
public final class StageDocuments implements Stage.Visitor<List<BsonDocument>> {

    private StageDocuments() {}

    public static List<BsonDocument> of(List<Stage> stages) {
        return stages.stream()
                .flatMap(stage -> stage.accept(new StageDocuments()).stream())
                .toList();
    }

    private static @Nullable BsonValue text(@Nullable String text) {
        return text == null ? null : new BsonString(text);
    }

    private static @Nullable BsonValue nameOf(@Nullable Foreign from) {
        return from == null ? null : new BsonString(from.collection());
    }

    private static List<BsonDocument> one(String name, BsonValue spec) {
        return List.of(new BsonDocument(name, spec));
    }

    private static List<BsonDocument> one(String name, Doc spec) {
        return one(name, spec.build());
    }

    @Override
    public List<BsonDocument> match(Stage.Match stage) {
        return one("$match", stage.filter());
    }

    @Override
    public List<BsonDocument> project(Stage.Project stage) {
        return one(stage.operator(), stage.spec());
    }

    @Override
    public List<BsonDocument> replaceRoot(Stage.ReplaceRoot stage) {
        return one("$replaceWith", stage.expression());
    }

    @Override
    public List<BsonDocument> redact(Stage.Redact stage) {
        return one("$redact", stage.expression());
    }

    @Override
    public List<BsonDocument> unwind(Stage.Unwind stage) {
        return one(
                "$unwind",
                Doc.doc()
                        .add("path", "$" + stage.path())
                        .add("preserveNullAndEmptyArrays", stage.preserve() ? BsonBoolean.TRUE : null)
                        .add("includeArrayIndex", text(stage.indexPath())));
    }

    @Override
    public List<BsonDocument> sort(Stage.Sort stage) {
        return stage.limit() == 0
                ? one("$sort", stage.order())
                : one("$sort", Doc.doc().add("sortKey", stage.order()).addCount("limit", stage.limit()));
    }

    @Override
    public List<BsonDocument> limit(Stage.Limit stage) {
        return Stream.concat(
                        stage.skip() == 0 ? Stream.of() : one("$skip", Doc.count(stage.skip())).stream(),
                        stage.count() == 0 ? Stream.of() : one("$limit", Doc.count(stage.count())).stream())
                .toList();
    }

    @Override
    public List<BsonDocument> sample(Stage.Sample stage) {
        return one("$sample", Doc.doc().addCount("size", stage.size()));
    }

    @Override
    public List<BsonDocument> group(Stage.Group stage) {
        return one(
                switch (stage.phase()) {
                    case COMPLETE -> "$group";
                    case PARTIAL -> "$_partialGroup";
                    case MERGE -> "$_mergeGroups";
                },
                stage.spec());
    }

    @Override
    public List<BsonDocument> bucketAuto(Stage.BucketAuto stage) {
        return one("$bucketAuto", stage.spec());
    }

    @Override
    public List<BsonDocument> setWindowFields(Stage.SetWindowFields stage) {
        return one("$setWindowFields", stage.spec());
    }

    @Override
    public List<BsonDocument> densify(Stage.Densify stage) {
        return one("$densify", stage.spec());
    }

    @Override
    public List<BsonDocument> lookup(Stage.Lookup stage) {
        return one(
                "$lookup",
                Doc.doc()
                        .add("from", nameOf(stage.from()))
                        .add("localField", text(stage.localField()))
                        .add("foreignField", text(stage.foreignField()))
                        .add("let", stage.let().isEmpty() ? null : stage.let())
                        .add("pipeline", stage.pipeline().isEmpty() ? null : new BsonArray(of(stage.pipeline())))
                        .add("as", stage.as()));
    }

    @Override
    public List<BsonDocument> graphLookup(Stage.GraphLookup stage) {
        return one("$graphLookup", stage.spec());
    }

    @Override
    public List<BsonDocument> unionWith(Stage.UnionWith stage) {
        return one(
                "$unionWith", Doc.doc().add("coll", nameOf(stage.from())).addArray("pipeline", of(stage.pipeline())));
    }

    @Override
    public List<BsonDocument> facet(Stage.Facet stage) {
        Doc branches = Doc.doc();
        stage.branches().forEach(branch -> branches.addArray(branch.name(), of(branch.pipeline())));
        return one("$facet", branches);
    }

    @Override
    public List<BsonDocument> geoNear(Stage.GeoNear stage) {
        return one("$geoNear", stage.spec());
    }

    @Override
    public List<BsonDocument> distances(Stage.Distances stage) {
        return one("$geoNear", stage.spec());
    }

    @Override
    public List<BsonDocument> vectorSearch(Stage.VectorSearch stage) {
        return one("$vectorSearch", stage.query().describe().add("filter", stage.filter()));
    }

    @Override
    public List<BsonDocument> rankFusion(Stage.RankFusion stage) {
        Doc pipelines = Doc.doc();
        Doc weights = Doc.doc();
        for (Stage.Ranking ranking : stage.rankings()) {
            pipelines.addArray(ranking.name(), of(ranking.pipeline()));
            weights.add(ranking.name(), ranking.weight());
        }
        return one(
                "$rankFusion",
                Doc.doc()
                        .add("input", Doc.doc().add("pipelines", pipelines))
                        .add("combination", Doc.doc().add("weights", weights))
                        .add("scoreDetails", stage.details()));
    }

    @Override
    public List<BsonDocument> documents(Stage.Documents stage) {
        return one("$documents", stage.expression());
    }

    @Override
    public List<BsonDocument> report(Stage.Report stage) {
        return one(stage.name(), stage.spec());
    }

    @Override
    public List<BsonDocument> out(Stage.Out stage) {
        return one(
                "$out",
                Doc.doc()
                        .add("db", text(stage.target().database()))
                        .add("coll", stage.target().collection())
                        .add("timeseries", stage.timeSeries()));
    }

    @Override
    public List<BsonDocument> merge(Stage.Merge stage) {
        return one("$merge", stage.spec());
    }

    @Override
    public List<BsonDocument> dropMetadata(Stage.DropMetadata stage) {
        return one("$_dropMetadata", Doc.doc());
    }

    @Override
    public List<BsonDocument> keepFields(Stage.KeepFields stage) {
        return one("$_keepFields", Doc.strings(stage.paths()));
    }

    @Override
    public List<BsonDocument> findProjection(Stage.FindProjection stage) {
        return one("$project", requireNonNullElse(stage.projection(), RawDocument.EMPTY));
    }

    @Override
    public List<BsonDocument> count(Stage.Count stage) {
        return one("$_count", Doc.doc());
    }

    @Override
    public List<BsonDocument> distinct(Stage.Distinct stage) {
        return one("$_distinct", new BsonString(stage.path()));
    }
}
