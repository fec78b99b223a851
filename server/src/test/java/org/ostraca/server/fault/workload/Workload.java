package org.ostraca.server.fault.workload;

import com.mongodb.MongoException;
import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.bson.Document;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.server.harness.Sharding;

/** Clients with collections of their own, and the check of what they saw. */
public abstract class Workload {
    /** Every document has these fields and never changes them, so either can be the shard key. */
    public static final List<String> SHARD_KEYS = List.of("k", "alt");

    private static final Duration COMMIT_PATIENCE = Duration.ofSeconds(60);

    final MongoClient client;

    private final MongoClient patient;
    private final List<MongoCollection<Document>> collections = new ArrayList<>();
    private final List<History<?>> histories = new ArrayList<>();
    private final List<Runnable> clients = new ArrayList<>();

    Workload(Drivers drivers) {
        client = drivers.hasty();
        patient = drivers.patient();
    }

    /** Creates the collections of all workloads, with their first documents. */
    public static List<Workload> all(Drivers drivers, Random seeds) {
        return List.of(
                new Registers(drivers, seeds),
                new InsertedSet(drivers, seeds),
                new Bank(drivers, seeds),
                new ListAppends(drivers, seeds),
                new UniqueEmails(drivers, seeds),
                new Increments(drivers, seeds),
                new OrderedBatches(drivers, seeds),
                new Mirror(drivers, seeds));
    }

    /** Reads the last state and returns the anomalies. The clients have stopped, and the cluster is whole. */
    public abstract List<String> check();

    public List<MongoCollection<Document>> collections() {
        return collections;
    }

    /** Each must keep growing by operations that succeed. */
    public List<History<?>> histories() {
        return histories;
    }

    /** Each is to be repeated on a thread of its own. */
    public List<Runnable> clients() {
        return clients;
    }

    final MongoCollection<Document> collection(String name) {
        MongoCollection<Document> collection = client.getDatabase("faults").getCollection(name);
        Sharding.setKey(patient, "shardCollection", collection, "{k: 'hashed'}");
        collections.add(collection);
        return collection;
    }

    final MongoCollection<Document> patiently(MongoCollection<Document> collection) {
        MongoNamespace name = collection.getNamespace();
        return patient.getDatabase(name.getDatabaseName()).getCollection(name.getCollectionName());
    }

    final <T> History<T> history(String name) {
        History<T> history = new History<>(name);
        histories.add(history);
        return history;
    }

    /** Adds clients that pause for about this long between steps. A step is given its client's number. */
    final void addClients(int count, int pauseMillis, Random seeds, BiConsumer<Integer, Random> step) {
        for (int i = 0; i < count; i++) {
            int number = clients.size();
            Random random = new Random(seeds.nextLong());
            clients.add(() -> {
                step.accept(number, random);
                Futures.delay(random.nextInt(2 * pauseMillis)).join();
            });
        }
    }

    /** A new document, and also the filter that names it under any shard key. */
    static Document identity(int id) {
        return new Document("_id", id).append("k", id).append("alt", "a" + id);
    }

    /** Commits the work, asking again while the outcome is unknown as drivers do, but never runs it twice. */
    static <T> T inTransaction(ClientSession session, Supplier<T> work) {
        session.startTransaction();
        T result;
        try {
            result = work.get();
        } catch (MongoException e) {
            session.abortTransaction();
            throw new History.NoEffect(e);
        }
        long giveUp = System.nanoTime() + COMMIT_PATIENCE.toNanos();
        while (true) {
            try {
                session.commitTransaction();
                return result;
            } catch (MongoException e) {
                if (e.getCode() == ErrorCode.NO_SUCH_TRANSACTION.code()) {
                    throw new History.NoEffect(e);
                }
                if (!e.hasErrorLabel(MongoException.UNKNOWN_TRANSACTION_COMMIT_RESULT_LABEL)
                        || System.nanoTime() > giveUp) {
                    throw e;
                }
                Futures.delay(100).join();
            }
        }
    }
}
