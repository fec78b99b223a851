package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.client.GroupClient;

/** Clients with collections of their own, and the check of what they saw. */
public abstract class Workload {
    /** Every document has these fields and never changes them, so either can be the shard key. */
    static final List<String> SHARD_KEYS = List.of("k", "alt");

    private static final Duration COMMIT_PATIENCE = Duration.ofSeconds(60);
    private static final int COMMIT_PAUSE_MILLIS = 100;
    private static final int LAST_READ_BATCH = 1_000;

    final Driver driver;
    final Session patient;

    private final List<String> collections = new ArrayList<>();
    private final List<History<?>> histories = new ArrayList<>();
    private final List<History<?>> occasional = new ArrayList<>();
    private final List<Runnable> clients = new ArrayList<>();

    /** One step of the client with this number. */
    interface Step {
        void take(int client, Session session, Random random);
    }

    Workload(Driver driver) {
        this.driver = driver;
        patient = driver.patient();
    }

    /** Reads the last state and returns the anomalies. The clients have stopped, and the cluster is whole. */
    public final List<String> check() {
        List<String> anomalies = new ArrayList<>(checkResults());
        Stream.concat(histories.stream(), occasional.stream())
                .forEach(history -> anomalies.addAll(history.unexplained()));
        return anomalies;
    }

    abstract List<String> checkResults();

    /** Returns the anomalies of a restore to some time of the run. The function gives a collection's documents in the order of {@code _id}. */
    public List<String> checkRestored(Function<String, List<BsonDocument>> restored) {
        return List.of();
    }

    public List<String> collections() {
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

    final String collection(String name) {
        return collection(name, doc());
    }

    /** The options are those of {@code shardCollection}. */
    final String collection(String name, Doc options) {
        patient.run(
                "admin",
                doc().add("shardCollection", Session.DATABASE + "." + name)
                        .add("key", keyOn("k", driver.env().random()))
                        .addAll(options.build()));
        collections.add(name);
        return name;
    }

    /** A ranged key with the field alone has the most odds, since those are what {@link Move#MOVE_RANGE} cuts. */
    Doc keyOn(String field, Random random) {
        return switch (random.nextInt(8)) {
            case 0, 1, 2 -> doc().add(field, 1);
            case 3 -> doc().add(field, "hashed").add("_id", 1);
            default -> doc().add(field, "hashed");
        };
    }

    boolean takesUniqueIndexes() {
        return true;
    }

    final void createIndex(String collection, String field, boolean unique) {
        patient.run(Session.DATABASE, indexCommand(collection, field, unique));
    }

    static Doc indexCommand(String collection, String field, boolean unique) {
        return doc().add("createIndexes", collection)
                .addArray(
                        "indexes",
                        List.of(doc().add("key", doc().add(field, 1))
                                .add("name", field)
                                .add("unique", unique)
                                .build()));
    }

    final <T> History<T> history(String name) {
        History<T> history = new History<>(name, driver);
        histories.add(history);
        return history;
    }

    /** For operations that need not come again soon. */
    final <T> History<T> occasionalHistory(String name) {
        History<T> history = new History<>(name, driver);
        occasional.add(history);
        return history;
    }

    /** Adds clients that pause for about this long between steps. */
    final void addClients(int count, int pauseMillis, boolean causal, Step step) {
        for (int i = 0; i < count; i++) {
            int number = clients.size();
            Session session = driver.hasty(causal);
            clients.add(() -> {
                step.take(number, session, driver.env().random());
                driver.pause(pauseMillis);
            });
        }
    }

    /** A whole collection in the order of {@code _id}, once the faults are over. */
    final List<BsonDocument> readAll(String collection) {
        return patient.find(collection, RawDocument.EMPTY, true, LAST_READ_BATCH, Session.Source.PRIMARY);
    }

    /** A new document, and also the filter that names it under any shard key. */
    static Doc identity(int id) {
        return doc().add("_id", id).add("k", id).add("alt", "a" + id);
    }

    static int intOf(BsonDocument document, String field) {
        return document.getInt32(field).getValue();
    }

    static List<Integer> intsOf(List<BsonDocument> documents, String field) {
        return documents.stream().map(document -> intOf(document, field)).toList();
    }

    /** Commits the work, asking again while the outcome is unknown as drivers do, but never runs it twice. */
    final <T> T inTransaction(Session session, Supplier<T> work) {
        session.startTransaction();
        T result;
        try {
            result = work.get();
        } catch (OstracaException e) {
            session.abortTransaction();
            throw new History.NoEffect(e);
        }
        Backoff patience = new Backoff(driver.env(), COMMIT_PATIENCE);
        while (true) {
            try {
                session.commitTransaction();
                return result;
            } catch (OstracaException e) {
                if (e.is(ErrorCode.NO_SUCH_TRANSACTION)) {
                    throw new History.NoEffect(e);
                }
                if (!GroupClient.isTransient(e) || patience.exhausted()) {
                    throw e;
                }
                driver.env().sleep(COMMIT_PAUSE_MILLIS);
            }
        }
    }
}
