package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.name.Namespace;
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
     * @param own Ostraca runs a write in it, and no client knows of it
     * @param batch it is an own one with statements of an ordered command. Each shard reads at a time of its choice,
     *     and the statements' order is that of the changes
     */
    record Ref(TransactionId id, long at, long term, int step, boolean own, boolean batch) {
        public Ref withTerm(long known) {
            return new Ref(id, at, known, step, own, batch);
        }

        public Ref withTime(long chosen) {
            return new Ref(id, chosen, term, step, own, batch);
        }

        /** Whether it is part of a write that a shard has let in already, and that pays for it. */
        public boolean isNested() {
            return own && !batch;
        }
    }

    /** Makes the shard's part durable, so that only the decision shard can still abort it. */
    record Prepare(Ref transaction, String decisionShard) implements TransactionRequest<Time> {
        @Override
        public CompletableFuture<Time> accept(Handler handler) {
            return handler.prepare(this);
        }
    }

    /**
     * Commits the decision shard's part, and with it the transaction, no earlier than every part was prepared.
     *
     * @param created the collections that the catalog keeps or drops by this decision
     */
    record Decide(Ref transaction, long atLeast, List<String> prepared, List<Namespace> created)
            implements TransactionRequest<Time> {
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
