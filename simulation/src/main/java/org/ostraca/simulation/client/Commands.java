package org.ostraca.simulation.client;

import static org.ostraca.base.bson.Doc.doc;

import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.workload.Session;

/** Sends one session's commands, with the fields that tie them to it. No other session learns its cluster time. */
final class Commands {
    /** A driver shuns a router that has failed it, and looks for another. */
    private static final long RECONNECT_MILLIS = 250;

    private final SimulatedDriver driver;
    private final long timeoutMillis;
    private final boolean causal;
    private final boolean settingUp;
    private final BsonDocument id;
    private long txnNumber;
    private long clusterTime;
    private long operationTime;
    private int router;
    private State transaction = State.NONE;
    private @Nullable BsonValue recoveryToken;

    private enum State {
        NONE,
        STARTING,
        OPEN
    }

    Commands(SimulatedDriver driver, long timeoutMillis, boolean causal, boolean settingUp) {
        this.driver = driver;
        this.timeoutMillis = timeoutMillis;
        this.causal = causal;
        this.settingUp = settingUp;
        id = doc().add("id", new BsonBinary(driver.process.newUuid())).build();
        clusterTime = driver.setUpAt;
    }

    /** The router of the latest command. */
    int router() {
        return router;
    }

    boolean inTransaction() {
        return transaction != State.NONE;
    }

    /** Sends a command once, to any router. */
    RawDocument once(String database, Doc command) {
        return inTransaction()
                ? statement(command)
                : send(driver.process.random().nextInt(driver.routers.size()), database, command);
    }

    RawDocument read(Doc command, Session.Source source) {
        if (inTransaction()) {
            return statement(command);
        }
        Doc concern = readConcern().add("level", source == Session.Source.SNAPSHOT ? new BsonString("snapshot") : null);
        if (source == Session.Source.SECONDARY_PREFERRED) {
            command.add("$readPreference", doc().add("mode", "secondaryPreferred"));
        }
        command.build().putIfAbsent("readConcern", concern.build());
        return retried(Session.DATABASE, command, () -> once(Session.DATABASE, command));
    }

    private Doc readConcern() {
        return doc().add("afterClusterTime", causal && operationTime != 0 ? new BsonTimestamp(operationTime) : null);
    }

    RawDocument retryableWrite(Doc command) {
        if (inTransaction()) {
            return statement(command);
        }
        command.add("txnNumber", ++txnNumber);
        return retried(Session.DATABASE, command, () -> once(Session.DATABASE, command));
    }

    private RawDocument retried(String database, Doc command, Supplier<RawDocument> first) {
        try {
            return first.get();
        } catch (OstracaException e) {
            if (!GroupClient.isTransient(e) && !e.is(ErrorCode.EXCEEDED_TIME_LIMIT)) {
                throw e;
            }
            return send((router + 1) % driver.routers.size(), database, command);
        }
    }

    void startTransaction() {
        txnNumber++;
        transaction = State.STARTING;
        recoveryToken = null;
        router = driver.process.random().nextInt(driver.routers.size());
    }

    private RawDocument statement(Doc command) {
        if (transaction == State.STARTING) {
            command.add("startTransaction", true).add("readConcern", readConcern());
        }
        transaction = State.OPEN;
        RawDocument reply = send(
                router, Session.DATABASE, command.add("txnNumber", txnNumber).add("autocommit", false));
        recoveryToken = reply.get("recoveryToken");
        return reply;
    }

    /** Commits or aborts. It can be sent again, and goes to another router if the first fails. */
    void endTransaction(String name) {
        transaction = State.NONE;
        Doc command = doc().add(name, 1)
                .add("txnNumber", txnNumber)
                .add("autocommit", false)
                .add("recoveryToken", recoveryToken);
        retried("admin", command, () -> send(router, "admin", command));
    }

    /** For a cursor, which lives on one router. */
    RawDocument sendTo(int cursorsRouter, Doc command) {
        return inTransaction() ? statement(command) : send(cursorsRouter, Session.DATABASE, command);
    }

    private RawDocument send(int to, String database, Doc command) {
        router = to;
        SimulatedEnv process = driver.process;
        Doc sent = doc().addAll(command.build()).add("lsid", id).add("$db", database);
        if (clusterTime != 0) {
            sent.add("$clusterTime", doc().add("clusterTime", new BsonTimestamp(clusterTime)));
        }
        RawDocument reply;
        try {
            reply = process.await(process.within(
                    timeoutMillis,
                    driver.routers.get(to).call(RawDocument.of(sent.build()), false),
                    () -> ErrorCode.HOST_UNREACHABLE.error("The router is silent")));
        } catch (OstracaException e) {
            process.sleep(e.is(ErrorCode.HOST_NOT_FOUND) ? RECONNECT_MILLIS : 0);
            throw ErrorCode.HOST_UNREACHABLE.error(e.getMessage());
        }
        clusterTime = Timestamps.max(
                clusterTime,
                reply.getDocument("$clusterTime").getTimestamp("clusterTime").getValue());
        operationTime = Timestamps.max(
                operationTime, reply.getTimestamp("operationTime").getValue());
        driver.setUpAt = settingUp ? clusterTime : driver.setUpAt;
        if (reply.getNumber("ok").intValue() == 0) {
            throw errorOf(reply);
        }
        if (reply.get("writeErrors") instanceof BsonArray errors) {
            throw errorOf(errors.get(0).asDocument());
        }
        return reply;
    }

    private static OstracaException errorOf(BsonDocument fields) {
        return new OstracaException(
                fields.getInt32("code").getValue(),
                "",
                fields.getString("errmsg").getValue(),
                RawDocument.EMPTY);
    }
}
