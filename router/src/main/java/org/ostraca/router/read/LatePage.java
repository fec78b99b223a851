package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.execution.operator.Streams;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Splitter;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.PathSet;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;

/**
 * A large skip over several shards. They first send only the keys of what is skipped, which an index has, and the router
 * counts how many are each one's. Each then skips its own share, so no skipped document is fetched or sent.
 * Without a sort, the shards follow one another, and each sends only a count.
 */
final class LatePage {

    /** Below this, a second round costs more than the documents do. */
    private static final int MIN_SKIP = 64;

    private LatePage() {}

    static boolean suits(ReadPlan plan, Route route, Operation operation) {
        Query query = plan.query();
        BsonDocument sort = query.sort();
        if (query.skip() < MIN_SKIP
                || plan.shards().size() < 2
                || query.output() != Query.Output.DOCUMENTS
                || requireNonNull(plan.split()).keyed() != (sort != null)
                || operation.preference().mode() != ReadPreference.Mode.PRIMARY) {
            return false;
        }
        // Both rounds must find the same documents.
        Effects filter =
                Filter.forFind(query.filter(), plan.parsed().context()).root().effects();
        List<String> read = Stream.concat(
                        filter.reads().paths().stream().map(FieldPath::toString),
                        sort == null ? Stream.empty() : sort.keySet().stream())
                .toList();
        return !filter.random()
                && !filter.reads().isAll()
                && !read.isEmpty()
                && (read.stream().allMatch("_id"::equals)
                        || route.indexes().stream()
                                .anyMatch(index -> index.isOrdered()
                                        && !index.hidden()
                                        && index.keyPattern().keySet().containsAll(read)));
    }

    /** What each shard runs first. */
    static Query keysOfSkipped(Query query) {
        Query skipped = Query.matching(query.filter()).using(query.access()).window(0, query.skip());
        return query.sort() == null
                ? skipped.yielding(Query.Output.COUNT)
                : skipped.sorted(query.sort())
                        .then(List.of(Stage.KeepFields.of(PathSet.NONE)))
                        .yielding(Query.Output.KEYED);
    }

    /** How many of the skipped documents each shard has, given its answer to {@link #keysOfSkipped}. */
    static long[] shares(ReadPlan plan, List<DocumentStream> keys) {
        return plan.query().sort() == null ? sharesInTurn(plan.query().skip(), keys) : sharesByKey(plan, keys);
    }

    private static long[] sharesInTurn(long skip, List<DocumentStream> counts) {
        long[] shares = new long[counts.size()];
        long left = skip;
        for (int shard = 0; shard < shares.length; shard++) {
            shares[shard] = Math.min(
                    left,
                    requireNonNull(counts.get(shard).next())
                            .getNumber(Query.VALUE)
                            .longValue());
            left -= shares[shard];
        }
        return shares;
    }

    private static long[] sharesByKey(ReadPlan plan, List<DocumentStream> keys) {
        long[] shares = new long[keys.size()];
        List<DocumentStream> marked = IntStream.range(0, keys.size())
                .mapToObj(shard -> {
                    BsonDocument mark = new BsonDocument("shard", new BsonInt32(shard));
                    return Streams.map(
                            keys.get(shard),
                            keyed -> Query.keyed(keyed.getBinary(Query.SORT_KEY).getData(), mark));
                })
                .toList();
        try (DocumentStream skipped =
                Streams.window(plan.merge(marked, List.of()), 0, plan.query().skip())) {
            for (BsonDocument mark = skipped.next(); mark != null; mark = skipped.next()) {
                shares[mark.getInt32("shard").getValue()]++;
            }
        }
        return shares;
    }

    /** The plan of the second round, in which the router skips nothing. */
    static ReadPlan afterSkip(ReadPlan plan) {
        Query query = plan.query().window(0, plan.query().limit());
        return new ReadPlan(
                query,
                plan.shards(),
                Splitter.forShards(query, List.of(), plan.parsed()),
                ShardJoins.NONE,
                plan.parsed());
    }
}
