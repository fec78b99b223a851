package org.ostraca.bench.workload;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.lt;
import static com.mongodb.client.model.Filters.regex;
import static com.mongodb.client.model.Sorts.descending;
import static com.mongodb.client.model.Updates.inc;

import com.mongodb.client.MongoCollection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.ostraca.bench.measure.Clients;
import org.ostraca.bench.measure.Figure;

/** What a shop asks of all its orders, with no index to help. */
final class ShopReports {
    private static final int TOP = 10;
    private static final long MILLIS_A_DAY = TimeUnit.DAYS.toMillis(1);
    private static final int LIVE_ORDERS = 2_000_000;
    private static final long NANOS_BETWEEN_UPDATES = TimeUnit.SECONDS.toNanos(1) / 500;
    private static final int UPDATERS = 8;

    private ShopReports() {}

    static List<Figure> equality(Trial trial, Shop shop) {
        Map<Integer, List<Integer>> expected = shop.ordersBy(order -> Stream.of(order.zip()));
        return trial.requests(1, random -> {
            int zip = random.nextInt(Order.ZIPS);
            WrongAnswer.check(
                    "The orders to a postcode",
                    expected.getOrDefault(zip, List.of()),
                    Shop.sortedIds(shop.orderCollection().find(eq("ship.zip", Order.zipName(zip)))));
        });
    }

    static List<Figure> pattern(Trial trial, Shop shop) {
        Map<Integer, List<Integer>> expected = shop.ordersBy(order -> order.note().stream());
        return trial.requests(1, random -> {
            int word = random.nextInt(Words.COUNT);
            WrongAnswer.check(
                    "The orders with a word",
                    expected.getOrDefault(word, List.of()),
                    Shop.sortedIds(shop.orderCollection()
                            .find(regex("note", Words.of(word).toUpperCase(Locale.ROOT), "i"))));
        });
    }

    static List<Figure> largest(Trial trial, Shop shop) {
        List<Long> totals = shop.orders().stream()
                .map(Order::total)
                .sorted(Comparator.reverseOrder())
                .toList();
        return trial.requests(1, random -> {
            long below = totals.get(random.nextInt(totals.size() / 100 + 1));
            WrongAnswer.check(
                    "The largest totals",
                    totals.stream().filter(total -> total < below).limit(TOP).toList(),
                    shop.orderCollection()
                            .find(lt("total", below))
                            .sort(descending("total"))
                            .limit(TOP)
                            .map(order -> order.getLong("total"))
                            .into(new ArrayList<>()));
        });
    }

    static List<Figure> bestCustomers(Trial trial, Shop shop) {
        List<Document> expected =
                top(shop.orders().stream().collect(Collectors.toMap(Order::customer, Order::total, Long::sum)));
        return report(
                trial, shop, "The best customers", expected, "{$group: {_id: '$customer', sum: {$sum: '$total'}}}");
    }

    static List<Figure> bestItems(Trial trial, Shop shop) {
        Map<String, Long> sums = shop.orders().stream()
                .flatMap(order -> order.items().stream())
                .collect(Collectors.toMap(item -> Order.skuName(item.sku()), Order.Item::amount, Long::sum));
        List<Document> expected = top(sums);
        return report(
                trial,
                shop,
                "The best items",
                expected,
                "{$unwind: '$items'}",
                "{$group: {_id: '$items.sku', sum: {$sum: {$multiply: ['$items.qty', '$items.price']}}}}");
    }

