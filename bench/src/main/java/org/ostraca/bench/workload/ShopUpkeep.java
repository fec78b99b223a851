package org.ostraca.bench.workload;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.gte;
import static com.mongodb.client.model.Filters.lt;
import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.set;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.CountOptions;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.UpdateOneModel;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.ostraca.bench.measure.Clients;
import org.ostraca.bench.measure.Figure;

/** What a shop writes. Each workload reads back what was acknowledged. */
final class ShopUpkeep {
    private static final int LARGE_DOCUMENTS = 100;
    private static final int UPDATES_A_BATCH = 500;
    private static final int INSERTS_A_BATCH = 100;

    private ShopUpkeep() {}

    static List<Figure> load(Shop shop) {
        Clients.Run run = shop.loadOrders();
        shop.indexTimes();
        return List.of(new Figure("documents/s", shop.orders().size() / run.seconds()));
    }

    static List<Figure> buildIndex(Shop shop) {
        int count = shop.orders().size();
        Bson key = Indexes.ascending("at");
        shop.orderCollection().dropIndex(key);
        Figure rate = once(count, shop::indexTimes);
        WrongAnswer.checkNumber(
                "The size of the new index",
                count,
                shop.orderCollection().countDocuments(gte("at", Order.timeOf(0)), new CountOptions().hint(key)));
        return List.of(rate);
    }

    private static Figure once(long documents, Runnable work) {
        return new Figure(
                "documents/s",
                documents / new Clients(1, only -> work.run()).runTimes(1).seconds());
    }

    static List<Figure> hotCounter(Trial trial) {
        return increment(trial, 16, 1, 0);
    }

    static List<Figure> largeDocument(Trial trial) {
        return increment(trial, 4, LARGE_DOCUMENTS, 1_500);
    }

    /** A line is 100 bytes. */
    private static List<Figure> increment(Trial trial, int clientCount, int documents, int lines) {
        MongoCollection<Document> counters = trial.sharded("counters", "_id");
        Trial.load(counters, documents, id -> new Document("_id", id)
                .append("count", 0L)
                .append(
                        "lines",
                        IntStream.range(0, lines)
                                .mapToObj(line ->
                                        new Document("n", line).append("text", Records.text(id * lines + line, 72)))
                                .toList()));
        Clients clients = new Clients(
                clientCount,
                update -> counters.updateOne(eq(new SplittableRandom(update).nextLong(documents)), inc("count", 1L)));
        Figure rate = trial.measure(clients).rate("updates/s", 1);
        WrongAnswer.checkNumber("The sum of the counts", clients.completed(), sum(counters, "count"));
        return List.of(rate);
    }

    private static long sum(MongoCollection<Document> collection, String field) {
        return collection.find().projection(Projections.include(field)).into(new ArrayList<>()).stream()
                .mapToLong(document -> document.getLong(field))
                .sum();
    }

    static List<Figure> bulkUpdate(Trial trial, Shop shop, boolean ordered) {
        int count = shop.customers().size();
        MongoCollection<Document> customers = shop.customerCollection();
        long before = sum(customers, "visits");
        Clients clients = new Clients(
                2,
                batch -> customers.bulkWrite(
                        new SplittableRandom(batch)
                                .ints(UPDATES_A_BATCH, 0, count)
                                .mapToObj(id -> new UpdateOneModel<Document>(eq(id), inc("visits", 1L)))
                                .toList(),
                        new BulkWriteOptions().ordered(ordered)));
        Figure rate = trial.measure(clients).rate("updates/s", UPDATES_A_BATCH);
        WrongAnswer.checkNumber(
                "The sum of the visits", before + clients.completed() * UPDATES_A_BATCH, sum(customers, "visits"));
        return List.of(rate);
    }

    static List<Figure> insertMany(Trial trial, Shop shop, boolean ordered) {
        MongoCollection<Document> orders = Shop.emptyOrders(trial, "orders");
        Clients clients = new Clients(
                2,
                batch -> orders.insertMany(
                        LongStream.range(batch * INSERTS_A_BATCH, (batch + 1) * INSERTS_A_BATCH)
                                .mapToObj(
                                        id -> Order.of(id, shop.customerCount()).toDocument())
                                .toList(),
                        new InsertManyOptions().ordered(ordered)));
        Figure rate = trial.measure(clients).rate("documents/s", INSERTS_A_BATCH);
        Trial.checkCount(orders, clients.completed() * INSERTS_A_BATCH);
        return List.of(rate);
    }

    static List<Figure> createAndDrop(Trial trial) {
        Figure rate = trial.measure(new Clients(1, number -> {
                    MongoCollection<Document> collection = trial.database().getCollection("tenant" + number);
                    collection.createIndex(Indexes.ascending("email"), new IndexOptions().unique(true));
                    collection.insertOne(new Document("email", number + "@example.com"));
                    collection.drop();
                }))
                .rate("collections/s", 1);
        WrongAnswer.check(
                "The collections left",
                List.of(),
                trial.database().listCollectionNames().into(new ArrayList<>()));
        return List.of(rate);
    }

    /** It changes the status back, unmeasured, for the workloads that follow. */
    static List<Figure> updateMany(Shop shop) {
        long count = shop.orders().stream().filter(order -> order.status() == 0).count();
        Figure rate = once(count, () -> restate(shop, Order.STATUSES.get(0), "held", count));
        restate(shop, "held", Order.STATUSES.get(0), count);
        return List.of(rate);
    }

    private static void restate(Shop shop, String from, String to, long count) {
        WrongAnswer.checkNumber(
                "The number of updated orders",
                count,
                shop.orderCollection()
                        .updateMany(eq("status", from), set("status", to))
                        .getModifiedCount());
    }

    static List<Figure> deleteMany(Shop shop) {
        int count = shop.orders().size();
        int half = count / 2;
        shop.spoilOrders();
        Figure rate = once(
                half,
                () -> WrongAnswer.checkNumber(
                        "The number of deleted orders",
                        half,
                        shop.orderCollection()
                                .deleteMany(lt("at", Order.timeOf(half)))
                                .getDeletedCount()));
        Trial.checkCount(shop.orderCollection(), count - half);
        return List.of(rate);
    }
}
