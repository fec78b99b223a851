package org.ostraca.router.command;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.security.Session;
import org.ostraca.wire.ClientCommand;
import org.ostraca.wire.ClientConnection;
import org.ostraca.wire.CommandHandler;

/** Looks a command up, enforces its row, runs its handler, and turns the result or the error into the reply. */
public final class Dispatcher implements CommandHandler {
    /** A client's cluster time is not signed, so it may pull the clock only this far ahead of the wall clock. */
    private static final long MAX_CLIENT_LEAD_SECONDS = 60;

    /** The field of a recovery token that names the transaction's decision shard. */
    public static final String RECOVERY_SHARD = "recoveryShardId";

    private static final BsonDouble OK = new BsonDouble(1);
    private static final RawDocument UNSIGNED = RawDocument.of(
            Doc.doc().add("hash", new BsonBinary(new byte[20])).add("keyId", 0L).build());

    private final Services services;

    public Dispatcher(Services services) {
        this.services = services;
    }

    @Override
    public CompletableFuture<BsonDocument> handle(ClientCommand request) {
        String name = nameOf(request);
        services.activity().count(name);
        IntConsumer audit = AuditedCommands.begin(services, request);
        return Futures.attempt(() -> run(request)).handle((fields, failure) -> {
            BsonDocument reply = new BsonDocument();
            if (failure == null) {
                reply.putAll(fields);
                reply.put("ok", OK);
                countErrors(fields);
            } else {
                reply.put("ok", new BsonDouble(0));
                reply.putAll(describe(OstracaException.from(failure), request));
                services.activity().countFailed(name);
                countError(reply);
            }
            if (audit != null) {
                audit.accept(failure == null ? 0 : reply.getInt32("code").getValue());
            }
            BsonTimestamp time = new BsonTimestamp(services.cluster().clock().latest());
            reply.putIfAbsent("operationTime", time);
            return reply.append("$clusterTime", new BsonDocument("clusterTime", time).append("signature", UNSIGNED));
        });
    }

    private String nameOf(ClientCommand request) {
        Command command = request.body().isEmpty()
                ? null
                : services.commands().get(request.body().getFirstKey());
        return command == null ? Activity.UNKNOWN : command.name();
    }

    /** Those of single statements, which do not fail the command. */
    private void countErrors(BsonDocument reply) {
        if (reply.get("writeErrors") instanceof BsonArray errors) {
            errors.forEach(this::countError);
        }
        if (reply.get("nErrors") instanceof BsonNumber errors && errors.intValue() > 0) {
            reply.getDocument("cursor").getArray("firstBatch").forEach(this::countError);
        }
    }

    private void countError(BsonValue error) {
        if (error.asDocument().get("code") instanceof BsonNumber code) {
            services.activity().countError(code.intValue());
        }
    }

    @Override
    public @Nullable OstracaException refusal(ClientConnection connection, int messageBytes) {
        return services.security().refusalOfMessage(connection, messageBytes);
    }

    @Override
    public boolean requiresLogin() {
        return services.security().isEnforced();
    }

    /**
     * A driver drops its pool when a handshake fails, unless the error is of a topology that it knows already. The labels
     * have newer drivers try again after a pause.
     */
    @Override
    public OstracaException busy(OstracaException refusal) {
        return refusal.with("topologyVersion", services.activity().topologyVersion())
                .with("errorLabels", Doc.strings(List.of("SystemOverloadedError", "RetryableError")));
    }

    private CompletableFuture<BsonDocument> run(ClientCommand request) {
        Invocation invocation = check(services, request);

        return invocation.bound(Authorization.authorize(invocation)).thenCompose(allowed -> takeTime(invocation));
    }

    private CompletableFuture<BsonDocument> takeTime(Invocation invocation) {
        if (invocation.caller().user() == null && services.security().isEnforced()) {
            // A stranger must not move the clock, nor touch a session.
            return services.running().track(invocation);
        }
        Session session = invocation.clientSession();
        if (session != null) {
            services.sessions().use(session);
        }
        BsonValue seen = invocation.arguments().documentOrEmpty("$clusterTime").get("clusterTime");
        observe(seen);
        BsonDocument concern = invocation.arguments().documentOrEmpty("readConcern");
        observe(concern.get("afterClusterTime"));
        if (isAhead(concern.get("afterClusterTime"))
                || isAhead(concern.get("atClusterTime"))
                || (isAhead(seen) && invocation.arguments().has("startTransaction"))) {
            return invocation
                    .deadline()
                    .bound(services.cluster().catchUpClock())
                    .thenCompose(caughtUp -> start(invocation));
        }
        return start(invocation);
    }

    /** The time may be a true one all the same, if the cluster's time was once moved far ahead. */
    private boolean isAhead(@Nullable BsonValue wanted) {
        return wanted instanceof BsonTimestamp time
                && Timestamps.isAfter(
                        time.getValue(), services.cluster().clock().latest());
    }

