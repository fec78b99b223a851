package org.ostraca.cluster.protocol;

import org.ostraca.cluster.catalog.TransactionId;
import java.util.List;
import org.ostraca.link.Done;
import org.ostraca.link.Request;

/** The steps that end a transaction. In all of them, a commit time of zero stands for an abort. */
public sealed interface TransactionRequest<R extends Record> extends Request<R> {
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
    record Prepare(Ref transaction, String decisionShard) implements TransactionRequest<Time> {}

    /** Commits the decision shard's part, and with it the transaction, no earlier than every part was prepared. */
    record Decide(Ref transaction, long atLeast, List<String> prepared) implements TransactionRequest<Time> {
        /** Only a client's commit is remembered, so that asking again gives the same answer. */
        @Override
        public boolean repeatable() {
            return !transaction.own;
        }
    }

    /** Asks the decision shard how a transaction ended. One that has not is aborted. */
    record Resolve(TransactionId id, boolean forClient) implements TransactionRequest<Time> {}

    record Finish(List<Ending> endings) implements TransactionRequest<Done> {}

    record Ending(TransactionId id, long commitTime) {}

    /** From a prepare, zero means that the shard had nothing to write. */
    record Time(long value) {}
}
