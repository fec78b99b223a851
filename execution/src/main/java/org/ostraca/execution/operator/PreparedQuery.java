package org.ostraca.execution.operator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.planner.Query;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.planner.access.AccessRequest;
import org.ostraca.planner.analysis.StageEffects;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.SearchIndex;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.text.TextSearch;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.vector.Nearest;
import org.ostraca.query.vector.Similarity;
import org.ostraca.query.vector.VectorQuery;

/** A query, parsed and checked. Whoever finds the matching documents hands them to {@link #finish}. */
public final class PreparedQuery {
    private static final String NATURAL = "$natural";

    private final Query query;
    private final QueryContext context;
    private final Filter filter;
    private final int naturalDirection;
    private final @Nullable SortOrder sort;
    private final @Nullable Projection projection;
    private final ParseCache parsed;
    private final Pipeline pipeline;
    private final Set<Metadata> projected;
    private final @Nullable Map<Step, StageProfile> profiles;

    private @Nullable Nearest nearest;

    /** What happens to the matches before the stages. */
    public enum Step {
        SORT,
        SKIP,
        LIMIT,
        PROJECTION
    }

    public PreparedQuery(Query query, QueryContext context) {
        this(query, context, Environment.NONE, false);
    }

    /** A profiled query counts and times each of its stages. */
    public PreparedQuery(Query query, QueryContext context, Environment environment, boolean profiled) {
        this.query = query;
        this.context = context;
        filter = Filter.forFind(query.filter(), context);
        int hinted =
                naturalDirection(query.access() == null ? null : query.access().hint());
        int sorted = naturalDirection(query.sort());
        if (sorted != 0 && query.access() != null && query.access().hint() != null && hinted != sorted) {
            throw ErrorCode.BAD_VALUE.error("A $natural sort allows no hint but $natural in the same direction");
        }
        naturalDirection = sorted != 0 ? sorted : hinted;
        sort = query.sort() == null || sorted != 0 ? impliedSort() : parseSort(query.sort());
        projection = query.projection() == null ? null : Projection.forFind(query.projection(), filter, context);
        parsed = new ParseCache(context);
        pipeline = profiled
                ? Pipeline.profiled(query.stages(), parsed, environment)
                : new Pipeline(query.stages(), parsed, environment);
        projected = available(query.projection());
        profiles = profiled ? new EnumMap<>(Step.class) : null;
        if (naturalDirection != 0 && (filter.text() != null || filter.nearness() != null)) {
            throw ErrorCode.BAD_VALUE.error("$text and $near read an index, so they cannot go with $natural");
        }
        if (filter.text() != null && query.access() != null) {
            throw ErrorCode.BAD_VALUE.error("$text always reads the text index, so it takes no hint");
        }
    }

    private @Nullable SortOrder impliedSort() {
        if (query.nearest() != null) {
            return SortOrder.byDistance(document -> -requireNonNull(nearest()).closeness(document), context);
        }
        boolean ordered = query.output() == Query.Output.DOCUMENTS || query.output() == Query.Output.KEYED;
        return ordered ? SortOrder.impliedBy(filter, context) : null;
    }

    private SortOrder parseSort(BsonDocument spec) {
        SortOrder order = SortOrder.parse(spec, context);
        Set<Metadata> kinds = available(spec);
        return kinds.isEmpty() ? order : order.withMetadata(document -> annotate(document, kinds, null));
    }

    private Set<Metadata> available(@Nullable BsonDocument spec) {
        Set<Metadata> kinds = Metadata.mentionedIn(spec);
        if (!kinds.isEmpty()) {
            Metadata.checkAvailable(kinds, filter.text() != null, filter.nearness() != null, query.sort() != null);
        }
        return kinds;
    }

    /** Throws if the filter has a {@code $text} and the collection no text index. */
    public void checkSearchable() {
        TextSearch text = filter.text();
        if (text != null) {
            text.fields();
        }
    }

    private static int naturalDirection(@Nullable BsonValue spec) {
        if (!(spec instanceof BsonDocument document) || !document.containsKey(NATURAL)) {
            return 0;
        }
        if (document.size() != 1
                || !(document.get(NATURAL) instanceof BsonNumber way)
                || Math.abs(way.doubleValue()) != 1) {
            throw ErrorCode.BAD_VALUE.error("$natural stands alone, with 1 or -1");
        }
        return way.intValue();
    }

