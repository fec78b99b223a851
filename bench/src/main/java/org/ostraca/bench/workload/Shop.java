package org.ostraca.bench.workload;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoIterable;
import com.mongodb.client.model.Indexes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.bench.measure.Clients;

/** The two collections that a shop's workloads share. Each is loaded when it is first needed, and again after a workload spoiled it. */
public final class Shop {
    private static final int ORDERS = 200_000;
    private static final int CUSTOMERS = 20_000;
    private static final int LOADERS = 2;

    private final Trial trial;
    private List<Order> orders = List.of();
    private List<Customer> customers = List.of();

    /** The trial's database is the shop's, for as long as any workload runs. */
    public Shop(Trial trial) {
        this.trial = trial;
    }

    int customerCount() {
        return trial.scaled(CUSTOMERS);
    }

    /** What the collection holds, by {@code _id}. */
    List<Order> orders() {
        if (orders.isEmpty()) {
            loadOrders();
            indexTimes();
        }
        return orders;
    }

    MongoCollection<Document> orderCollection() {
        return trial.database().getCollection("orders");
    }

    /** Loads the orders anew, under all indexes but the one on their time. */
    Clients.Run loadOrders() {
        orderCollection().drop();
        MongoCollection<Document> collection = emptyOrders(trial, "orders");
        List<Order> all = LongStream.range(0, trial.scaled(ORDERS))
                .mapToObj(id -> Order.of(id, customerCount()))
                .toList();
        Clients.Run run = new Clients(
                        LOADERS,
                        batch -> Trial.insert(
                                collection,
                                batch * Trial.BATCH,
                                Math.min(all.size(), (batch + 1) * Trial.BATCH),
                                id -> all.get((int) id).toDocument()))
                .runTimes((all.size() + Trial.BATCH - 1) / Trial.BATCH);
        Trial.checkCount(collection, all.size());
        orders = all;
        return run;
    }

    static MongoCollection<Document> emptyOrders(Trial trial, String name) {
        MongoCollection<Document> collection = trial.sharded(name, "customer");
        collection.createIndex(Indexes.ascending("customer", "at"));
        collection.createIndex(Indexes.ascending("status", "at"));
        collection.createIndex(Indexes.ascending("items.sku"));
        return collection;
    }

    void indexTimes() {
        orderCollection().createIndex(Indexes.ascending("at"));
    }

    void spoilOrders() {
        orders = List.of();
    }

    /** What the collection holds, by {@code _id}, but for the counts of visits. */
    List<Customer> customers() {
        if (customers.isEmpty()) {
            MongoCollection<Document> collection = trial.sharded("customers", "_id");
            collection.createIndex(Indexes.text("about"));
            collection.createIndex(Indexes.geo2dsphere("home"));
            Trial.load(collection, customerCount(), id -> Customer.of(id).toDocument());
            customers =
                    LongStream.range(0, customerCount()).mapToObj(Customer::of).toList();
        }
        return customers;
    }

    MongoCollection<Document> customerCollection() {
        return trial.database().getCollection("customers");
    }

    /** The ids of the orders, in order, under each of their keys. */
    Map<Integer, List<Integer>> ordersBy(Function<Order, Stream<Integer>> keys) {
        Map<Integer, List<Integer>> ids = new HashMap<>();
        orders().forEach(order -> keys.apply(order).distinct().forEach(key -> ids.computeIfAbsent(
                        key, absent -> new ArrayList<>())
                .add(order.id())));
        return ids;
    }

    static List<Integer> ids(MongoIterable<Document> found) {
        return found.map(document -> document.getInteger("_id")).into(new ArrayList<>());
    }

    static List<Integer> sortedIds(MongoIterable<Document> found) {
        return ids(found).stream().sorted().toList();
    }
}
