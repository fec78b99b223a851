package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Dispatcher;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.routing.Cluster;

/** commitTransaction and abortTransaction. */
final class TransactionCommands {
    private TransactionCommands() {}

    static List<Command> rows() {
        Field token = Field.document("recoveryToken").holding(Fields.of(Field.string(Dispatcher.RECOVERY_SHARD)));
        return Stream.of(
                        Command.of("commitTransaction", Requirement.LOGIN, TransactionCommands::commit, token),
                        Command.of("abortTransaction", Requirement.LOGIN, TransactionCommands::abort, token))
                .map(command ->
                        command.with(Command.Trait.ADMIN, Command.Trait.WRITE_CONCERN, Command.Trait.ENDS_TRANSACTION))
                .toList();
    }

    private static CompletableFuture<BsonDocument> commit(Invocation invocation) {
        TransactionId id = requireNonNull(invocation.transactionNumber());
        Transaction transaction = invocation.services().transactions().find(id);
        if (transaction != null) {
            transaction.shards().forEach(shard -> invocation.cost().add(shard, 0));
            return transaction.commit().thenApply(committed -> committedAt(transaction.commitTime()));
        }
        // It began on another router, so only its decision shard can say how it ended.
        if (!(invocation.arguments().documentOrEmpty("recoveryToken").get(Dispatcher.RECOVERY_SHARD)
                instanceof BsonString shard)) {
            unlockEverywhere(invocation.cluster(), id);
            throw Transaction.aborted("this router does not know it, and it names no shard that it wrote to");
        }
        return invocation
                .cluster()
                .ask(shard.getValue(), new TransactionRequest.Resolve(id, true))
                .thenApply(time -> {
                    if (time.value() == 0) {
                        unlockEverywhere(invocation.cluster(), id);
                        throw Transaction.aborted("its commit had not reached its decision shard");
                    }
                    return committedAt(time.value());
                });
    }

    private static BsonDocument committedAt(long time) {
        return Doc.doc()
                .add("operationTime", time == 0 ? null : new BsonTimestamp(time))
                .build();
    }

    /**
     * The router that began the transaction may be dead, and its locks would then stay until it expires. Nobody else
     * knows its shards, so all are asked. That ends only the parts that are not prepared, which is always safe.
     */
    private static void unlockEverywhere(Cluster cluster, TransactionId id) {
        cluster.tellShards(new TransactionRequest.Resolve(id, false));
    }

    private static CompletableFuture<BsonDocument> abort(Invocation invocation) {
        TransactionId id = requireNonNull(invocation.transactionNumber());
        if (invocation.services().transactions().find(id) == null) {
            unlockEverywhere(invocation.cluster(), id);
        }
        return invocation.services().transactions().open(id).abort().thenApply(aborted -> RawDocument.EMPTY);
    }
}
