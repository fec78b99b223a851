package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;

/** A router's writes to a shard, and the steps that make a write without a shard key apply once. */
public sealed interface WriteRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.writes());
    }

    interface Handler {
        CompletableFuture<Results> write(Write request);

        CompletableFuture<Candidate> probe(Probe request);

        CompletableFuture<Chosen> choose(Choose request);

        CompletableFuture<Results> forgo(Forgo request);
    }

    /** Who a write comes from. */
    enum Author {
        CLIENT,
        PROCEDURE,
        TRIGGER,
        CLUSTER;

        public boolean firesTriggers() {
            return this == CLIENT || this == PROCEDURE;
        }

        public boolean isScript() {
            return this == PROCEDURE || this == TRIGGER;
        }
    }

    /**
     * Runs statements in order. The shard may stop after any of them: the router sends the rest again.
     *
     * @param operation names the client's command; zero for none
     */
    record Write(
            long collection,
            long version,
            List<Statement> statements,
            boolean ordered,
            boolean bypassValidation,
            @Nullable TransactionId retry,
            TransactionRequest.@Nullable Ref transaction,
            long operation,
            Author author)
            implements WriteRequest<Results> {
        /** A write of the cluster's own. */
        public Write(
                long collection,
                long version,
                List<Statement> statements,
                boolean ordered,
                boolean bypassValidation,
                long operation) {
            this(collection, version, statements, ordered, bypassValidation, null, null, operation, Author.CLUSTER);
        }

        @Override
        public boolean repeatable() {
            return retry != null && transaction == null;
        }

        public Write with(List<Statement> others) {
            return new Write(
                    collection, version, others, ordered, bypassValidation, retry, transaction, operation, author);
        }

        public Write in(TransactionRequest.Ref joined) {
            return new Write(
                    collection, version, statements, ordered, bypassValidation, retry, joined, operation, author);
        }

        @Override
        public CompletableFuture<Results> accept(Handler handler) {
            return handler.write(this);
        }
    }

    /**
     * The results of the statements that ran.
     *
     * @param followUps what the transaction must also do, on the shards of their tokens
     * @param term of the leader that holds the transaction
     * @param spoiled the last statement failed after it had written, so the transaction must abort
     */
    record Results(
            List<Result> results,
            List<FollowUp> followUps,
            long term,
            @Nullable Effort effort,
            boolean spoiled) {
        public Results(List<Result> results, List<FollowUp> followUps, long term, @Nullable Effort effort) {
            this(results, followUps, term, effort, false);
        }

        public Results plus(@Nullable Effort more) {
            return more == null || more.isNone()
                    ? this
                    : new Results(results, followUps, term, more.plus(effort), spoiled);
        }

        public long units() {
            long units = 0;
            for (Result result : results) {
                units += result.units();
            }
            return units;
        }

        public static Results of(List<Result> results) {
            return new Results(results, List.of(), 0, null);
        }
    }

    /**
     * A guard, or the insertion of a document whose shard key changed, with the name under which its ranges are found.
     *
     * @param collection with its version, if a script wrote to it; zero for that of the request
     */
    record FollowUp(
            Token token, Statement statement, @Nullable Namespace ranged, long collection, long version) {
        public static FollowUp of(Statement.Guard guard) {
            return new FollowUp(guard.token(), guard, null, 0, 0);
        }

        /** The same guard as a part of another statement, which has run the request that it follows from. */
        public FollowUp onBehalfOf(int id, Write cause) {
            Statement.Guard guard = (Statement.Guard) statement;
            return new FollowUp(
                    token,
                    new Statement.Guard(id, guard.index(), guard.key(), guard.owner(), guard.keyValue()),
                    null,
                    collectionOr(cause),
                    versionOr(cause));
        }

        public long collectionOr(Write cause) {
            return collection == 0 ? cause.collection() : collection;
        }

        public long versionOr(Write cause) {
            return collection == 0 ? cause.version() : version;
        }
    }

    /** Finds the document that a single write would pick on this shard, unless the write has happened here. */
    record Probe(
            long collection,
            long version,
            Statement.Modify statement,
            @Nullable TransactionId retry,
            TransactionRequest.@Nullable Ref transaction)
            implements WriteRequest<Candidate> {
        @Override
        public CompletableFuture<Candidate> accept(Handler handler) {
            return handler.probe(this);
        }
    }

    /** Without a token, nothing matches. */
    record Candidate(
            @Nullable Result recorded,
            @Nullable Token token,
            @Nullable BsonValue id,
            byte @Nullable [] sortKey,
            long units,
            @Nullable Effort effort) {}

    /** Records a router's choice on the session's home shard. The first choice wins, and is returned to all. */
    record Choose(TransactionId retry, int statement, int round, RawDocument choice) implements WriteRequest<Chosen> {
        @Override
        public CompletableFuture<Chosen> accept(Handler handler) {
            return handler.choose(this);
        }
    }

    /** Records that each statement matched nothing, unless it has a result here already. Returns the results that stand. */
    record Forgo(TransactionId retry, List<Integer> statements, Scope scope) implements WriteRequest<Results> {
        @Override
        public CompletableFuture<Results> accept(Handler handler) {
            return handler.forgo(this);
        }
    }

    record Chosen(RawDocument choice) {}
}
