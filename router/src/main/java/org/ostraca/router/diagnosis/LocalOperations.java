package org.ostraca.router.diagnosis;

import java.io.StringWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.EncoderContext;
import org.bson.json.JsonWriter;
import org.bson.json.JsonWriterSettings;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.router.command.Client;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Services;
import org.ostraca.router.command.SessionTransactions;
import org.ostraca.router.command.StoredValues;
import org.ostraca.router.read.ClientCursors;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Session;
import org.ostraca.router.shape.Shapes;
import org.ostraca.wire.ClientConnection;

/** What this router's clients are doing, as entries of {@code currentOp}. */
record LocalOperations(Services services, RouterRequest.ListOperations asked) {
    private static final int SHOWN_STATEMENTS = 10;
    private static final int TRUNCATED_BYTES = 1024;
    private static final int MAX_COMMAND_BYTES = 16 * 1024;
    private static final List<String> STATEMENTS = List.of("updates", "deletes", "ops");

    /** Secrets, and what is to be stored. */
    private static final List<String> LEFT_OUT =
            List.of("documents", "pwd", "payload", "speculativeAuthenticate", "credentials");

    private static final List<String> OF_A_STATEMENT =
            List.of("q", "multi", "upsert", "limit", "hint", "sort", "insert", "update", "delete", "filter");

    RouterRequest.Operations list() {
        List<Invocation> running = services.running().list();
        List<RouterRequest.Entry> entries = new ArrayList<>();
        running.stream()
                .filter(command -> sees(command.caller().id()))
                .forEach(command ->
                        entries.add(entry(describe(command), command.cost().operation(command.id()))));
        if (asked.idleCursors()) {
            services.cursors().list().stream()
                    .filter(cursor -> !cursor.inUse() && sees(cursor.owner().user()))
                    .forEach(cursor -> entries.add(entry(describeIdle(cursor), 0)));
        }
        if (asked.idleConnections()) {
            Set<Integer> busy = running.stream()
                    .map(command -> command.request().connection().id())
                    .collect(Collectors.toSet());
            for (ClientConnection connection : services.activity().connections()) {
                Caller caller = services.security().callerOf(connection);
                if (!busy.contains(connection.id()) && sees(caller.id())) {
                    entries.add(entry(
                            about("op", Client.of(connection), caller.user()).add("active", false), 0));
                }
            }
        }
        Set<TransactionId> active = running.stream()
                .flatMap(command -> Stream.ofNullable(command.transactionNumber()))
                .collect(Collectors.toSet());
        return new RouterRequest.Operations(
                entries,
                services.transactions().listOpen().stream()
                        .filter(open -> sees(open.session().user()))
                        .map(open -> new RouterRequest.Holder(
                                open.transaction().id(),
                                RawDocument.of(describe(open).build()),
                                !active.contains(open.transaction().id())))
                        .toList());
    }

    private static RouterRequest.Entry entry(Doc report, long operation) {
        return new RouterRequest.Entry(RawDocument.of(report.build()), operation);
    }

    private boolean sees(@Nullable UUID user) {
        return asked.allUsers() || isViewer(user);
    }

    private boolean isViewer(@Nullable UUID user) {
        return Objects.equals(user, asked.viewer().id());
    }

    private Doc start(String type) {
        return Doc.doc().add("type", type).add("host", services.routers().name());
    }

    private Doc about(String type, Client client, Access.@Nullable User user) {
        return start(type)
                .add("desc", "conn" + client.connection())
                .addAll(client.describe())
                .add("effectiveUsers", users(user == null ? null : user.name()));
    }

    private static @Nullable BsonValue users(Access.@Nullable Name user) {
        return user == null ? null : AccessDocuments.show("user", List.of(user));
    }

    private long now() {
        return services.cluster().env().hostMillis();
    }

    private Doc describe(Invocation command) {
        long micros = command.deadline().elapsedMicros();
        String name = command.command().name();
        String kind =
                switch (name) {
                    case "find" -> "query";
                    case "getMore" -> "getmore";
                    case "delete" -> "remove";
                    case "insert", "update" -> name;
                    default -> "command";
                };
        Session session = command.clientSession();
        ClientCursors.Status cursor = name.equals("getMore")
                ? services.cursors().status(command.arguments().number(name, 0))
                : null;
        TransactionId transaction = command.arguments().has("autocommit") ? command.transactionNumber() : null;
        Cost cost = cursor == null ? command.cost() : cursor.owner().operation().cost();
        Doc report = about("op", command.client(), command.caller().user())
                .add("active", true)
                .add("currentOpTime", Instant.ofEpochMilli(now()).toString())
                // A double, so that the shell prints it as a plain number that can be typed back.
                .add("opid", (double) command.id())
                .add("lsid", session == null ? null : session.lsid())
                .add(
                        "transaction",
                        transaction == null ? null : parameters(transaction).build())
                .add("secs_running", TimeUnit.MICROSECONDS.toSeconds(micros))
                .add("microsecs_running", micros)
                .add("op", kind)
                .add("ns", command.reportedNamespace())
                .add(
                        "command",
                        show(
                                command.request().body(),
                                isViewer(command.caller().id()) || StoredValues.areOpenTo(asked.viewer(), command)))
                .add("cursor", cursor == null ? null : describe(cursor).build())
                .add("shards", Doc.strings(cost.shards()))
                .addAll(CurrentOperations.describe(cost.effort()))
                .add("waitingForLock", false);
        String refusal = cost.refusal();
        if (command.cost().awaitsData()) {
            return report.add("waitingFor", Doc.doc().add("reason", "data"));
        }
        if (command.memory().isWaiting()) {
            return report.add("waitingFor", Doc.doc().add("reason", "memory"));
        }
        return refusal == null
                ? report
                : report.add("waitingFor", Doc.doc().add("reason", "retry").add("message", refusal));
    }

