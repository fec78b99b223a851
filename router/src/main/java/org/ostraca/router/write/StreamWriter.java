package org.ostraca.router.write;

import java.util.List;
import java.util.function.Consumer;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.execution.Batcher;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.update.StoredDocuments;
import org.ostraca.router.routing.Cluster;

/** Writes a pipeline's output, a batch at a time. It blocks, and stops at the first error. */
final class StreamWriter {
    private static final int BATCH_DOCUMENTS = 2_000;
    private static final int BATCH_BYTES = 8 * 1024 * 1024;

    private StreamWriter() {}

    interface Adder {
        void add(BatchWrite batch, int id, RawDocument document);
    }

    static void write(
            Cluster cluster, WriteOptions options, DocumentStream documents, Adder adder, Consumer<Result> check) {
        Batcher batcher = new Batcher(documents, 0, options.operation().workspace());
        while (!batcher.exhausted()) {
            BatchWrite batch = new BatchWrite(cluster, options);
            List<RawDocument> taken = batcher.take(BATCH_DOCUMENTS, BATCH_BYTES);
            for (int id = 0; id < taken.size(); id++) {
                adder.add(batch, id, taken.get(id));
            }
            for (Result result : cluster.env().await(batch.run())) {
                if (result.error() != null) {
                    throw OstracaException.fromDocument(result.error());
                }
                check.accept(result);
            }
        }
    }

    static void addInsert(BatchWrite batch, int id, RawDocument document) {
        batch.addInsert(id, document, given -> StoredDocuments.withValidId(given, batch.env()::newObjectId));
    }
}
