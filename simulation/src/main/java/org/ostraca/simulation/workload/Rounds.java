package org.ostraca.simulation.workload;

import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.bson.BsonDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.Mutex;

/** Gives a workload new documents after some operations, which keeps documents and the search for an order small. */
final class Rounds {
    private final Env env;
    private final String collection;
    private final History<Integer> history;
    private final int length;
    private final IntFunction<List<BsonDocument>> documents;
    private final Mutex turn = new Mutex();
    private final AtomicInteger left = new AtomicInteger();
    private int round;
    private volatile OptionalInt current = OptionalInt.empty();

    Rounds(
            Env env,
            String collection,
            History<Integer> history,
            int length,
            IntFunction<List<BsonDocument>> documents) {
        this.env = env;
        this.collection = collection;
        this.history = history;
        this.length = length;
        this.documents = documents;
    }

    /** The round for one more operation. Empty if a new one was due, and inserting its documents failed. */
    OptionalInt next(Session session) {
        Runnable unlock = turn.lock(env);
        try {
            if (left.get() <= 0) {
                if (!history.record(0, ++round, () -> insert(session)).ok()) {
                    return OptionalInt.empty();
                }
                left.set(length);
                current = OptionalInt.of(round);
            }
            left.decrementAndGet();
            return OptionalInt.of(round);
        } finally {
            unlock.run();
        }
    }

    /** The latest round whose documents exist, for an operation that does not count. */
    OptionalInt current() {
        return current;
    }

    /** Counts for this many operations more. */
    void shorten(int operations) {
        left.addAndGet(-operations);
    }

    private int insert(Session session) {
        session.insert(collection, documents.apply(round), false);
        return round;
    }
}
