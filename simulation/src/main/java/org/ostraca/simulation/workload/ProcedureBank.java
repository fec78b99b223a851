package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.OstracaException;
import org.ostraca.simulation.checker.BankChecker;
import org.ostraca.simulation.checker.BankChecker.Transfer;

/**
 * Transfers by a procedure, beside transfers by transactions, in a collection with triggers. Accounts and ledger entries
 * all have one {@code k}, and that alone is the key, so they are one logical shard.
 */
final class ProcedureBank extends Workload {
    private static final int ACCOUNTS = 6;
    private static final int OPENING = 100;
    private static final int FIRST_ENTRY = 1_000;

    /** The script does the sums, so that a lost update changes the total. */
    private static final String TRANSFER = """
        function (entry, from, to, amount) {
          for (const [_id, change] of [[from, -amount], [to, amount]])
            db.branch.updateOne({_id}, {$set: {balance: db.branch.findOne({_id}).balance + change}});
          return db.branch.insertOne(entry).insertedId;
        }""";

    /** It may read batches that are in flight, and must not tell of one that is lost, not even in an error. */
    private static final String NEWEST = """
        function (fail) {
          const id = db.branch.find().sort({_id: -1}).limit(1).next()._id;
          if (fail) throw `<${id}>`;
          return id;
        }""";

    private final String branch = collection("branch");
    private final History<Transfer> transfers = history("procedure bank transfers");
    private final History<List<Integer>> snapshots = history("procedure bank snapshots");
    private final History<Integer> glimpses = history("procedure bank glimpses");
    private final AtomicInteger ids = new AtomicInteger(FIRST_ENTRY);

    ProcedureBank(Driver driver) {
        super(driver);
        inTransaction(patient, () -> {
            patient.insert(
                    branch,
                    IntStream.range(0, ACCOUNTS)
                            .mapToObj(id -> named(id)
                                    .add("balance", OPENING)
                                    .add("changes", 0)
                                    .build())
                            .toList(),
                    true);
            return ACCOUNTS;
        });
        patient.run(Session.DATABASE, doc().add("createProcedure", "transfer").add("body", TRANSFER));
        patient.run(Session.DATABASE, doc().add("createProcedure", "newest").add("body", NEWEST));
        createTrigger("before", "update", "({document, previous}) => ({...document, changes: previous.changes + 1})");
        createTrigger(
                "after", "insert", "({document}) => db.branch.updateOne({_id: document._id}, {$inc: {seals: 1}})");
        addClients(2, 200, false, (number, session, random) -> {
            Transfer transfer = pick(random);
            transfers.record(number, transfer, () -> call(session, transfer));
        });
        addClients(
                1,
                200,
                false,
                (number, session, random) -> glimpses.record(number, 0, () -> newest(session, random.nextBoolean())));
        addClients(1, 300, false, (number, session, random) -> {
            Transfer transfer = pick(random);
            transfers.record(number, transfer, () -> inTransaction(session, () -> transfer(session, transfer)));
        });
        addClients(
                1,
                200,
                false,
                (number, session, random) -> snapshots.record(
                        number,
                        List.of(),
                        () -> intsOf(
                                session.find(
                                        branch,
                                        doc().add("_id", doc().add("$lt", FIRST_ENTRY))
                                                .build(),
                                        true,
                                        ACCOUNTS,
                                        Session.Source.SNAPSHOT),
                                "balance")));
    }

    private void createTrigger(String when, String operation, String body) {
        patient.run(
                Session.DATABASE,
                doc().add("createTrigger", when)
                        .add("collection", branch)
                        .add("when", when)
                        .add("on", Doc.strings(List.of(operation)))
                        .add("body", body));
    }

    private static Doc named(int id) {
        return identity(id).add("k", 0);
    }

    private Transfer pick(Random random) {
        int from = random.nextInt(ACCOUNTS);
        return new Transfer(
                ids.incrementAndGet(), from, (from + random.nextInt(1, ACCOUNTS)) % ACCOUNTS, random.nextInt(1, 20));
    }

    private static BsonDocument entry(Transfer transfer) {
        return named(transfer.id())
                .add("from", transfer.from())
                .add("to", transfer.to())
                .build();
    }

    private Transfer call(Session session, Transfer transfer) {
        List<BsonValue> arguments = List.of(
                entry(transfer),
                new BsonInt32(transfer.from()),
                new BsonInt32(transfer.to()),
                new BsonInt32(transfer.amount()));
        BsonDocument reply = session.runRetryable(doc().add("callProcedure", "transfer")
                .add("collection", branch)
                .add("key", doc().add("k", 0))
                .addArray("args", arguments));
        if (intOf(reply, "result") != transfer.id()) {
            throw new AssertionError(transfer + " got " + reply.toJson());
        }
        return transfer;
    }

    /** Under any other key, no call could reach two accounts. */
    @Override
    Doc keyOn(String field, Random random) {
        return random.nextBoolean() ? doc().add("k", 1) : doc().add("k", "hashed");
    }

    private int newest(Session session, boolean fail) {
        try {
            return intOf(
                    session.run(
                            Session.DATABASE,
                            doc().add("callProcedure", "newest")
                                    .add("collection", branch)
                                    .add("key", doc().add("k", 0))
                                    .addArray("args", List.of(BsonBoolean.valueOf(fail)))),
                    "result");
        } catch (OstracaException e) {
            Matcher thrown = Pattern.compile("<(\\d+)>").matcher(e.getMessage());
            if (!thrown.find()) {
                throw e;
            }
            return Integer.parseInt(thrown.group(1));
        }
    }

    private Transfer transfer(Session session, Transfer transfer) {
        session.updateOne(
                branch, named(transfer.from()).build(), doc().add("$inc", doc().add("balance", -transfer.amount())));
        session.updateOne(
                branch, named(transfer.to()).build(), doc().add("$inc", doc().add("balance", transfer.amount())));
        session.insert(branch, List.of(entry(transfer)), true);
        return transfer;
    }

    @Override
    List<String> checkResults() {
        List<BsonDocument> all = readAll(branch);
        List<BsonDocument> accounts = all.subList(0, ACCOUNTS);
        List<BsonDocument> ledger = all.subList(ACCOUNTS, all.size());
        List<String> anomalies = new ArrayList<>(new BankChecker(ACCOUNTS, OPENING)
                .check(transfers.ops(), snapshots.ops(), intsOf(ledger, "_id"), intsOf(accounts, "balance")));
        Set<Integer> kept = new HashSet<>(intsOf(all, "_id"));
        glimpses.ops().stream()
                .filter(op -> !kept.contains(op.value()))
                .forEach(op -> anomalies.add("A call told of an entry that was lost: " + op));
        for (BsonDocument account : accounts) {
            long changes = ledger.stream()
                    .filter(entry -> intOf(entry, "from") == intOf(account, "_id")
                            || intOf(entry, "to") == intOf(account, "_id"))
                    .count();
            if (intOf(account, "changes") != changes) {
                anomalies.add("The trigger should have counted " + changes + " in " + account.toJson());
            }
        }
        ledger.stream()
                .filter(entry -> !new BsonInt32(1).equals(entry.get("seals")) || entry.containsKey("changes"))
                .forEach(entry -> anomalies.add("One trigger should have fired once for " + entry.toJson()));
        return anomalies;
    }
}
