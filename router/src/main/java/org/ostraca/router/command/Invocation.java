package org.ostraca.router.command;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.query.expression.Expression;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.read.ClientCursors;
import org.ostraca.router.read.Reads;
import org.ostraca.router.read.Results;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.Session;
import org.ostraca.router.shape.Steering;
import org.ostraca.wire.ClientCommand;

/** One command of one client, with its options checked. */
public record Invocation(
        Services services,
        ClientCommand request,
        Command command,
        Arguments arguments,
        Deadline deadline,
        long id,
        Cost cost,
        QuerySnapshot snapshot,
        Workspace memory) {

    /** A mongos gives these commands another error than the rest for a name that is no string. */
    private static final Set<String> TYPED_SUBJECTS = Set.of(
            "insert",
            "update",
            "delete",
            "aggregate",
            "killCursors",
            "listIndexes",
            "createIndexes",
            "dropIndexes",
            "drop",
            "collMod");

    public Cluster cluster() {
        return services.cluster();
    }

    public Env env() {
        return deadline.env();
    }

    public String database() {
        return request.database();
    }

    /** The value of the field that names the command. */
    public BsonValue subject() {
        return request.body().get(command.name(), BsonNull.VALUE);
    }

    /** The collection that the command names. */
    public Namespace namespace() {
        if (!(subject() instanceof BsonString collection)) {
            throw (TYPED_SUBJECTS.contains(command.name()) ? ErrorCode.TYPE_MISMATCH : ErrorCode.INVALID_NAMESPACE)
                    .error("'" + command.name() + "' takes a collection's name, as a string");
        }
        return Namespace.of(database(), collection.getValue());
    }

    public @Nullable UUID session() {
        BsonDocument lsid = arguments.document("lsid");
        return lsid == null ? null : caller().session(lsid.getBinary("id").asUuid());
    }

    /** The session as the client names it. */
    public @Nullable Session clientSession() {
        BsonDocument lsid = arguments.document("lsid");
        return lsid == null ? null : Session.of(lsid.getBinary("id").asUuid(), caller().user());
    }

    public Client client() {
        return Client.of(request.connection());
    }

    /** What reports show as {@code ns}. */
    public String reportedNamespace() {
        BsonValue collection = command.name().equals("getMore") ? arguments.value("collection") : subject();
        return database() + "." + (collection instanceof BsonString given ? given.getValue() : "$cmd");
    }

    public Caller caller() {
        return services.security().callerOf(request.connection());
    }

    /** The command within this {@code explain}, checked. */
    public Invocation explained() {
        ClientCommand inner = new ClientCommand(
                request.connection(),
                database(),
                RawDocument.of(subject().asDocument()).unpack(),
                false);
        Invocation checked = Dispatcher.check(services, inner);
        return new Invocation(
                services,
                inner,
                checked.command,
                checked.arguments,
                arguments.has("maxTimeMS") ? deadline : checked.deadline,
                id,
                cost,
                snapshot,
                memory);
    }

    /** Names the command if it is a retryable write. */
    public @Nullable TransactionId retry() {
        return arguments.has("autocommit") ? null : transactionNumber();
    }

    /** Names the retryable write or the transaction. */
    public @Nullable TransactionId transactionNumber() {
        UUID session = arguments.has("txnNumber") ? session() : null;
        return session == null ? null : new TransactionId(session, arguments.number("txnNumber", 0));
    }

    /** Fixes the command's variables, its collation and its snapshot. Call it once. */
    public Operation operation() {
        Steering steering = steering();
        steering.checkAccepted();
        return operation(steering);
    }

    public Steering steering() {
        return Steering.of(cluster().client().knownSteering(), database(), request.body());
    }

    /** For an explanation, which no setting rejects. */
    public Operation operation(Steering steering) {
        BsonDocument variables = Doc.doc()
                .add("NOW", new BsonDateTime(env().millis()))
                .add("CLUSTER_TIME", new BsonTimestamp(cluster().clock().latest()))
                .build();
        Transaction transaction =
                arguments.has("autocommit") ? services.transactions().open(requireNonNull(transactionNumber())) : null;
        long at = transaction == null ? namedTime() : transaction.at();
        if (at == 0 && readsSnapshot()) {
            snapshot.require();
        }
        Operation operation = new Operation(
                id,
                deadline,
                arguments.nonEmpty("collation"),
                RawDocument.of(variables),
                at,
                snapshot,
                transaction,
                workspace(),
                cost,
                ReadPreferences.of(command, arguments, cluster().zone()),
                null,
                steering.allowedIndexes(),
                !cluster().allowsScripts());
        BsonDocument let = arguments.nonEmpty("let");
        if (let == null) {
            return operation;
        }
        variables.putAll(Expression.evaluateLet(let, operation.context(null)));
        return operation.withVariables(variables);
    }

    private Workspace workspace() {
        return arguments.flag("allowDiskUse", true) ? memory : memory.withoutDisk();
    }

    public boolean readsSnapshot() {
        return Concerns.readLevel(arguments).equals("snapshot");
    }

    /** The time of the snapshot of the transaction that this command begins. */
    long transactionTime() {
        long named = namedTime();
        return named != 0 ? named : cluster().clock().next();
    }

    /** The time that the client wants to read at, or zero. */
    private long namedTime() {
        if (!(arguments.documentOrEmpty("readConcern").get("atClusterTime") instanceof BsonTimestamp at)) {
            return 0;
        }
        if (!readsSnapshot()) {
            throw ErrorCode.INVALID_OPTIONS.error("atClusterTime needs the read concern level \"snapshot\"");
        }
        if (at.getValue() == 0
                || Timestamps.isAfter(at.getValue(), cluster().clock().next())) {
            throw ErrorCode.INVALID_OPTIONS.error("atClusterTime must be a time that the cluster has reached");
        }
        return at.getValue();
    }

    /** Returns the first batch of the results, with a cursor for the rest. */
    public CompletableFuture<BsonDocument> reply(
            String namespace, Operation operation, Results results, Reads.FirstBatch first) {
        ClientCursors.Owner owner = new ClientCursors.Owner(
                namespace,
                caller().user(),
                services.security().isEnforced() ? needs() : List.of(),
                session(),
                operation,
                TimeLimits.of(cluster(), command, arguments),
                arguments.flag("noCursorTimeout"),
                request.body());
        return services.cursors().first(owner, results, first);
    }

    /** The privileges that the command takes with these arguments. */
    public List<Need> needs() {
        return command().requirement().of(this);
    }

    /** Fails when the command's time is up. The maxTimeMS of a getMore is no limit, but how long it waits for data. */
    <T> CompletableFuture<T> bound(CompletableFuture<T> work) {
        return command.name().equals("getMore") ? work : deadline.bound(work);
    }
}