    private CompletableFuture<BsonDocument> start(Invocation invocation) {
        TransactionId number = invocation.transactionNumber();
        if (number != null
                && invocation.arguments().has("autocommit")
                && !invocation.command().has(Command.Trait.ENDS_TRANSACTION)) {
            return inTransaction(
                    invocation,
                    invocation.arguments().has("startTransaction")
                            ? services.transactions()
                                    .begin(
                                            number,
                                            invocation.transactionTime(),
                                            requireNonNull(invocation.clientSession()),
                                            invocation.client())
                            : services.transactions().open(number));
        }
        if (number != null) {
            services.transactions().supersede(number);
        }
        return WriteConcern.apply(invocation, services.running().track(invocation));
    }

    /** Any failure aborts the transaction, before the client hears of it and tries again. */
    private CompletableFuture<BsonDocument> inTransaction(Invocation invocation, Transaction transaction) {
        return services.running()
                .track(invocation)
                .exceptionallyCompose(failure -> invocation
                        .deadline()
                        .bound(transaction.abort())
                        .handle((aborted, late) -> {
                            throw OstracaException.from(failure);
                        }))
                .thenCompose(reply -> {
                    String shard = transaction.decisionShard();
                    BsonDocument answer = Doc.doc()
                            .addAll(reply)
                            .add(
                                    "recoveryToken",
                                    Doc.doc().add(RECOVERY_SHARD, shard == null ? null : new BsonString(shard)))
                            .build();
                    boolean failed = reply.containsKey("writeErrors")
                            || (reply.get("nErrors") instanceof BsonNumber errors && errors.intValue() > 0);
                    return failed
                            ? invocation.deadline().bound(transaction.abort()).handle((aborted, late) -> answer)
                            : completedFuture(answer);
                });
    }

    /** Checks a command against its row in the table. */
    static Invocation check(Services services, ClientCommand request) {
        String name = request.body().isEmpty() ? "" : request.body().getFirstKey();
        Command command = services.commands().get(name);
        if (command == null) {
            throw ErrorCode.COMMAND_NOT_FOUND.error("no such command: '" + name + "'");
        }
        if (!command.name().equals(name)) {
            BsonDocument respelled = new BsonDocument();
            request.body().forEach((field, value) -> respelled.put(field.equals(name) ? command.name() : field, value));
            return check(services, request.withBody(respelled));
        }
        Authorization.turnAwayStranger(services.security(), request.connection(), command);
        Namespace.checkDatabase(request.database());
        if (command.has(Command.Trait.ADMIN) && !request.database().equals("admin")) {
            throw ErrorCode.UNAUTHORIZED.error(name + " runs only against the admin database: use db.adminCommand");
        }
        Arguments arguments = command.fields().check(name, request.body());
        long id = services.running().nextId();
        Invocation invocation = new Invocation(
                services,
                request,
                command,
                arguments,
                new Deadline(services.cluster().env(), TimeLimits.of(services.cluster(), command, arguments)),
                id,
                new Cost(),
                new QuerySnapshot(),
                services.cluster().memory().queries().open(id));
        SessionRules.check(command, request.database(), arguments);
        Concerns.check(command, arguments);
        return invocation;
    }

    private void observe(@Nullable BsonValue clusterTime) {
        if (clusterTime instanceof BsonTimestamp time
                && Integer.toUnsignedLong(time.getTime())
                        <= services.cluster().env().millis() / 1000 + MAX_CLIENT_LEAD_SECONDS) {
            services.cluster().clock().observe(time.getValue());
        }
    }

    private BsonDocument describe(OstracaException error, ClientCommand request) {
        // Drivers take a shard's "not primary" or "shutting down" to be about this router, and shun it until its next
        // hello.
        boolean ofShard = GroupClient.isTransient(error)
                && !services.activity().stopping().isDone();
        BsonDocument fields = (ofShard ? ErrorCode.HOST_UNREACHABLE.error(error.getMessage()) : error).toDocument();
        fields.putAll(error.details());
        BsonDocument command = request.body();
        boolean ending = command.containsKey("commitTransaction") || command.containsKey("abortTransaction");
        // Of a commit that lost its shard, the outcome is unknown: drivers label that from the retryable error.
        if (command.containsKey("autocommit")
                && (ending
                        ? error.is(ErrorCode.NO_SUCH_TRANSACTION) || error.is(ErrorCode.WRITE_CONFLICT)
                        : Transaction.isTransient(error))) {
            fields.put("errorLabels", Doc.strings(List.of("TransientTransactionError")));
        } else if (command.containsKey("txnNumber") && GroupClient.isTransient(error)) {
            fields.put("errorLabels", Doc.strings(List.of("RetryableWriteError")));
        }
        return fields;
    }
}
