package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.Streams;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.pipeline.Environment;
import org.ostraca.query.pipeline.Pipeline;
import org.ostraca.query.pipeline.Source;
import org.ostraca.query.pipeline.Split;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.router.routing.Route;

/** Divides each kind of read so that the shards do all that they can. */
public final class ReadPlans {
    private ReadPlans() {}

    /** Plans a find, a count or a distinct. */
    public static ReadPlan.Planner of(Query query) {
        return (route, context) -> {
            Map<String, Scope> shards = targets(route, query.filter(), context);
            if (shards.size() <= 1) {
                return new ReadPlan(shards, query, null, query.limit(), List.of());
            }
            return switch (query.output()) {
                case COUNT -> new ReadPlan(shards, query.withoutSkip(), streams -> sum(streams, query), 0, List.of());
                case DISTINCT -> new ReadPlan(shards, query, streams -> distinct(streams, context), 0, List.of());
                case DOCUMENTS, KEYED -> find(shards, query, context);
            };
        };
    }

    private static ReadPlan find(Map<String, Scope> shards, Query query, QueryContext context) {
        boolean sorted = query.sort() != null
                ? !query.sort().containsKey("$natural")
                : Filter.forFind(query.filter(), context).nearness() != null;
        Query each = query.withoutSkip().yielding(sorted ? Query.Output.KEYED : Query.Output.DOCUMENTS);
        ReadPlan.Merge merge = streams ->
                Streams.window(sorted ? byKey(streams) : MergedStream.unordered(streams), query.skip(), query.limit());
        return new ReadPlan(shards, each, merge, query.limit(), List.of());
    }

    private static DocumentStream byKey(List<DocumentStream> streams) {
        return Streams.map(
                new MergedStream(
                        streams, keyed -> keyed.getBinary(Query.SORT_KEY).getData()),
                keyed -> keyed.getDocument(Query.VALUE));
    }

    private static DocumentStream sum(List<DocumentStream> streams, Query query) {
        long total = MergedStream.unordered(streams).toList().stream()
                .mapToLong(count -> count.getInt64(Query.VALUE).getValue())
                .sum();
        long afterSkip = Math.max(0, total - query.skip());
        return DocumentStream.of(
                List.of(Query.counted(query.limit() == 0 ? afterSkip : Math.min(afterSkip, query.limit()))));
    }

    private static DocumentStream distinct(List<DocumentStream> streams, QueryContext context) {
        Set<ByteBuffer> seen = new HashSet<>();
        return Streams.keep(
                MergedStream.unordered(streams),
                value -> seen.add(ByteBuffer.wrap(
                        KeyEncoding.encode(requireNonNull(value.get(Query.VALUE)), context.collation()))));
    }

    public static ReadPlan.Planner aggregate(
            List<BsonDocument> stages, @Nullable BsonValue hint, Environment environment) {
        return (route, context) -> {
            Pipeline pipeline = Pipeline.parse(
                    stages, route == null ? context : context.withIndexes(route.collection()::indexSpecs), environment);
            if (route == null && pipeline.searchesNear()) {
                throw ErrorCode.NAMESPACE_NOT_FOUND.error(
                        "$geoNear needs a geospatial index, and the collection does not exist");
            }
            if (!pipeline.readsCollection()) {
                return new ReadPlan(Map.of(), null, none -> pipeline.run(DocumentStream.of(List.of())), 0, stages);
            }
            Map<String, Scope> shards = targets(route, pipeline.source().filter(), context);
            Split split = shards.size() > 1 ? pipeline.split() : pipeline.splitForOneShard();
            Source source = split.shards();
            Query query = Query.matching(source.filter())
                    .using(new Query.Access(hint, null, null))
                    .sorted(source.sort())
                    .window(0, source.limit())
                    .carrying(pipeline.metadata())
                    .then(source.rest());
            if (shards.size() <= 1 && split.mergeStages().isEmpty()) {
                return new ReadPlan(shards, query, null, 0, List.of());
            }
            SortOrder order = split.mergeSort() == null ? null : SortOrder.parse(split.mergeSort(), context);
            Pipeline rest = Pipeline.parseInternal(split.mergeStages(), context, environment);
            ReadPlan.Merge merge = streams ->
                    rest.run(order == null ? MergedStream.unordered(streams) : new MergedStream(streams, order::key));
            return new ReadPlan(shards, query, merge, 0, split.mergeStages());
        };
    }

    private static Map<String, Scope> targets(@Nullable Route route, BsonDocument filter, QueryContext context) {
        return route == null ? Map.of() : route.targets(filter, context);
    }
}
