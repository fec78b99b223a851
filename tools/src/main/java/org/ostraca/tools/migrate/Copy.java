package org.ostraca.tools.migrate;

import com.mongodb.client.MongoCursor;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.bson.RawBsonDocument;
import org.ostraca.base.name.Namespace;

/** The first copy of one collection, and then its indexes, on a pool of threads. */
final class Copy {
    private final CompletableFuture<Void> done;
    private volatile boolean cancelled;

    /** It goes on with the parts that the journal has left. */
    Copy(Definition wanted, Side source, Side target, Journal journal, Executor pool, Meter meter) {
        Namespace name = wanted.name();
        CompletableFuture<?>[] parts = journal.parts(name).entrySet().stream()
                .map(part -> CompletableFuture.runAsync(
                        () -> {
                            check();
                            if (part.getValue().natural()) {
                                target.delete(name, part.getValue().filter());
                            }
                            try (MongoCursor<RawBsonDocument> documents =
                                    source.read(name, part.getValue()).cursor()) {
                                target.insert(name, documents, batch -> {
                                    meter.copied(batch.size());
                                    check();
                                    journal.putPart(
                                            name, part.getKey(), part.getValue().after(batch.get(batch.size() - 1)));
                                });
                            }
                            journal.putPart(name, part.getKey(), null);
                        },
                        pool))
                .toArray(CompletableFuture<?>[]::new);
        done = CompletableFuture.allOf(parts)
                .thenRunAsync(
                        () -> {
                            check();
                            new Builder(target).change(wanted.withIndexes(List.of()), wanted);
                        },
                        pool);
    }

    private void check() {
        if (cancelled) {
            throw new CancellationException();
        }
    }

    /** Throws what it has failed with. */
    boolean isDone() {
        try {
            return done.thenApply(copied -> true).getNow(false);
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    void cancel() {
        cancelled = true;
    }

    /** Returns once none of its threads writes. */
    void stop() {
        cancel();
        done.exceptionally(failure -> null).join();
    }
}
