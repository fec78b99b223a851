package org.ostraca.execution.operator;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.query.DocumentStream;

/** What one stage has done, for {@code explain}. Its time includes that of the stages before it, as MongoDB's does. */
public final class StageProfile {

    private final Set<String> indexes = new TreeSet<>();
    private long returned;
    private long nanos;
    private long keys;
    private long documents;
    private long reads;

    DocumentStream measure(DocumentStream output, Env env) {
        return Streams.closing(output, () -> {
            long began = env.nanoTime();
            BsonDocument document = output.next();
            nanos += env.nanoTime() - began;
            returned += document == null ? 0 : 1;
            return document;
        });
    }

    /** Counts a read of another collection. Safe on any thread. */
    public synchronized void examined(long moreKeys, long moreDocuments, List<String> indexNames) {
        reads++;
        keys += moreKeys;
        documents += moreDocuments;
        indexes.addAll(indexNames);
    }

    public long returned() {
        return returned;
    }

    public synchronized BsonDocument describe() {
        Doc figures = Doc.doc();
        if (reads > 0) {
            figures.addCount("totalDocsExamined", documents)
                    .addCount("totalKeysExamined", keys)
                    .addCount("reads", reads)
                    .add("indexesUsed", Doc.strings(indexes));
        }
        return figures.addCount("nReturned", returned)
                .addCount("executionTimeMillisEstimate", TimeUnit.NANOSECONDS.toMillis(nanos))
                .build();
    }
}
