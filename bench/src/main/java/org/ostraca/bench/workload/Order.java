package org.ostraca.bench.workload;

import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.bson.Document;

/** An order of about 500 bytes that follows from its number. Later orders have later times. */
record Order(int id, int customer, int status, List<Item> items, List<Integer> note, int zip) {
    static final List<String> STATUSES = List.of("placed", "paid", "packed", "shipped", "returned");
    static final int SKUS = 10_000;
    static final int ZIPS = 50_000;

    private static final long FIRST_MILLIS = 1_700_000_000_000L;
    private static final long MILLIS_APART = 150_000;

    record Item(int sku, int quantity, int cents) {
        long amount() {
            return (long) quantity * cents;
        }
    }

    static Order of(long id, int customers) {
        SplittableRandom random = new SplittableRandom(id);
        List<Item> items = Stream.generate(
                        () -> new Item(random.nextInt(SKUS), random.nextInt(1, 6), random.nextInt(100, 50_000)))
                .limit(3)
                .toList();
        return new Order(
                Math.toIntExact(id),
                random.nextInt(customers),
                random.nextInt(STATUSES.size()),
                items,
                Words.pick(random, 12),
                random.nextInt(ZIPS));
    }

    static Instant timeOf(long id) {
        return Instant.ofEpochMilli(FIRST_MILLIS + id * MILLIS_APART);
    }

    static String skuName(int sku) {
        return "SKU-" + (SKUS + sku);
    }

    static String zipName(int zip) {
        return Integer.toString(ZIPS + zip);
    }

    long total() {
        return items.stream().mapToLong(Item::amount).sum();
    }

    Document toDocument() {
        return new Document("_id", id)
                .append("customer", customer)
                .append("status", STATUSES.get(status))
                .append("at", timeOf(id))
                .append("total", total())
                .append(
                        "items",
                        items.stream()
                                .map(item -> new Document("sku", skuName(item.sku))
                                        .append("qty", item.quantity)
                                        .append("price", item.cents)
                                        .append("name", Records.text(item.sku, 14)))
                                .toList())
                .append("note", Words.text(note))
                .append(
                        "ship",
                        new Document("street", Records.text(~id, 16))
                                .append("city", Words.of(zip % 500))
                                .append("zip", zipName(zip)));
    }
}