    private static <K extends Comparable<K>> List<Document> top(Map<K, Long> sums) {
        return sums.entrySet().stream()
                .sorted(Map.Entry.<K, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .limit(TOP)
                .map(sum -> new Document("_id", sum.getKey()).append("sum", sum.getValue()))
                .toList();
    }

    private static List<Figure> report(Trial trial, Shop shop, String what, List<Document> expected, String... stages) {
        List<Document> pipeline = Stream.concat(
                        Stream.of(stages), Stream.of("{$sort: {sum: -1, _id: 1}}", "{$limit: " + TOP + "}"))
                .map(Document::parse)
                .toList();
        return trial.requests(
                1,
                random -> WrongAnswer.check(
                        what,
                        expected,
                        shop.orderCollection()
                                .aggregate(pipeline)
                                .map(row -> row.append(
                                        "sum", row.get("sum", Number.class).longValue()))
                                .into(new ArrayList<>())));
    }

    static List<Figure> daily(Trial trial, Shop shop) {
        List<Map<Long, Long>> expected = IntStream.range(0, Order.STATUSES.size())
                .mapToObj(status -> shop.orders().stream()
                        .collect(Collectors.toMap(
                                order -> Order.timeOf(order.id()).toEpochMilli() / MILLIS_A_DAY,
                                order -> order.status() == status ? order.total() : 0,
                                Long::sum)))
                .toList();
        return trial.requests(1, random -> {
            int status = random.nextInt(Order.STATUSES.size());
            Document group = Document.parse(
                    "{$group: {_id: {$dateTrunc: {date: '$at', unit: 'day'}}, sum: {$sum: {$cond: [{$eq: ['$status', '"
                            + Order.STATUSES.get(status) + "']}, '$total', 0]}}}}");
            Map<Long, Long> days = new HashMap<>();
            shop.orderCollection()
                    .aggregate(List.of(group))
                    .forEach(day -> days.put(
                            day.getDate("_id").toInstant().toEpochMilli() / MILLIS_A_DAY,
                            day.get("sum", Number.class).longValue()));
            WrongAnswer.check("The sums by day", expected.get(status), days);
        });
    }

    static List<Figure> export(Trial trial, Shop shop) {
        long expected = shop.orders().stream().mapToLong(Order::total).sum();
        return trial.requests(1, random -> {
            long sum = 0;
            for (RawBsonDocument order : shop.orderCollection().find(RawBsonDocument.class)) {
                sum += order.getInt64("total").getValue();
            }
            WrongAnswer.checkNumber("The sum of all orders", expected, sum);
        });
    }

    /** Each update adds 1 to a total, so a report's sum lies between the updates done before it and those begun by its end. */
    static List<Figure> live(Trial trial) {
        int count = trial.scaled(LIVE_ORDERS);
        int customers = count / 10 + 1;
        MongoCollection<Document> orders = trial.sharded("orders", "customer");
        Trial.load(orders, count, id -> Order.of(id, customers).toDocument());
        long loaded = LongStream.range(0, count)
                .map(id -> Order.of(id, customers).total())
                .sum();
        AtomicLong done = new AtomicLong();
        long start = System.nanoTime();
        Clients updaters = new Clients(UPDATERS, update -> {
            LockSupport.parkNanos(start + update * NANOS_BETWEEN_UPDATES - System.nanoTime());
            Order order = Order.of(new SplittableRandom(update).nextInt(count), customers);
            orders.updateOne(and(eq("customer", order.customer()), eq(order.id())), inc("total", 1L));
            done.incrementAndGet();
        });
        List<Document> pipeline = List.of(Document.parse("{$group: {_id: '$status', sum: {$sum: '$total'}}}"));
        Clients reporter = new Clients(1, report -> {
            long least = done.get();
            long added = orders.aggregate(pipeline).into(new ArrayList<>()).stream()
                            .mapToLong(row -> row.getLong("sum"))
                            .sum()
                    - loaded;
            if (added < least || added > updaters.completed()) {
                throw new WrongAnswer(
                        "A report saw " + added + " updates, not " + least + " to " + updaters.completed());
            }
        });
        AtomicBoolean reporting = new AtomicBoolean(true);
        CompletableFuture<Clients.Run> updates = CompletableFuture.supplyAsync(() -> updaters.runWhile(reporting::get));
        List<Figure> figures = new ArrayList<>();
        try {
            figures.add(new Figure("first reports/s", 1 / reporter.runTimes(1).seconds()));
            figures.add(trial.measure(reporter).rate("reports/s", 1));
        } finally {
            reporting.set(false);
        }
        figures.add(new Figure("updates/s meanwhile", updates.join().rate("", 1).value()));
        return figures;
    }
}
