package org.ostraca.shard.write;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.read.Reader;

/** The multi-document writes under way. A fence waits for them, so each does all its part or is refused whole. */
public final class WriteRegistry {
    public static final long EVERY_COLLECTION = 0;

    /** What the chunks of all these writes hold together, give or take: any number of them may be waiting for locks. */
    private static final int SHARED_CHUNK_BYTES = 16 * 1024 * 1024;

    final ShardWriter writer;
    final WorkerPool pool;
    final OwnTransactions own;
    private final Reader reader;
    private final ReadPoints points;
    private final Map<Long, Running> running = new LinkedHashMap<>();
    private long started;
    private final List<Long> draining = new ArrayList<>();

    private record Running(long collection, CompletableFuture<WriteRequest.Results> result) {}

    public WriteRegistry(ShardWriter writer, Reader reader, ReadPoints points, WorkerPool pool, OwnTransactions own) {
        this.writer = writer;
        this.reader = reader;
        this.points = points;
        this.pool = pool;
        this.own = own;
    }

    /** Runs a write of the shard's own, which has no script. */
    public CompletableFuture<WriteRequest.Results> runOwn(WriteRequest.Write request) {
        return run(request, own::write);
    }

    /** Runs the request's first statement. The function runs those for one document each that need a script. */
    CompletableFuture<WriteRequest.Results> run(
            WriteRequest.Write request,
            Function<WriteRequest.Write, CompletableFuture<WriteRequest.Results>> scripted) {
        Statement.Modify statement = (Statement.Modify) request.statements().get(0);
        if (statement.modification().update() != null) {
            points.state().checkRoom();
        }
        Target target = new Target(
                request.collection(), request.version(), statement.reach().scope());
        return points.of(target, request.transaction())
                .thenCompose(point -> start(request, () -> pool.submit(() -> {
                            LocalCollection collection = points.state().collection(request.collection());
                            points.state().ownership().checkWritable(collection, target.scope(), 0);
                            points.state()
                                    .usage(request.collection())
                                    .heat()
                                    .count(target.scope().onlyToken());
                            return reader.begin(
                                    target,
                                    statement.modification().query(),
                                    statement.modification().evaluation(),
                                    point);
                        })
                        .thenCompose(reading -> reader.open()
                                .until(reading, new SearchedWrite(this, request, reading, scripted)::run))));
    }

    private synchronized CompletableFuture<WriteRequest.Results> start(
            WriteRequest.Write request, Supplier<CompletableFuture<WriteRequest.Results>> work) {
        long collection = request.collection();
        // A transaction goes on, since a running write may be waiting for its lock. The fence aborts it if it must.
        if (request.transaction() == null && (draining.contains(collection) || draining.contains(EVERY_COLLECTION))) {
            throw LocalCollection.fenced();
        }
        CompletableFuture<WriteRequest.Results> result = work.get();
        long number = ++started;
        running.put(number, new Running(collection, result));
        result.whenComplete((done, failure) -> ended(number));
        return result;
    }

    synchronized int shareOfChunkBytes() {
        return SHARED_CHUNK_BYTES / Math.max(1, running.size());
    }

    /** Refuses new writes to the collection, waits for the running ones, and then puts up the fence. */
    public <R> CompletableFuture<R> whenDrained(long collection, Supplier<CompletableFuture<R>> fence) {
        List<CompletableFuture<WriteRequest.Results>> awaited;
        synchronized (this) {
            draining.add(collection);
            awaited = running.values().stream()
                    .filter(write -> collection == EVERY_COLLECTION || write.collection == collection)
                    .map(Running::result)
                    .toList();
        }
        return Futures.all(awaited)
                .handle((results, failure) -> true)
                .thenCompose(drained -> fence.get())
                .whenComplete((fenced, failure) -> admit(collection));
    }

    private synchronized void ended(long write) {
        running.remove(write);
    }

    private synchronized void admit(Long collection) {
        draining.remove(collection);
    }
}