    public Query query() {
        return query;
    }

    public QueryContext context() {
        return context;
    }

    /** Null unless it is a vector search. Throws if the collection has no index for that. */
    public @Nullable Nearest nearest() {
        VectorQuery wanted = query.nearest();
        if (nearest == null && wanted != null) {
            nearest = SearchIndex.answering(wanted, context.indexes());
        }
        return nearest;
    }

    public Filter filter() {
        return filter;
    }

    public @Nullable SortOrder sort() {
        return sort;
    }

    public Pipeline pipeline() {
        return pipeline;
    }

    /** What it asks of its scan. */
    public AccessRequest access() {
        return new AccessRequest(
                filter,
                sort,
                query.access(),
                naturalDirection,
                query.skip(),
                query.withoutSkip().limit(),
                pathsRead(),
                distinct(),
                sampleSize(),
                query.keysOnly()
                        || projected.contains(Metadata.INDEX_KEY)
                        || query.carried().contains(Metadata.INDEX_KEY));
    }

    private AccessRequest.@Nullable Distinct distinct() {
        String path = query.distinctPath();
        boolean elements = query.output() == Query.Output.DISTINCT;
        return path == null
                        || query.hasWindow()
                        || projection != null
                        || (elements && !query.stages().isEmpty())
                ? null
                : new AccessRequest.Distinct(FieldPath.of(path), elements);
    }

    /** Zero unless it takes a sample of the whole collection. */
    private long sampleSize() {
        for (Stage stage : query.stages()) {
            if (!(stage instanceof Stage.Mapping)) {
                return stage instanceof Stage.Sample sample && filter.isEmpty() && sort == null && !query.hasWindow()
                        ? sample.size()
                        : 0;
            }
        }
        return 0;
    }

    /** Null unless the query is profiled and has taken this step. */
    public @Nullable StageProfile profile(Step step) {
        return profiles == null ? null : profiles.get(step);
    }

    private DocumentStream measured(Step step, DocumentStream output) {
        return profiles == null
                ? output
                : profiles.computeIfAbsent(step, first -> new StageProfile()).measure(output, context.env());
    }

    /** The paths that anything after the filter reads of a document. */
    private PathSet pathsRead() {
        if ((query.output() == Query.Output.DOCUMENTS
                        && projection == null
                        && query.stages().isEmpty())
                || query.keysOnly()
                || !projected.isEmpty()
                // A vector search brings the scores along.
                || (!query.carried().isEmpty() && query.nearest() == null)
                || filter.nearness() != null
                || !Metadata.mentionedIn(query.sort()).isEmpty()) {
            return PathSet.ALL;
        }
        PathSet output =
                switch (query.output()) {
                    case DOCUMENTS, KEYED -> PathSet.ALL;
                    case COUNT -> PathSet.NONE;
                    case DISTINCT -> PathSet.of(FieldPath.of(requireNonNull(query.distinctPath())));
                };
        PathSet read = StageEffects.of(query.stages(), output, parsed).reads();
        read = projection == null ? read : projection.effects(read).reads();
        return sort == null
                ? read
                : read.plus(PathSet.of(
                        sort.fields().stream().map(SortOrder.Field::path).toList()));
    }

    /** Whatever reshapes a document unpacks all of its fields. */
    private PathSet pathsDecoded() {
        List<Stage> stages = query.stages();
        if (sort != null || projection != null || !(stages.isEmpty() || stages.get(0) instanceof Stage.Group)) {
            return PathSet.ALL;
        }
        return stages.isEmpty() && query.output() != Query.Output.DISTINCT ? PathSet.NONE : pathsRead();
    }

    /** Runs the whole query over documents that no index has narrowed. */
    public DocumentStream run(DocumentStream all) {
        checkSearchable();
        return finish(Streams.keep(all, filter::matches), null);
    }

