package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.ostraca.simulation.checker.IncrementChecker;
import org.ostraca.simulation.checker.IncrementChecker.Counters;
import org.ostraca.simulation.checker.IncrementChecker.Increment;

/** {@code updateMany} with {@code $inc}, on a group of documents that is spread over the shards. */
final class Increments extends Workload {
    private static final int GROUP_SIZE = 10;
    private static final int INCREMENTS_PER_GROUP = 30;

    private final String counters = collection("counters");
    private final History<Increment> increments = history("updateMany");
    private final Rounds rounds = new Rounds(
            driver.env(), counters, occasionalHistory("new groups"), INCREMENTS_PER_GROUP, group -> IntStream.range(
                            0, GROUP_SIZE)
                    .mapToObj(i -> identity(group * GROUP_SIZE + i)
                            .add("group", group)
                            .add("values", doc())
                            .build())
                    .toList());
    private final AtomicInteger names = new AtomicInteger();

    Increments(Driver driver) {
        super(driver);
        createIndex(counters, "group", false);
        addClients(2, 400, false, (number, session, random) -> rounds.next(session)
                .ifPresent(group -> increment(number, session, group)));
    }

    private void increment(int number, Session session, int group) {
        String name = "c" + names.incrementAndGet();
        increments.record(
                number,
                new Increment(group, name, 0),
                () -> new Increment(
                        group,
                        name,
                        session.updateMany(
                                counters,
                                doc().add("group", group).build(),
                                doc().add("$inc", doc().add("values." + name, 1)))));
    }

    private static Counters countersOf(BsonDocument document) {
        BsonDocument values = document.getDocument("values");
        return new Counters(
                intOf(document, "group"),
                values.keySet().stream().collect(Collectors.toMap(name -> name, name -> intOf(values, name))));
    }

    @Override
    List<String> checkResults() {
        return new IncrementChecker(GROUP_SIZE)
                .check(
                        increments.ops(),
                        readAll(counters).stream().map(Increments::countersOf).toList());
    }
}
