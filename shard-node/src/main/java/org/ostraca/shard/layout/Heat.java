package org.ostraca.shard.layout;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.datasketches.frequencies.ErrorType;
import org.apache.datasketches.frequencies.ItemsSketch;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.ReadRequest;

/** The recent traffic of one collection on this replica: its rate, its most used logical shards, and a sample of its queries. */
public final class Heat {
    /** The sketch overestimates a key's share by at most 3.5 in this. */
    private static final int SKETCH_SIZE = 1_024;

    private static final int SAMPLED_QUERIES = 100;
    private static final int MAX_SAMPLED_BYTES = 4_096;
    private static final int TICKS_PER_WINDOW = 30;
    private static final int TICKS_OF_RATES = 5;

    /** After so many ticks without an operation, both windows are empty. */
    static final int TICKS_TO_COOL = 2 * TICKS_PER_WINDOW + 1;

    private final Env env;
    private final Deque<Totals> ticks = new ArrayDeque<>();
    private Window current = new Window();
    private Window previous = new Window();
    private long operations;
    private @Nullable RangeTraffic ranges;

    private record Totals(long nanos, long operations, long units) {}

    private static final class Window {
        private final ItemsSketch<Token> tokens = new ItemsSketch<>(SKETCH_SIZE);
        private final List<InsightRequest.SampledQuery> queries = new ArrayList<>();
        private long queriesSeen;
        private long inserts;
        private int ticks;
    }

    Heat(Env env) {
        this.env = env;
        ticks.add(new Totals(env.nanoTime(), 0, 0));
    }

    /** Counts one operation, on this logical shard if it names one. */
    public synchronized void count(@Nullable Token token) {
        operations++;
        if (token != null && token.isRanged()) {
            ranges().count(token.toBytes());
        }
        current.tokens.update(
                token == null || (token.isRanged() && token.toBytes().length > MAX_SAMPLED_BYTES) ? null : token);
    }

    public synchronized void countInsert(Token token) {
        count(token);
        if (token.isRanged()) {
            current.inserts++;
            ranges().countInsert(token.toBytes());
        }
    }

    private RangeTraffic ranges() {
        if (ranges == null) {
            ranges = new RangeTraffic();
        }
        return ranges;
    }

    private synchronized boolean isOneSided() {
        return ranges != null && ranges.isOneSided() && current.inserts + previous.inserts > 0;
    }

    /** The places of the latest operations on a ranged key. None if they follow its growth, which no split can spread. */
    public synchronized List<byte[]> recentPlaces() {
        return ranges == null || isOneSided() ? List.of() : ranges.places();
    }

    public synchronized long operationsPerSecond() {
        Totals since = ticks.element();
        return (long) Math.ceil((operations - since.operations) / secondsSince(since));
    }

    private double secondsSince(Totals since) {
        return Math.max(1, (env.nanoTime() - since.nanos) / 1e9);
    }

    public synchronized void count(ReadRequest.Read read) {
        count(read.target().scope().onlyToken());
        List<TokenRange> spans = read.target().scope().ranges();
        if (!spans.isEmpty()) {
            ranges().count(spans.get(0).from());
        }

        long slot = env.random().nextLong(++current.queriesSeen);
        RawDocument filter =
                slot < SAMPLED_QUERIES ? RawDocument.of(read.query().filter()) : null;
        if (filter != null && filter.byteLength() <= MAX_SAMPLED_BYTES) {
            // Copies, so that the sample does not keep whole messages alive.
            BsonDocument collation = read.evaluation().collation();
            InsightRequest.SampledQuery query = new InsightRequest.SampledQuery(
                    new RawDocument(filter.toBytes(), 0),
                    collation == null
                            ? null
                            : new RawDocument(RawDocument.of(collation).toBytes(), 0),
                    0,
                    read.expected() != null);
            if (current.queries.size() < SAMPLED_QUERIES) {
                current.queries.add(query);
            } else {
                current.queries.set((int) slot, query);
            }
        }
    }

    /** Ticks follow again, after a time without any that must not thin out the rates. */
    synchronized void resume(long units) {
        ticks.clear();
        ticks.add(new Totals(env.nanoTime(), operations, units));
    }

    /** Called every second, with all the request units that were ever spent. */
    public synchronized void tick(long units) {
        ticks.add(new Totals(env.nanoTime(), operations, units));
        if (ticks.size() > TICKS_OF_RATES) {
            ticks.remove();
        }
        if (++current.ticks == TICKS_PER_WINDOW) {
            previous = current;
            current = new Window();
        }
    }

    /** The function names a logical shard. It is called without the lock. */
    public InsightRequest.Heat report(long units, int keys, Function<Token, @Nullable BsonDocument> naming) {
        ItemsSketch<Token> tokens = new ItemsSketch<>(SKETCH_SIZE);
        List<InsightRequest.SampledQuery> queries = new ArrayList<>();
        Totals since;

        synchronized (this) {
            since = ticks.element();

            for (Window window : List.of(previous, current)) {
                tokens.merge(window.tokens);
                window.queries.forEach(query -> queries.add(new InsightRequest.SampledQuery(
                        query.filter(),
                        query.collation(),
                        Math.round((double) window.queriesSeen / window.queries.size()),
                        query.guided())));
            }
        }

        List<InsightRequest.HotKey> hottest = Stream.of(tokens.getFrequentItems(ErrorType.NO_FALSE_POSITIVES))
                .limit(keys)
                .map(row -> new InsightRequest.HotKey(naming.apply(row.getItem()), row.getEstimate()))
                .toList();
        return new InsightRequest.Heat(
                operationsPerSecond(),
                Math.round((units - since.units) / secondsSince(since)),
                tokens.getStreamLength(),
                hottest,
                queries,
                isOneSided());
    }
}