    static Doc parameters(TransactionId transaction) {
        return Doc.doc()
                .add(
                        "parameters",
                        Doc.doc().add("txnNumber", transaction.txnNumber()).add("autocommit", false));
    }

    private Doc describe(SessionTransactions.Entry open) {
        long began = now() - open.age().elapsedMillis();
        return start("idleSession")
                .add("desc", "inactive transaction")
                .addAll(open.client().describe())
                .add("effectiveUsers", users(open.session().userName()))
                .add("lsid", open.session().lsid())
                .add(
                        "transaction",
                        parameters(open.transaction().id())
                                .add(
                                        "readTimestamp",
                                        new BsonTimestamp(open.transaction().at()))
                                .add(
                                        "startWallClockTime",
                                        Instant.ofEpochMilli(began).toString())
                                .add("timeOpenMicros", open.age().elapsedMicros())
                                .add(
                                        "expiryTime",
                                        Instant.ofEpochMilli(began)
                                                .plus(Transaction.LIFE)
                                                .toString()));
    }

    private Doc describeIdle(ClientCursors.Status cursor) {
        ClientCursors.Owner owner = cursor.owner();
        Access.User user = owner.login();
        String plan = cursor.past().effort().plan();
        return start("idleCursor")
                .add("ns", owner.namespace())
                .add("effectiveUsers", users(user == null ? null : user.name()))
                .add(
                        "lsid",
                        owner.command().get("lsid") instanceof BsonDocument lsid
                                ? Session.of(lsid.getBinary("id").asUuid(), user)
                                        .lsid()
                                : null)
                .add("planSummary", plan == null ? null : new BsonString(plan))
                .add("cursor", describe(cursor));
    }

    private Doc describe(ClientCursors.Status cursor) {
        ClientCursors.Owner owner = cursor.owner();
        BsonDocument command = owner.command();
        boolean stream = command.get("pipeline") instanceof BsonArray stages
                && !stages.isEmpty()
                && stages.get(0).asDocument().containsKey("$changeStream");
        boolean withValues = isViewer(owner.user())
                || asked.viewer().unrestricted()
                || (!owner.needs().isEmpty() && StoredValues.areOpenTo(asked.viewer(), owner.needs()));
        return Doc.doc()
                .add("cursorId", cursor.id())
                .add("createdDate", new BsonDateTime(cursor.createdMillis()))
                .add("lastAccessDate", new BsonDateTime(now() - cursor.idleMillis()))
                .add("nDocsReturned", cursor.past().returned())
                .add("nBatchesReturned", (long) cursor.past().batches())
                .add("noCursorTimeout", owner.noTimeout())
                .add("tailable", stream || BsonBoolean.TRUE.equals(command.get("tailable")))
                .add("awaitData", stream || BsonBoolean.TRUE.equals(command.get("awaitData")))
                .add("originatingCommand", show(command, withValues));
    }

    private BsonDocument show(BsonDocument given, boolean withValues) {
        RawDocument command = RawDocument.of(withValues ? safe(given) : Shapes.ofCommand(safe(given)));
        if (command.byteLength() <= (asked.truncated() ? TRUNCATED_BYTES : MAX_COMMAND_BYTES)) {
            return command;
        }
        StringWriter text = new StringWriter();
        new BsonDocumentCodec()
                .encode(
                        new JsonWriter(
                                text,
                                JsonWriterSettings.builder()
                                        .maxLength(TRUNCATED_BYTES)
                                        .build()),
                        command,
                        EncoderContext.builder().build());
        return Doc.doc()
                .add("$truncated", text.toString())
                .add(
                        "comment",
                        command.get("comment") instanceof BsonString comment
                                        && comment.getValue().length() <= TRUNCATED_BYTES
                                ? comment
                                : null)
                .build();
    }

    /** Of the statements of a write, it has what the first few look for. */
    private static BsonDocument safe(BsonDocument given) {
        BsonDocument command = Doc.doc().addAll(given).build();
        command.keySet().removeAll(LEFT_OUT);
        command.computeIfPresent(
                "explain", (name, inner) -> inner instanceof BsonDocument explained ? safe(explained) : inner);
        for (String field : STATEMENTS) {
            command.computeIfPresent(
                    field,
                    (name, list) -> new BsonArray(
                            !(list instanceof BsonArray statements)
                                    ? List.of()
                                    : statements.stream()
                                            .limit(SHOWN_STATEMENTS)
                                            .filter(BsonValue::isDocument)
                                            .map(statement -> RawDocument.of(statement.asDocument())
                                                    .unpack(OF_A_STATEMENT::contains))
                                            .toList()));
        }
        return command;
    }
}
