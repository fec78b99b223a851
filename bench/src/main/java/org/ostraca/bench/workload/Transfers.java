package org.ostraca.bench.workload;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Updates.inc;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import org.bson.Document;
import org.ostraca.bench.measure.Clients;
import org.ostraca.bench.measure.Figure;

/** One transfer within a logical shard, by a stored procedure or by a client's transaction. Only Ostraca has the first. */
final class Transfers {
    private static final int ACCOUNTS = 10_000;
    private static final int BANKS = 10;

    private static final String BODY = """
        function (from, to) {
          db.accounts.updateOne({_id: from}, {$inc: {balance: -1}});
          db.accounts.updateOne({_id: to}, {$inc: {balance: 1}});
        }""";

    private Transfers() {}

    /** If it is contended, every transfer is from the first account. */
    static List<Figure> run(Trial trial, int clientCount, boolean procedure, boolean contended) {
        int each = trial.scaled(ACCOUNTS) / BANKS;
        MongoCollection<Document> accounts = trial.sharded("accounts", "bank");
        Trial.load(accounts, (long) each * BANKS, id -> new Document("_id", (int) id)
                .append("bank", (int) id / each)
                .append("balance", 0L));
        if (procedure) {
            trial.database().runCommand(new Document("createProcedure", "transfer").append("body", BODY));
        }
        AtomicLongArray balances = new AtomicLongArray(each * BANKS);
        Clients clients = new Clients(clientCount, transfer -> {
            SplittableRandom random = new SplittableRandom(transfer);
            int from = contended ? 0 : random.nextInt(balances.length());
            int bank = from / each;
            int to = bank * each + (from + random.nextInt(1, each)) % each;
            if (procedure) {
                trial.database()
                        .runCommand(new Document("callProcedure", "transfer")
                                .append("collection", "accounts")
                                .append("key", new Document("bank", bank))
                                .append("args", List.of(from, to)));
            } else {
                try (ClientSession session = trial.client().startSession()) {
                    session.withTransaction(() -> {
                        accounts.updateOne(session, and(eq("bank", bank), eq(from)), inc("balance", -1));
                        return accounts.updateOne(session, and(eq("bank", bank), eq(to)), inc("balance", 1));
                    });
                }
            }
            balances.decrementAndGet(from);
            balances.incrementAndGet(to);
        });
        Figure rate = trial.measure(clients).rate("transfers/s", 1);
        for (Document account : accounts.find()) {
            int id = account.getInteger("_id");
            WrongAnswer.check("The balance of account " + id, balances.get(id), account.get("balance"));
        }
        return List.of(rate);
    }
}
