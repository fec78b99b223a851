package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.bson.BsonInt32;
import org.ostraca.base.async.Backoff;

/** Documents that keep changing their colour and their tags, under a local index on each and a global one on the colour. */
final class Products extends Workload {
    private static final int PRODUCTS = 40;
    private static final int COLOURS = 6;
    private static final String BY_COLOUR = "productsByColour";
    private static final Duration CATCH_UP = Duration.ofSeconds(60);

    private final String products = collection("products");
    private final History<Integer> writes = history("indexed writes");
    private final History<List<Integer>> lookups = history("index lookups");

    Products(Driver driver) {
        super(driver);
        createIndex(products, "colour", false);
        createIndex(products, "tags", false);
        patient.run(
                Session.DATABASE,
                doc().add("createGlobalIndex", BY_COLOUR)
                        .add("source", products)
                        .add("key", doc().add("colour", "hashed")));
        addClients(2, 150, false, (number, session, random) -> {
            int id = random.nextInt(PRODUCTS);
            writes.record(number, id, () -> write(session, id, random));
        });
        addClients(
                1,
                200,
                false,
                (number, session, random) -> lookups.record(number, List.of(), () -> {
                    int colour = random.nextInt(COLOURS);
                    return session
                            .find(
                                    random.nextBoolean() ? products : BY_COLOUR,
                                    doc().add("colour", colour).build(),
                                    false,
                                    4,
                                    Session.Source.PRIMARY)
                            .stream()
                            .map(found -> intOf(found, "colour") - colour)
                            .toList();
                }));
    }

    private int write(Session session, int id, Random random) {
        if (random.nextInt(5) == 0) {
            session.findOneAndDelete(products, identity(id).build());
        } else {
            List<BsonInt32> tags = Stream.generate(() -> new BsonInt32(random.nextInt(COLOURS)))
                    .limit(random.nextInt(4))
                    .toList();
            session.upsertEach(
                    products,
                    List.of(identity(id).build()),
                    doc().add(
                                    "$set",
                                    doc().add("colour", random.nextInt(COLOURS)).addArray("tags", tags)));
        }
        return id;
    }

    @Override
    List<String> checkResults() {
        List<String> anomalies = new ArrayList<>();
        lookups.ops().stream()
                .filter(lookup -> lookup.value().stream().anyMatch(difference -> difference != 0))
                .forEach(lookup -> anomalies.add("A lookup found another colour: " + lookup));
        Backoff patience = new Backoff(driver.env(), CATCH_UP);
        while (!readAll(BY_COLOUR).equals(readAll(products))) {
            if (patience.exhausted()) {
                anomalies.add("The global index has " + readAll(BY_COLOUR) + ", and its source " + readAll(products));
                break;
            }
            driver.env().sleep(500);
        }
        return anomalies;
    }
}
