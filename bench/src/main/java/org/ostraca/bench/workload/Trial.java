package org.ostraca.bench.workload;

import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.InsertManyOptions;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.bson.Document;
import org.jspecify.annotations.Nullable;
import org.ostraca.bench.measure.Clients;
import org.ostraca.bench.measure.Figure;

/**
 * What one run of a workload has: a server, an empty database of its own, and its times.
 *
 * @param scale multiplies the sizes of data
 * @param pgvector the JDBC URL of a PostgreSQL to compare vector searches with
 */
public record Trial(
        MongoClientSettings settings,
        MongoClient client,
        MongoDatabase database,
        Duration warmUp,
        Duration duration,
        double scale,
        @Nullable String pgvector) {
    static final int BATCH = 1_000;
    static final int LOADERS = 4;

    /** Small scales still leave enough to sort, group and choose from. */
    private static final int SMALLEST_SIZE = 100;

    int scaled(int size) {
        return Math.max(SMALLEST_SIZE, Math.toIntExact(Math.round(size * scale)));
    }

    MongoCollection<Document> sharded(String name, String key) {
        MongoCollection<Document> collection = database.getCollection(name);
        client.getDatabase("admin")
                .runCommand(new Document(
                                "shardCollection", collection.getNamespace().getFullName())
                        .append("key", new Document(key, "hashed")));
        return collection;
    }

    Clients.Run measure(Clients clients) {
        clients.runFor(warmUp);
        return clients.runFor(duration);
    }

    /** Measures requests, each of which draws its values from a generator of its own. */
    List<Figure> requests(int clientCount, Consumer<SplittableRandom> request) {
        return List.of(measure(new Clients(clientCount, number -> request.accept(new SplittableRandom(number))))
                .rate("requests/s", 1));
    }

    /** Inserts the documents numbered from 0 to {@code count}, exclusive. */
    static void load(MongoCollection<Document> collection, long count, LongFunction<Document> document) {
        new Clients(LOADERS, batch -> insert(collection, batch * BATCH, Math.min(count, (batch + 1) * BATCH), document))
                .runTimes((count + BATCH - 1) / BATCH);
        checkCount(collection, count);
    }

    static void insert(MongoCollection<Document> collection, long from, long to, LongFunction<Document> document) {
        List<Document> batch = LongStream.range(from, to).mapToObj(document).toList();
        collection.insertMany(batch, new InsertManyOptions().ordered(false));
    }

    static void checkCount(MongoCollection<Document> collection, long count) {
        WrongAnswer.checkNumber("The number of documents", count, collection.countDocuments());
    }
}
