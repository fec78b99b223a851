package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.simulation.checker.Op;
import org.ostraca.simulation.checker.RegisterChecker;
import org.ostraca.simulation.checker.RegisterChecker.Access;
import org.ostraca.simulation.checker.RegisterChecker.Kind;

/** Reads, writes and compare-and-sets of one document, which name the shard key only until a reshard. */
final class Registers extends Workload {
    private static final int OPERATIONS_PER_REGISTER = 60;

    /** Each write with an unknown outcome doubles the checker's search. */
    private static final int UNKNOWN_PER_REGISTER = 6;

    private static final List<Kind> KINDS = List.of(Kind.READ, Kind.READ, Kind.WRITE, Kind.SWAP);

    private final String registers = collection("registers");
    private final History<Access> accesses = history("register accesses");
    private final History<Integer> creations = occasionalHistory("new registers");
    private final Rounds rounds = new Rounds(
            driver.env(),
            registers,
            creations,
            OPERATIONS_PER_REGISTER,
            key -> List.of(identity(key).add("v", 0).build()));
    private final AtomicInteger values = new AtomicInteger();
    private volatile int lastSeen;

    Registers(Driver driver) {
        super(driver);
        addClients(3, 150, false, (number, session, random) -> rounds.next(session)
                .ifPresent(key -> access(number, session, key, KINDS.get(random.nextInt(KINDS.size())))));
        // No write holds this one up, so it goes on asking a leader that has been cut off.
        addClients(1, 40, false, (number, session, random) -> rounds.current()
                .ifPresent(key -> access(number, session, key, Kind.READ)));
    }

    private void access(int number, Session session, int key, Kind kind) {
        Access access = new Access(key, kind, lastSeen, values.incrementAndGet());
        Op<Access> op = accesses.record(number, access, () -> run(session, access));
        if (op.ok()) {
            lastSeen = op.value().value();
        } else {
            rounds.shorten(OPERATIONS_PER_REGISTER / UNKNOWN_PER_REGISTER);
        }
    }

    private Access run(Session session, Access access) {
        Doc filter = doc().add("k", access.key());
        if (access.kind() == Kind.READ) {
            BsonDocument found = session.findOne(registers, filter.build(), Session.Source.PRIMARY);
            return new Access(access.key(), Kind.READ, 0, found == null ? -1 : intOf(found, "v"));
        }
        if (access.kind() == Kind.SWAP) {
            filter.add("v", access.expected());
        }
        if (session.updateOne(registers, filter.build(), doc().add("$set", doc().add("v", access.value())))) {
            return access;
        }
        // A plain write that matches nothing has seen no register, which is a value that none ever has.
        return access.kind() == Kind.SWAP
                ? new Access(access.key(), Kind.MISMATCH, access.expected(), access.value())
                : new Access(access.key(), Kind.READ, 0, -1);
    }

    @Override
    List<String> checkResults() {
        for (Op<Integer> creation : creations.ops().stream().filter(Op::ok).toList()) {
            Access read = new Access(creation.value(), Kind.READ, 0, 0);
            Access last = run(patient, read);
            accesses.record(0, read, () -> last);
        }
        return RegisterChecker.check(accesses.ops());
    }
}
