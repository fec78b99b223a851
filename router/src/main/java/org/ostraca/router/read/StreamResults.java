package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.execution.Batcher;
import org.ostraca.link.Done;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.routing.Operation;

/** Results that the router computes. As a rule, the stream is made and read on the pool. */
final class StreamResults implements Results {
    private final WorkerPool pool;
    private final Operation operation;
    private final Supplier<DocumentStream> source;
    private final long limit;
    private final List<? extends Results> inputs;
    private @Nullable Batcher batcher;
    private volatile boolean exhausted;
    private boolean inPlace;

    /** Closing also closes the inputs. The limit is the most documents that there can be, or zero if unknown. */
    StreamResults(
            WorkerPool pool,
            Operation operation,
            Supplier<DocumentStream> source,
            long limit,
            List<? extends Results> inputs) {
        this.pool = pool;
        this.operation = operation;
        this.source = source;
        this.limit = limit;
        this.inputs = inputs;
    }

    /** For a stream that is short and never blocks: its batches are made by the thread that asks. */
    StreamResults inPlaceIf(boolean quick) {
        inPlace = quick;
        return this;
    }

    private <T> CompletableFuture<T> submit(Supplier<T> work) {
        return inPlace ? Futures.attempt(() -> completedFuture(work.get())) : pool.submit(work);
    }

    @Override
    public CompletableFuture<List<RawDocument>> next(int count) {
        return submit(() -> take(count, false).orElseThrow());
    }

    @Override
    public CompletableFuture<List<RawDocument>> only(int count) {
        return submit(() -> take(count, true))
                .thenCompose(batch -> batch.isPresent()
                        ? completedFuture(batch)
                        : requireNonNull(batcher)
                                .awaitRoom(operation.deadline())
                                .thenCompose(room -> pool.submit(() -> take(count, true))))
                .thenApply(Optional::orElseThrow);
    }

    @Override
    public synchronized void handOver() {
        requireNonNull(batcher).handOver();
    }

    /** Empty if an only batch has to wait for memory. */
    private synchronized Optional<List<RawDocument>> take(int count, boolean only) {
        if (batcher == null) {
            batcher = new Batcher(source.get(), limit, operation.workspace());
        }
        int bytes = operation.workspace().batchBytes(pool.load());
        List<RawDocument> batch = only ? batcher.takeOnly(count, bytes) : batcher.take(count, bytes);
        exhausted = batcher.exhausted();
        return Optional.ofNullable(batch);
    }

    @Override
    public boolean exhausted() {
        return exhausted;
    }

    @Override
    public DocumentStream stream() {
        DocumentStream stream = source.get();
        return new DocumentStream() {
            @Override
            public @Nullable BsonDocument next() {
                return stream.next();
            }

            @Override
            public void close() {
                stream.close();
                inputs.forEach(Results::close);
            }
        };
    }

    @Override
    public void close() {
        inputs.forEach(Results::close);
        if (exhausted) {
            closeStream();
        } else {
            // A batch may be under way, and this thread must not wait for it.
            pool.submit(this::closeStream);
        }
    }

    private synchronized Done closeStream() {
        if (batcher != null) {
            batcher.close();
        }
        return Done.DONE;
    }
}
