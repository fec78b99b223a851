package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.ostraca.simulation.checker.AppendChecker;
import org.ostraca.simulation.checker.AppendChecker.Append;
import org.ostraca.simulation.checker.AppendChecker.Read;

/** Transactions that read and append to a few lists. Each client keeps one causally consistent session. */
final class ListAppends extends Workload {
    private static final int LISTS_IN_USE = 6;
    private static final int APPENDS_PER_LIST = 20;

    private final String lists = collection("lists");
    private final History<List<AppendChecker.Step>> transactions = history("list transactions");
    private final AtomicInteger elements = new AtomicInteger();

    ListAppends(Driver driver) {
        super(driver);
        addClients(3, 250, true, (number, session, random) -> {
            List<AppendChecker.Step> steps = new ArrayList<>();
            transactions.record(
                    number,
                    steps,
                    () -> inTransaction(session, () -> {
                        for (int left = random.nextInt(1, 5); left > 0; left--) {
                            int key = elements.get() / APPENDS_PER_LIST + random.nextInt(LISTS_IN_USE);
                            steps.add(random.nextBoolean() ? read(session, key) : append(session, key));
                        }
                        return steps;
                    }));
        });
    }

    private Read read(Session session, int key) {
        BsonDocument found = session.findOne(lists, identity(key).build(), Session.Source.PRIMARY);
        return new Read(key, found == null ? List.of() : elementsOf(found));
    }

    private Append append(Session session, int key) {
        int element = elements.incrementAndGet();
        session.upsertEach(lists, List.of(identity(key).build()), doc().add("$push", doc().add("list", element)));
        return new Append(key, element);
    }

    private static List<Integer> elementsOf(BsonDocument list) {
        return list.getArray("list").stream()
                .map(element -> element.asInt32().getValue())
                .toList();
    }

    @Override
    List<String> checkResults() {
        return AppendChecker.check(
                transactions.ops(),
                readAll(lists).stream().collect(Collectors.toMap(list -> intOf(list, "_id"), ListAppends::elementsOf)));
    }
}
