package org.ostraca.shard.insight;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.UsageCounts;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;
import org.ostraca.storage.versioned.VersionedStore;

/** Answers a router's questions about keys. */
public final class Insights implements InsightRequest.Handler {
    /** A scan whose answer is reused takes at most one part in this of the time. */
    private static final int THRIFT = 50;

    /** The answer of a scan that takes this long is always reused. */
    private static final long SLOW_SCAN_MILLIS = 5_000;

    private static final int SCANNED_PER_CURSOR = 50_000;
    private static final int SAMPLED_PAGE_BYTES = 32 * 1024 * 1024;

    private final VersionedStore store;
    private final AppliedState state;
    private final WorkerPool pool;
    private final Map<Long, CompletableFuture<Survey>> surveys = new ConcurrentHashMap<>();

    /** The largest keys as they were at a time, at which the collection had these counts. */
    private record Survey(InsightRequest.Largest largest, Tally tally, long millis, Deadline age) {}

    private record Run(Token token, long documents, long bytes) {}

    public Insights(VersionedStore store, AppliedState state, WorkerPool pool) {
        this.store = store;
        this.state = state;
        this.pool = pool;
    }

    /** Called every second. */
    public void tick() {
        surveys.keySet().removeIf(id -> state.collection(id) == null);
        state.tickUsage();
    }

    @Override
    public CompletableFuture<InsightRequest.Rates> reportRates(InsightRequest.ReportRates request) {
        return pool.submit(() -> new InsightRequest.Rates(state.rates()));
    }

    @Override
    public CompletableFuture<InsightRequest.Heat> reportHeat(InsightRequest.ReportHeat request) {
        UsageCounts usage = state.usage(request.collection());
        return pool.submit(() -> usage.heat()
                .report(usage.budget().spent(), request.keys(), token -> keyOf(request.collection(), token)));
    }

    @Override
    public CompletableFuture<InsightRequest.Largest> findLargest(InsightRequest.FindLargest request) {
        return surveys.compute(
                        request.collection(),
                        (id, last) -> last != null && willDo(last, request) ? last : pool.submit(() -> survey(id)))
                .thenApply(Survey::largest);
    }

    @Override
    public CompletableFuture<InsightRequest.KeySample> sampleKeys(InsightRequest.SampleKeys request) {
        return pool.submit(() -> sample(request));
    }

    private InsightRequest.KeySample sample(InsightRequest.SampleKeys request) {
        LocalCollection collection = state.collection(request.collection());
        if (collection == null) {
            throw ErrorCode.NAMESPACE_NOT_FOUND.error("The collection was dropped or copied meanwhile");
        }
        TokenRange range = request.range();
        KeySpans documents = range == null
                ? KeySpans.ofDocuments(collection)
                : new KeySpans(List.of(KeySpans.Span.of(collection.documentPrefix(), range)));
        List<InsightRequest.SampledKey> keys = new ArrayList<>();
        LongAdder read = new LongAdder();
        Random random = pool.env().random();
        int pageBytes = pool.env().stepSize(SAMPLED_PAGE_BYTES);
        byte[] next = documents.visit(store.at(store.time()), request.position(), (key, value) -> {
            if (read.sum() >= pageBytes) {
                return false;
            }
            RawDocument document = new RawDocument(value, 0);
            read.add(document.byteLength());
            try {
                if (random.nextLong(request.everyBytes()) < document.byteLength()) {
                    keys.add(new InsightRequest.SampledKey(
                            request.key().boundOf(document),
                            Math.max(request.everyBytes(), document.byteLength()),
                            StoreView.writtenAt(value),
                            document.get("_id") instanceof BsonObjectId id ? id : null));
                }
            } catch (OstracaException noValidKey) {
                // A copy under this key will name the document.
            }
            return true;
        });
        return new InsightRequest.KeySample(keys, next);
    }

    private List<KeySpans> ownedDocuments(LocalCollection collection) {
        return collection.definition().placement().isRanged()
                ? List.of(new KeySpans(collection.ranges().stream()
                        .map(range -> KeySpans.Span.of(collection.documentPrefix(), range))
                        .toList()))
                : state.ownership().buckets().stream()
                        .map(buckets -> KeySpans.ofDocuments(collection, buckets))
                        .toList();
    }

    private boolean willDo(CompletableFuture<Survey> last, InsightRequest.FindLargest request) {
        if (!last.isDone() || last.isCompletedExceptionally()) {
            return !last.isDone();
        }
        Survey survey = last.join();
        return (request.thrifty() && survey.tally.equals(state.tally(request.collection())))
                || ((request.thrifty() || survey.millis > SLOW_SCAN_MILLIS)
                        && survey.age.elapsedMillis() < THRIFT * survey.millis);
    }

    /** The documents of a logical shard lie together, so one pass and a small heap find the largest. */
    private Survey survey(long id) {
        Deadline clock = new Deadline(pool.env(), 0);
        Tally tally = state.tally(id);
        LocalCollection collection = state.collection(id);
        Ranking ranking = new Ranking();
        for (KeySpans documents : collection == null ? List.<KeySpans>of() : ownedDocuments(collection)) {
            byte[] position = null;
            do {
                long end = ranking.seen + SCANNED_PER_CURSOR;
                position = documents.visit(
                        store.at(store.time()),
                        position,
                        (key, value) -> ranking.seen < end
                                && ranking.add(Keys.tokenOf(key), new RawDocument(value, 0).byteLength()));
            } while (position != null && !pool.isClosed());
        }
        List<InsightRequest.LargeKey> keys = new ArrayList<>();
        for (Run run : ranking.finish()) {
            BsonDocument key = keyOf(id, run.token);
            if (key != null) {
                keys.add(new InsightRequest.LargeKey(key, run.documents, run.bytes));
            }
        }
        return new Survey(new InsightRequest.Largest(keys), tally, clock.elapsedMillis(), new Deadline(pool.env(), 0));
    }

    private static final class Ranking {
        private final PriorityQueue<Run> largest = new PriorityQueue<>(Comparator.comparingLong(Run::bytes));
        private @Nullable Run current;
        private long seen;

        boolean add(Token token, int bytes) {
            seen++;
            if (current != null && current.token.equals(token)) {
                current = new Run(token, current.documents + 1, current.bytes + bytes);
            } else {
                close();
                current = new Run(token, 1, bytes);
            }
            return true;
        }

        private void close() {
            if (current != null && largest.add(current) && largest.size() > InsightRequest.MAX_KEYS) {
                largest.remove();
            }
        }

        Collection<Run> finish() {
            close();
            return largest;
        }
    }

    /** The shard-key value of a logical shard, from one of its documents.  */
    private @Nullable BsonDocument keyOf(long id, Token token) {
        LocalCollection collection = state.collection(id);
        if (collection == null || !(collection.definition().placement() instanceof ShardKey key)) {
            return null;
        }
        byte[] prefix = collection.documentKey(token.toBytes());
        try (EngineCursor documents = store.at(store.time()).scan(prefix, Keys.afterPrefix(prefix), false)) {
            return documents.next() ? key.shown(new RawDocument(documents.value(), 0)) : null;
        }
    }
}
