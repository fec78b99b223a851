package org.ostraca.server.fault.workload;

import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.Updates;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.ostraca.server.fault.checker.BankChecker;
import org.ostraca.server.fault.checker.BankChecker.Transfer;
import org.ostraca.server.harness.Json;

/** Transfers that read two balances, write both and enter themselves in a ledger; and snapshots of all balances. */
final class Bank extends Workload {
    private static final int ACCOUNTS = 12;
    private static final int OPENING = 100;

    /** Each gives the balances. The join takes half of them from its second read. */
    private static final List<String> PIPELINES = List.of(
            "[{$group: {_id: '$alt', balance: {$sum: '$balance'}}}]",
            "[{$lookup: {from: 'accounts', localField: 'k', foreignField: 'k', as: 'again'}},"
                    + " {$project: {balance: {$cond: [{$mod: ['$k', 2]}, '$balance', {$first: '$again.balance'}]}}}]");

    private final MongoCollection<Document> accounts = collection("accounts");
    private final MongoCollection<Document> ledger = collection("ledger");
    private final History<Transfer> transfers = history("bank transfers");
    private final History<List<Integer>> snapshots = history("bank snapshots");
    private final History<List<Integer>> queries = history("plain bank queries");
    private final AtomicInteger ids = new AtomicInteger();

    Bank(Drivers drivers, Random seeds) {
        super(drivers);
        patiently(accounts)
                .insertMany(IntStream.range(0, ACCOUNTS)
                        .mapToObj(id -> identity(id).append("balance", OPENING))
                        .toList());
        addClients(2, 200, seeds, (number, random) -> {
            int from = random.nextInt(ACCOUNTS);
            Transfer transfer = new Transfer(
                    ids.incrementAndGet(),
                    from,
                    (from + random.nextInt(1, ACCOUNTS)) % ACCOUNTS,
                    random.nextInt(1, 20));
            try (ClientSession session = client.startSession()) {
                transfers.record(number, transfer, () -> inTransaction(session, () -> transfer(session, transfer)));
            }
        });
        addClients(
                1,
                200,
                seeds,
                (number, random) -> snapshots.record(number, List.of(), () -> snapshot(random.nextBoolean())));
        addClients(1, 100, seeds, (number, random) -> queries.record(number, List.of(), () -> query(random)));
    }

    private Transfer transfer(ClientSession session, Transfer transfer) {
        add(session, transfer.from(), -transfer.amount());
        add(session, transfer.to(), transfer.amount());
        ledger.insertOne(session, identity(transfer.id()));
        return transfer;
    }

    /** The client does the sum, so that a lost update changes the total. */
    private void add(ClientSession session, int account, int amount) {
        Document filter = new Document("k", account);
        Document found = Objects.requireNonNull(accounts.find(session, filter).first(), "An account is missing");
        accounts.updateOne(session, filter, Updates.set("balance", found.getInteger("balance") + amount));
    }

    private List<Integer> snapshot(boolean transaction) {
        if (!transaction) {
            return balances(accounts.withReadConcern(ReadConcern.SNAPSHOT).find());
        }
        try (ClientSession session = client.startSession()) {
            return inTransaction(session, () -> balances(accounts.find(session)));
        }
    }

    /** With the default read concern, and from secondaries one time in four. */
    private List<Integer> query(Random random) {
        MongoCollection<Document> source =
                random.nextInt(4) == 0 ? accounts.withReadPreference(ReadPreference.secondaryPreferred()) : accounts;
        int kind = random.nextInt(PIPELINES.size() + 1);
        return kind == PIPELINES.size()
                ? balances(source.find())
                : Json.all(source.aggregate(Json.docs(PIPELINES.get(kind)))
                        .batchSize(ACCOUNTS * 2 / 3)
                        .map(account -> account.getInteger("balance")));
    }

    private static List<Integer> balances(FindIterable<Document> found) {
        return Json.all(found.sort(Sorts.ascending("_id"))
                .batchSize(ACCOUNTS * 2 / 3)
                .map(account -> account.getInteger("balance")));
    }

    @Override
    public List<String> check() {
        return new BankChecker(ACCOUNTS, OPENING)
                .check(
                        transfers.ops(),
                        Stream.concat(snapshots.ops().stream(), queries.ops().stream())
                                .toList(),
                        Json.all(patiently(ledger).find().map(entry -> entry.getInteger("_id"))),
                        balances(patiently(accounts).find()));
    }
}
