package org.ostraca.simulation.workload;

import static java.util.Objects.requireNonNull;
import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.simulation.checker.BankChecker;
import org.ostraca.simulation.checker.BankChecker.Backup;
import org.ostraca.simulation.checker.BankChecker.Transfer;
import org.ostraca.simulation.checker.Op;

/** Transfers that read two balances, write both and enter themselves in a ledger; snapshots of all balances; and backups. */
final class Bank extends Workload {
    private static final int ACCOUNTS = 12;
    private static final int OPENING = 100;
    private static final int BATCH = ACCOUNTS * 2 / 3;

    /** Each gives the balances. The join takes half of them from its second read. */
    private static final List<List<BsonDocument>> PIPELINES = List.of(
            List.of(BsonDocument.parse("{$group: {_id: '$alt', balance: {$sum: '$balance'}}}")),
            List.of(
                    BsonDocument.parse(
                            "{$lookup: {from: 'accounts', localField: 'k', foreignField: 'k', as: 'again'}}"),
                    BsonDocument.parse(
                            "{$project: {balance: {$cond: [{$mod: ['$k', 2]}, '$balance', {$first: '$again.balance'}]}}}")));

    private final String accounts = collection("accounts");
    private final String ledger = collection("ledger");
    private final History<Transfer> transfers = history("bank transfers");
    private final History<List<Integer>> snapshots = history("bank snapshots");
    private final History<List<Integer>> queries = history("plain bank queries");
    private final History<Backup> backups = occasionalHistory("bank backups");
    private final AtomicInteger ids = new AtomicInteger();

    Bank(Driver driver) {
        super(driver);
        inTransaction(patient, () -> {
            patient.insert(
                    accounts,
                    IntStream.range(0, ACCOUNTS)
                            .mapToObj(id -> identity(id).add("balance", OPENING).build())
                            .toList(),
                    true);
            return ACCOUNTS;
        });
        addClients(2, 200, false, (number, session, random) -> {
            int from = random.nextInt(ACCOUNTS);
            Transfer transfer = new Transfer(
                    ids.incrementAndGet(),
                    from,
                    (from + random.nextInt(1, ACCOUNTS)) % ACCOUNTS,
                    random.nextInt(1, 20));
            transfers.record(number, transfer, () -> inTransaction(session, () -> transfer(session, transfer)));
        });
        addClients(
                1,
                200,
                false,
                (number, session, random) -> snapshots.record(
                        number,
                        List.of(),
                        () -> random.nextBoolean()
                                ? inTransaction(session, () -> balances(session, Session.Source.PRIMARY))
                                : balances(session, Session.Source.SNAPSHOT)));
        addClients(
                1,
                100,
                false,
                (number, session, random) -> queries.record(number, List.of(), () -> query(session, random)));
        addClients(
                1,
                2_000,
                false,
                (number, session, random) ->
                        backups.record(number, new Backup(List.of(), List.of()), () -> backUp(session, random)));
    }

    private Transfer transfer(Session session, Transfer transfer) {
        add(session, transfer.from(), -transfer.amount());
        add(session, transfer.to(), transfer.amount());
        session.insert(ledger, List.of(identity(transfer.id()).build()), true);
        return transfer;
    }

    /** The client does the sum, so that a lost update changes the total. */
    private void add(Session session, int account, int amount) {
        BsonDocument filter = doc().add("k", account).build();
        BsonDocument found =
                requireNonNull(session.findOne(accounts, filter, Session.Source.PRIMARY), "An account is missing");
        session.updateOne(accounts, filter, doc().add("$set", doc().add("balance", intOf(found, "balance") + amount)));
    }

    /** With the default read concern, and from secondaries one time in four. */
    private List<Integer> query(Session session, Random random) {
        Session.Source source = random.nextInt(4) == 0 ? Session.Source.SECONDARY_PREFERRED : Session.Source.PRIMARY;
        int kind = random.nextInt(PIPELINES.size() + 1);
        List<Integer> balances = kind == PIPELINES.size()
                ? balances(session, source)
                : intsOf(session.aggregate(accounts, PIPELINES.get(kind), BATCH, source), "balance");
        if (balances.isEmpty() && source != Session.Source.PRIMARY) {
            // It has read from before the accounts were opened.
            throw new History.NoEffect(null);
        }
        return balances;
    }

    private List<Integer> balances(Session session, Session.Source source) {
        return intsOf(session.find(accounts, RawDocument.EMPTY, true, BATCH, source), "balance");
    }

    private Backup backUp(Session session, Random random) {
        List<List<BsonDocument>> read =
                session.backUp(List.of(ledger, accounts), () -> driver.env().sleep(random.nextInt(3_000)));
        return new Backup(
                intsOf(read.get(0), "_id"),
                intsOf(
                        read.get(1).stream()
                                .sorted(Comparator.comparingInt(account -> intOf(account, "_id")))
                                .toList(),
                        "balance"));
    }

    @Override
    public List<String> checkRestored(Function<String, List<BsonDocument>> restored) {
        return new BankChecker(ACCOUNTS, OPENING)
                .checkBackup(
                        transfers.ops(),
                        new Backup(intsOf(restored.apply(ledger), "_id"), intsOf(restored.apply(accounts), "balance")));
    }

    @Override
    List<String> checkResults() {
        BankChecker checker = new BankChecker(ACCOUNTS, OPENING);
        List<Op<Transfer>> all = transfers.ops();
        List<String> anomalies = new ArrayList<>(checker.check(
                all,
                Stream.concat(snapshots.ops().stream(), queries.ops().stream()).toList(),
                intsOf(readAll(ledger), "_id"),
                intsOf(readAll(accounts), "balance")));
        backups.ops().stream().filter(Op::ok).forEach(backup -> checker.checkBackup(all, backup.value())
                .forEach(anomaly -> anomalies.add("In the backup at " + backup.start() + ": " + anomaly)));
        return anomalies;
    }
}
