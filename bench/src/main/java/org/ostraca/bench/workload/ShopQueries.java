package org.ostraca.bench.workload;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.in;
import static com.mongodb.client.model.Filters.lt;
import static com.mongodb.client.model.Sorts.ascending;
import static com.mongodb.client.model.Sorts.descending;

import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.Sorts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.bench.measure.Figure;

/** What a shop's pages ask, through indexes. Each request has values of its own. */
final class ShopQueries {
    private static final int PAGE = 20;
    private static final int TOP = 10;
    private static final int PLACES = 200;

    private ShopQueries() {}

    static List<Figure> latest(Trial trial, Shop shop) {
        List<Order> orders = shop.orders();
        return trial.requests(8, random -> {
            int status = random.nextInt(Order.STATUSES.size());
            int before = random.nextInt(orders.size());
            List<Integer> expected = IntStream.iterate(before - 1, id -> id >= 0, id -> id - 1)
                    .filter(id -> orders.get(id).status() == status)
                    .limit(PAGE)
                    .boxed()
                    .toList();
            WrongAnswer.check(
                    "The latest orders",
                    expected,
                    Shop.ids(shop.orderCollection()
                            .find(and(eq("status", Order.STATUSES.get(status)), lt("at", Order.timeOf(before))))
                            .sort(descending("at"))
                            .limit(PAGE)));
        });
    }

    static List<Figure> customersByIds(Trial trial, Shop shop) {
        int count = shop.customers().size();
        return trial.requests(8, random -> {
            List<Integer> ids = random.ints(100, 0, count).boxed().toList();
            WrongAnswer.check(
                    "The customers",
                    ids.stream().distinct().sorted().toList(),
                    Shop.sortedIds(shop.customerCollection().find(in("_id", ids))));
        });
    }

    static List<Figure> bySku(Trial trial, Shop shop) {
        Map<Integer, List<Integer>> expected =
                shop.ordersBy(order -> order.items().stream().map(Order.Item::sku));
        return trial.requests(8, random -> {
            int sku = random.nextInt(Order.SKUS);
            WrongAnswer.check(
                    "The orders of an item",
                    expected.getOrDefault(sku, List.of()),
                    Shop.sortedIds(shop.orderCollection().find(eq("items.sku", Order.skuName(sku)))));
        });
    }

    static List<Figure> latePage(Trial trial, Shop shop) {
        int count = shop.orders().size();
        return trial.requests(1, random -> {
            int skip = count / PAGE + random.nextInt(PAGE);
            WrongAnswer.check(
                    "A late page",
                    IntStream.range(skip, Math.min(count, skip + PAGE)).boxed().toList(),
                    Shop.ids(shop.orderCollection()
                            .find()
                            .sort(ascending("at"))
                            .skip(skip)
                            .limit(PAGE)));
        });
    }

    static List<Figure> countStatus(Trial trial, Shop shop) {
        Map<Integer, List<Integer>> expected = shop.ordersBy(order -> Stream.of(order.status()));
        return trial.requests(1, random -> {
            int status = random.nextInt(Order.STATUSES.size());
            WrongAnswer.checkNumber(
                    "The count of a status",
                    expected.getOrDefault(status, List.of()).size(),
                    shop.orderCollection().countDocuments(eq("status", Order.STATUSES.get(status))));
        });
    }

    static List<Figure> countAll(Trial trial, Shop shop) {
        int count = shop.orders().size();
        return trial.requests(1, random -> Trial.checkCount(shop.orderCollection(), count));
    }

    static List<Figure> distinct(Trial trial, Shop shop) {
        List<String> expected = shop.orders().stream()
                .map(order -> Order.STATUSES.get(order.status()))
                .distinct()
                .sorted()
                .toList();
        return trial.requests(
                1,
                random -> WrongAnswer.check(
                        "The statuses",
                        expected,
                        shop.orderCollection().distinct("status", String.class).into(new ArrayList<>()).stream()
                                .sorted()
                                .toList()));
    }

    static List<Figure> lookup(Trial trial, Shop shop) {
        List<Order> orders = shop.orders();
        shop.customers();
        Document join = Document.parse(
                "{$lookup: {from: 'customers', localField: 'customer', foreignField: '_id', as: 'buyer'}}");
        return trial.requests(2, random -> {
            int from = random.nextInt(orders.size());
            List<List<String>> expected = orders.stream()
                    .skip(from)
                    .limit(200)
                    .map(order -> List.of(Customer.nameOf(order.customer())))
                    .toList();
            List<Document> pipeline = List.of(
                    new Document("$match", new Document("at", new Document("$gte", Order.timeOf(from)))),
                    new Document("$sort", new Document("at", 1)),
                    new Document("$limit", 200),
                    join);
            WrongAnswer.check(
                    "The buyers",
                    expected,
                    shop.orderCollection()
                            .aggregate(pipeline)
                            .map(order -> order.getList("buyer", Document.class).stream()
                                    .map(buyer -> buyer.getString("name"))
                                    .toList())
                            .into(new ArrayList<>()));
        });
    }

    /** All texts are equally long, so the score grows with how often a text has the word. */
    static List<Figure> text(Trial trial, Shop shop) {
        List<Customer> customers = shop.customers();
        Map<Integer, List<Integer>> repeats = new HashMap<>();
        for (Customer customer : customers) {
            for (Integer word : Set.copyOf(customer.about())) {
                repeats.computeIfAbsent(word, absent -> new ArrayList<>())
                        .add(Collections.frequency(customer.about(), word));
            }
        }
        repeats.values().forEach(counts -> counts.sort(Comparator.reverseOrder()));
        return trial.requests(4, random -> {
            int word = random.nextInt(Words.COUNT);
            List<Integer> found = Shop.ids(shop.customerCollection()
                    .find(Filters.text(Words.of(word)))
                    .projection(Projections.metaTextScore("score"))
                    .sort(Sorts.metaTextScore("score"))
                    .limit(TOP));
            WrongAnswer.check(
                    "How often the best texts have the word",
                    repeats.getOrDefault(word, List.of()).stream().limit(TOP).toList(),
                    found.stream()
                            .distinct()
                            .map(id -> Collections.frequency(customers.get(id).about(), word))
                            .toList());
        });
    }

    static List<Figure> nearest(Trial trial, Shop shop) {
        List<Customer> customers = shop.customers();
        List<Customer.Point> places = IntStream.range(0, PLACES)
                .mapToObj(place -> Customer.Point.random(new SplittableRandom(place)))
                .toList();
        List<List<Integer>> expected = places.stream()
                .map(place -> {
                    double[] away = customers.stream()
                            .mapToDouble(customer -> place.haversine(customer.home()))
                            .toArray();
                    return customers.stream()
                            .map(Customer::id)
                            .sorted(Comparator.comparingDouble(id -> away[id]))
                            .limit(TOP)
                            .toList();
                })
                .toList();
        return trial.requests(4, random -> {
            int place = random.nextInt(PLACES);
            Document near = new Document("near", places.get(place).toDocument()).append("distanceField", "metres");
            WrongAnswer.check(
                    "The nearest customers",
                    expected.get(place),
                    Shop.ids(shop.customerCollection()
                            .aggregate(List.of(new Document("$geoNear", near), new Document("$limit", TOP)))));
        });
    }
}
