package org.ostraca.router.routing;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.query.QueryContext;

/**
 * What all the steps of one client command share.
 *
 * @param id by which it can be killed
 * @param collation absent for each collection's own
 * @param variables fixed once, so that every shard sees the same {@code $$NOW}
 * @param at the time that the client or its transaction reads at, or zero
 * @param snapshot the time that the shards agree on otherwise
 * @param trace given if it is being explained
 * @param steering see {@link Evaluation#steering}
 */
public record Operation(
        long id,
        Deadline deadline,
        @Nullable BsonDocument collation,
        RawDocument variables,
        long at,
        QuerySnapshot snapshot,
        @Nullable Transaction transaction,
        Workspace workspace,
        Cost cost,
        ReadPreference preference,
        @Nullable Trace trace,
        BsonDocument steering,
        boolean scriptsRefused) {
    public Env env() {
        return deadline.env();
    }

    /** What a shard needs to show the command its transaction's writes. */
    public TransactionRequest.@Nullable Ref transactionOn(String shard) {
        return transaction == null ? null : transaction.refFor(shard);
    }

    /** What a reply gives as {@code atClusterTime}. Drivers tie a session to that time, so a transaction gives none. */
    public @Nullable BsonTimestamp reportedSnapshot() {
        long time = at != 0 ? at : snapshot.reportedTime();
        return time == 0 || transaction != null ? null : new BsonTimestamp(time);
    }

    public Evaluation evaluation() {
        return new Evaluation(
                collation,
                variables,
                deadline.remainingMillis(),
                id,
                !workspace.hasDisk(),
                trace != null,
                List.of(),
                steering,
                scriptsRefused);
    }

    public QueryContext context(@Nullable Route route) {
        return evaluation()
                .context(env(), route == null ? Collation.SIMPLE : route.collation(), deadline::check)
                .withWorkspace(workspace);
    }

    public Operation withCollation(@Nullable BsonDocument other) {
        return new Operation(
                id,
                deadline,
                other,
                variables,
                at,
                snapshot,
                transaction,
                workspace,
                cost,
                preference,
                trace,
                steering,
                scriptsRefused);
    }

    public Operation tracedBy(Trace other) {
        return new Operation(
                id,
                deadline,
                collation,
                variables,
                at,
                snapshot,
                transaction,
                workspace,
                cost,
                preference,
                other,
                steering,
                scriptsRefused);
    }

    /** Adds variables, which hide those of the same name. */
    public Operation withVariables(BsonDocument more) {
        return new Operation(
                id,
                deadline,
                collation,
                RawDocument.of(Doc.doc().addAll(variables).addAll(more).build()),
                at,
                snapshot,
                transaction,
                workspace,
                cost,
                preference,
                trace,
                steering,
                scriptsRefused);
    }

    /** The operation of a pipeline within a pipeline. */
    public Operation within(QueryContext context) {
        return new Operation(
                id,
                deadline,
                context.collation().toDocument(),
                RawDocument.of(context.variables()),
                at,
                snapshot,
                transaction,
                context.workspace(),
                cost,
                preference,
                trace,
                steering,
                scriptsRefused);
    }
}
