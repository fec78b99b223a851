package org.ostraca.query.stage;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.vector.Settings;
import org.ostraca.query.vector.VectorQuery;
import org.ostraca.query.vector.Vectors;

/** Reads Atlas's {@code $vectorSearch} and {@code $rankFusion}, and Azure's {@code $search}. */
final class SearchStages {
    /** Also what one of {@code nProbes} stands for. */
    private static final int USUAL_CANDIDATES = 40;

    private static final int MOST = VectorQuery.MAX_CANDIDATES;

    private SearchStages() {}

    static Stage vectorSearch(BsonValue spec, QueryContext context) {
        Settings search = Settings.of(
                "$vectorSearch", spec, "index", "path", "queryVector", "limit", "numCandidates", "exact", "filter");
        int limit = search.integer("limit", 1, MOST);
        boolean exact = search.flag("exact");
        if (exact && search.has("numCandidates")) {
            throw ErrorCode.BAD_VALUE.error(
                    "$vectorSearch with exact: true compares every vector, and takes no numCandidates");
        }
        int candidates = exact ? limit : search.integer("numCandidates", limit, MOST);
        return stage(
                new VectorQuery(
                        search.string("index"),
                        search.string("path"),
                        vector(search, "queryVector"),
                        limit,
                        candidates,
                        exact),
                search,
                context);
    }

    static Stage search(BsonValue spec, QueryContext context) {
        if (!(spec instanceof BsonDocument operators) || !operators.containsKey("cosmosSearch")) {
            throw ErrorCode.NOT_IMPLEMENTED.error(
                    "The stage $search takes only cosmosSearch here: search text with $text");
        }
        // Results are always the stored documents.
        Settings outer = Settings.of("$search", spec, "cosmosSearch", "returnStoredSource");
        Settings search = Settings.of(
                "cosmosSearch",
                outer.value("cosmosSearch"),
                "vector",
                "path",
                "k",
                "filter",
                "exact",
                "efSearch",
                "lSearch",
                "nProbes",
                "oversampling");
        int limit = search.integer("k", 1, MOST);
        double oversampling = !search.has("oversampling")
                ? 1
                : search.value("oversampling") instanceof BsonNumber factor ? Numbers.toDouble(factor) : 0;
        if (!(oversampling >= 1)) {
            throw search.mismatch("oversampling", "a number from 1");
        }
        double asked = Math.max(
                Math.max(search.integer("efSearch", 1, MOST, 0), search.integer("lSearch", 1, MOST, 0)),
                (double) USUAL_CANDIDATES * search.integer("nProbes", 1, Integer.MAX_VALUE, 0));
        int candidates = (int) Math.min(MOST, Math.max(asked == 0 ? USUAL_CANDIDATES : asked, limit * oversampling));
        return stage(
                new VectorQuery(
                        null, search.string("path"), vector(search, "vector"), limit, candidates, search.flag("exact")),
                search,
                context);
    }

    private static BsonValue vector(Settings search, String name) {
        return Vectors.toBinary(
                Vectors.parse(search.value(name), search.arguments().describe(name)));
    }

    private static Stage stage(VectorQuery query, Settings search, QueryContext context) {
        BsonDocument filter = search.document("filter");
        Filter.parse(filter, context);
        return new Stage.VectorSearch(query, filter);
    }

    static Stage rankFusion(BsonValue spec, StageParser parser) {
        Settings fusion = Settings.of("$rankFusion", spec, "input", "combination", "scoreDetails");
        BsonDocument pipelines = Settings.of("'input' of $rankFusion", fusion.value("input"), "pipelines")
                .document("pipelines");
        BsonDocument weights = Settings.of("'combination' of $rankFusion", fusion.document("combination"), "weights")
                .document("weights");
        if (pipelines.isEmpty() || !pipelines.keySet().containsAll(weights.keySet())) {
            throw ErrorCode.BAD_VALUE.error(
                    "$rankFusion needs at least one of input.pipelines, and takes weights only for those");
        }
        List<Stage.Ranking> rankings = new ArrayList<>();
        pipelines.forEach((name, stages) -> {
            FieldPath.checkName(name);
            String what = "The pipeline '" + name + "' of $rankFusion";
            double weight =
                    weights.get(name, new BsonInt32(1)) instanceof BsonNumber number ? Numbers.toDouble(number) : -1;
            if (!(weight >= 0) || Double.isInfinite(weight)) {
                throw ErrorCode.BAD_VALUE.error(what + " needs a weight of zero or more");
            }
            List<Stage> pipeline = parser.nested(RawDocument.EMPTY).parse(StageParser.listOf(stages, what));
            if (!pipeline.stream().allMatch(SearchStages::selects)
                    || pipeline.stream().noneMatch(SearchStages::ranks)) {
                throw ErrorCode.BAD_VALUE.error(
                        what
                                + " must rank documents by $vectorSearch, $search or $sort, and takes besides only $match, $skip, $limit and $sample");
            }
            rankings.add(new Stage.Ranking(name, new BsonDouble(weight), pipeline));
        });
        return new Stage.RankFusion(rankings, fusion.flag("scoreDetails"));
    }

    private static boolean ranks(Stage stage) {
        return stage instanceof Stage.VectorSearch || stage instanceof Stage.Sort;
    }

    private static boolean selects(Stage stage) {
        return ranks(stage)
                || stage instanceof Stage.Match
                || stage instanceof Stage.Limit
                || stage instanceof Stage.Sample
                || stage instanceof Stage.DropMetadata;
    }
}