    /** Applies all that follows the filter to the matches. A plan that gives them in order has also done the skip. */
    public DocumentStream finish(DocumentStream matching, @Nullable AccessPlan plan) {
        DocumentStream stream = Streams.examined(matching, this::pathsDecoded, context);
        if (plan == null || !plan.isInOrder()) {
            if (sort != null) {
                long wanted = query.withoutSkip().limit();
                stream = measured(
                        Step.SORT,
                        new SortedStream(
                                wanted == 0 ? Streams.keepFields(stream, pathsRead()) : stream,
                                sort::key,
                                wanted,
                                context));
            }
            stream = measured(Step.SKIP, Streams.window(stream, query.skip(), 0));
        }
        stream = measured(Step.LIMIT, Streams.window(stream, 0, query.limit()));
        return switch (query.output()) {
            case DOCUMENTS -> shape(stream, plan);
            case KEYED -> keyed(stream, plan);
            case COUNT -> count(shape(stream, plan));
            case DISTINCT -> DistinctValues.at(requireNonNull(query.distinctPath()), shape(stream, plan), context);
        };
    }

    private DocumentStream shape(DocumentStream documents, @Nullable AccessPlan plan) {
        DocumentStream stream = documents;
        if (projection != null || query.keysOnly()) {
            stream = measured(Step.PROJECTION, Streams.map(stream, document -> project(document, plan)));
        }
        if (!query.carried().isEmpty()) {
            stream = Streams.map(stream, document -> annotate(document, query.carried(), plan));
        }
        return pipeline.run(stream);
    }

    /** The stages of such a query turn each document into one, so the key is that of the document that they took last. */
    private DocumentStream keyed(DocumentStream sorted, @Nullable AccessPlan plan) {
        SortOrder order = requireNonNull(sort);
        Deque<byte[]> keys = new ArrayDeque<>(1);
        DocumentStream noted = Streams.map(sorted, document -> {
            keys.add(order.key(document));
            return document;
        });
        return Streams.map(shape(noted, plan), document -> Query.keyed(keys.remove(), document));
    }

    private static DocumentStream count(DocumentStream input) {
        return Streams.closing(
                input, Streams.deferred(() -> DocumentStream.of(List.of(Query.counted(Streams.drain(input))))));
    }

    public BsonDocument project(BsonDocument document) {
        return project(document, null);
    }

    private BsonDocument project(BsonDocument document, @Nullable AccessPlan plan) {
        if (query.keysOnly()) {
            return Objects.requireNonNullElse(plan == null ? null : plan.keyOf(document), RawDocument.EMPTY);
        }
        if (projection == null) {
            return document;
        }
        BsonDocument result = projection.apply(annotate(document, projected, plan));
        return projected.isEmpty() ? result : Metadata.without(result);
    }

    private BsonDocument annotate(BsonDocument document, Collection<Metadata> kinds, @Nullable AccessPlan plan) {
        BsonDocument annotated = document;
        for (Metadata kind : kinds) {
            annotated = kind.path().with(annotated, metadata(kind, document, plan));
        }
        return annotated;
    }

    private @Nullable BsonValue metadata(Metadata kind, BsonDocument document, @Nullable AccessPlan plan) {
        return switch (kind) {
            case TEXT_SCORE -> textScore(document);
            case SEARCH_SCORE, VECTOR_SEARCH_SCORE -> vectorScore(kind, document);
            case SCORE -> filter.text() != null ? textScore(document) : vectorScore(kind, document);
            case GEO_NEAR_DISTANCE ->
                new BsonDouble(requireNonNull(filter.nearness()).distance(document));
            case GEO_NEAR_POINT -> requireNonNull(filter.nearness()).place(document);
            case INDEX_KEY -> plan == null ? null : plan.keyOf(document);
            case SORT_KEY -> sort == null ? null : sort.values(document);
            // Documents are stored by _id, as those of a clustered collection are in MongoDB.
            case RECORD_ID -> new BsonBinary(KeyEncoding.encode(document.get("_id", BsonNull.VALUE), Collation.SIMPLE));
            default -> null;
        };
    }

    private @Nullable BsonValue textScore(BsonDocument document) {
        return requireNonNull(filter.text()).score(document).stream()
                .mapToObj(BsonDouble::new)
                .findAny()
                .orElse(null);
    }

    private @Nullable BsonValue vectorScore(Metadata kind, BsonDocument document) {
        Nearest search = nearest();
        if (search == null) {
            return null;
        }
        Similarity similarity = search.field().similarity();
        double closeness = search.closeness(document);
        return new BsonDouble(
                kind == Metadata.SEARCH_SCORE ? similarity.measure(closeness) : similarity.score(closeness));
    }
}
