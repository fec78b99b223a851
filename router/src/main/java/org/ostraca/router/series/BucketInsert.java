package org.ostraca.router.series;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.write.BatchWrite;
import org.ostraca.router.write.WriteOptions;

/** An {@code insert} into {@code system.buckets}: it inserts the buckets' measurements, some thousands at a time. */
public final class BucketInsert {
    private static final int MEASUREMENTS_AT_ONCE = 8_000;
    private static final long BYTES_AT_ONCE = 4 * 1024 * 1024;

    private final Cluster cluster;
    private final WorkerPool pool;
    private final WriteOptions options;
    private final List<BsonDocument> buckets;
    private final NavigableMap<Integer, Result> results = new TreeMap<>();
    private int unpacked;

    /** Measurements are numbered through the whole command, so a retry finds each one's record. */
    private int statements;

    /** The options name the time series. */
    public BucketInsert(Cluster cluster, WorkerPool pool, WriteOptions options, List<BsonDocument> buckets) {
        this.cluster = cluster;
        this.pool = pool;
        this.options = options;
        this.buckets = buckets;
    }

    /** One result for each bucket. One that is unsound stores nothing. */
    public CompletableFuture<List<Result>> run() {
        Namespace name = options.namespace();
        return cluster.lookup(name).thenCompose(route -> {
            if (route.isEmpty() || !(route.get().collection().kind() instanceof TimeSeries series)) {
                throw ErrorCode.NAMESPACE_NOT_FOUND.error(
                        "There is no time series " + name + " to take these buckets: create it first");
            }
            return Futures.repeat(() -> insertSome(name, series)).thenApply(done -> List.copyOf(results.values()));
        });
    }

    /** Yields whether there is more to do. */
    private CompletableFuture<Boolean> insertSome(Namespace name, TimeSeries series) {
        Reservation memory =
                new Reservation("A bucket's measurements", options.operation().workspace());
        NavigableMap<Integer, Integer> bucketsByStatement = new TreeMap<>();
        // The measurements of a bucket have no order among themselves.
        BatchWrite write =
                new BatchWrite(cluster, new WriteOptions(name, options.operation(), false, false, options.retry()));
        return pool.submit(() -> fill(write, series, memory, bucketsByStatement))
                .thenCompose(BatchWrite::run)
                .whenComplete((done, failure) -> memory.close())
                .thenApply(done -> {
                    for (Result result : done) {
                        int bucket = bucketsByStatement.floorEntry(result.id()).getValue();
                        results.merge(
                                bucket,
                                result.error() == null
                                        ? Result.counted(bucket, 1, 0).at(result.time())
                                        : Result.failed(bucket, OstracaException.fromDocument(result.error())),
                                (earlier, later) -> earlier.error() == null ? later : earlier);
                    }
                    return unpacked < buckets.size()
                            && !(isOrdered() && results.lastEntry().getValue().error() != null);
                });
    }

    private boolean isOrdered() {
        return options.ordered() || options.operation().transaction() != null;
    }

    private BatchWrite fill(
            BatchWrite write, TimeSeries series, Reservation memory, Map<Integer, Integer> bucketsByStatement) {
        int first = statements;
        long bytes = 0;
        do {
            int bucket = unpacked++;
            try {
                List<RawDocument> measurements = Buckets.unpack(series, buckets.get(bucket), memory);
                bucketsByStatement.put(statements, bucket);
                results.put(bucket, Result.counted(bucket, 1, 0));
                for (RawDocument measurement : measurements) {
                    Statement insert = new Statement.Insert(statements++, measurement);
                    write.add(insert.id(), () -> insert);
                    bytes += measurement.byteLength();
                }
            } catch (OstracaException e) {
                // A retry must number the measurements alike, so only a bucket's own faults pass it over.
                if (e.is(ErrorCode.EXCEEDED_MEMORY_LIMIT)) {
                    throw e;
                }
                results.put(bucket, Result.failed(bucket, e));
            }
        } while (!isOrdered()
                && unpacked < buckets.size()
                && statements - first < MEASUREMENTS_AT_ONCE
                && bytes < BYTES_AT_ONCE);
        return write;
    }
}
