package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.link.Done;

/** What a router asks a node, whoever leads its groups, to tell an operator what the cluster is doing. */
public sealed interface DiagnosisRequest<R extends Record> extends ClusterRequest<R> {
    /** How long a node waits for the routers' answers. */
    long ANSWER_MILLIS = 2_000;

    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> deliver(String group, Receiver receiver) {
        return accept(receiver.diagnosis());
    }

    interface Handler {
        CompletableFuture<Questions> awaitQuestions(AwaitQuestions request);

        CompletableFuture<Done> giveAnswer(GiveAnswer request);

        CompletableFuture<Answers> askRouters(AskRouters request);

        CompletableFuture<Work> reportWork(ReportWork request);

        CompletableFuture<IndexUses> reportIndexUse(ReportIndexUse request);
    }

    /** Makes the router reachable through this node. With {@code waiting}, the reply comes when there is a question, or after a while. */
    record AwaitQuestions(UUID router, boolean waiting) implements DiagnosisRequest<Questions> {
        @Override
        public CompletableFuture<Questions> accept(Handler handler) {
            return handler.awaitQuestions(this);
        }
    }

    record Questions(List<Question> questions) {}

    /** Only routers know what is in the body. */
    record Question(long id, RawDocument body) {}

    /** A router answers one of its questions. */
    record GiveAnswer(long question, Answer answer) implements DiagnosisRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.giveAnswer(this);
        }
    }

    /** With {@code failed}, the body is an error. */
    record Answer(UUID router, String name, RawDocument body, boolean failed) {}

    /** Puts a question to the other routers that this node can reach. */
    record AskRouters(UUID asker, RawDocument body) implements DiagnosisRequest<Answers> {
        @Override
        public CompletableFuture<Answers> accept(Handler handler) {
            return handler.askRouters(this);
        }
    }

    /** Those that came in time. */
    record Answers(List<Answer> answers) {}

    /** Asks what the node's replicas are doing, or only what they did for one operation that has been stopped. */
    record ReportWork(long stoppedOperation) implements DiagnosisRequest<Work> {
        @Override
        public CompletableFuture<Work> accept(Handler handler) {
            return handler.reportWork(this);
        }
    }

    record Work(List<Scan> scans, List<OpenTransaction> transactions) {}

    /** The effort is what no reply has told the router yet. */
    record Scan(String shard, long operation, Effort effort, boolean waitsForMemory) {}

    /**
     * One transaction's part on a shard.
     *
     * @param own Ostraca runs a write in it, and no client knows of it
     * @param blocked the operations that have just met one of its locks
     */
    record OpenTransaction(
            String shard,
            TransactionId id,
            boolean own,
            boolean prepared,
            long openMicros,
            int locks,
            List<Namespace> namespaces,
            List<Long> blocked) {}

    /** Asks how often the node's replicas have read each index but that on {@code _id}. */
    record ReportIndexUse() implements DiagnosisRequest<IndexUses> {
        @Override
        public CompletableFuture<IndexUses> accept(Handler handler) {
            return handler.reportIndexUse(this);
        }
    }

    record IndexUses(List<IndexUse> indexes) {}

    /** The replica counts from its start, or from when the index was made. */
    record IndexUse(long collection, String name, long operations, long sinceMillis) {}
}
