package org.ostraca.simulation.workload;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.simulation.checker.UniqueChecker;
import org.ostraca.simulation.checker.UniqueChecker.Claim;

/** Eight clients race to insert one email under different shard keys. Now and then it is an email of long ago. */
final class UniqueEmails extends Workload {
    private static final int RACERS = 8;

    private final String users = collection("users");
    private final History<Claim> claims = history("unique inserts");
    private final WorkerPool threads = new WorkerPool(driver.env(), "racer", RACERS);
    private final List<Session> racers =
            Stream.generate(() -> driver.hasty(false)).limit(RACERS).toList();
    private final AtomicInteger ids = new AtomicInteger();
    private int emails;

    UniqueEmails(Driver driver) {
        super(driver);
        createIndex(users, "email", true);
        addClients(
                1,
                700,
                false,
                (number, session, random) ->
                        race(emails > 0 && random.nextInt(4) == 0 ? random.nextInt(emails) : emails++));
    }

    private void race(int email) {
        driver.env()
                .await(Futures.all(IntStream.range(0, RACERS)
                        .mapToObj(racer -> threads.submit(() -> {
                            Claim claim = new Claim("user" + email + "@example.com", ids.incrementAndGet());
                            return claims.record(racer, claim, () -> insert(racers.get(racer), claim));
                        }))
                        .toList()));
    }

    private Claim insert(Session session, Claim claim) {
        try {
            session.insert(
                    users,
                    List.of(identity(claim.id()).add("email", claim.email()).build()),
                    true);
            return claim;
        } catch (OstracaException e) {
            throw e.is(ErrorCode.DUPLICATE_KEY) ? new History.NoEffect(null) : e;
        }
    }

    @Override
    List<String> checkResults() {
        return UniqueChecker.check(
                claims.ops(),
                readAll(users).stream()
                        .map(user -> new Claim(user.getString("email").getValue(), intOf(user, "_id")))
                        .toList());
    }
}
