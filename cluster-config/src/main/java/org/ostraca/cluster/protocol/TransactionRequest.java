package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.link.Done;

/** The steps that end a transaction. In all of them, a commit time of zero stands for an abort. */
public sealed interface TransactionRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.transactions());
    }

    interface Handler {
        CompletableFuture<Time> prepare(Prepare request);

        CompletableFuture<Time> decide(Decide request);

        CompletableFuture<Time> resolve(Resolve request);

        CompletableFuture<Done> finish(Finish request);
    }

    /**
     * Names a transaction to one shard.
     *
     * @param at the time of its snapshot
     * @param term of the leader that holds its writes on this shard; zero before the first
     * @param step rises with each request of the transaction, and orders its changes across shards
     * @param own it belongs to a shard, which runs one write in it, and not to a client
     */
    record Ref(TransactionId id, long at, long term, int step, boolean own) {}

    /** Makes the shard's part durable, so that only the decision shard can still abort it. */
    record Prepare(Ref transaction, String decisionShard) implements TransactionRequest<Time> {
        @Override
        public CompletableFuture<Time> accept(Handler handler) {
            return handler.prepare(this);
        }
    }

    /** Commits the decision shard's part, and with it the transaction, no earlier than every part was prepared. */
    record Decide(Ref transaction, long atLeast, List<String> prepared) implements TransactionRequest<Time> {
        /** Only a client's commit is remembered, so that asking again gives the same answer. */
        @Override
        public boolean repeatable() {
            return !transaction.own;
        }

        @Override
        public CompletableFuture<Time> accept(Handler handler) {
            return handler.decide(this);
        }
    }

    /** Asks the decision shard how a transaction ended. One that has not is aborted. */
    record Resolve(TransactionId id, boolean forClient) implements TransactionRequest<Time> {
        @Override
        public CompletableFuture<Time> accept(Handler handler) {
            return handler.resolve(this);
        }
    }

    record Finish(List<Ending> endings) implements TransactionRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.finish(this);
        }
    }

    record Ending(TransactionId id, long commitTime) {}

    /** From a prepare, zero means that the shard had nothing to write. */
    record Time(long value) {}
}
