package org.ostraca.query.pipeline;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;

/** Every collection holds the same documents. Remembers how often one was read and closed. */
final class FakeEnvironment implements Environment {
    private final List<BsonDocument> documents;
    int reads;
    int closes;

    FakeEnvironment(List<BsonDocument> documents) {
        this.documents = documents.stream().<BsonDocument>map(RawDocument::of).toList();
    }

    static List<BsonDocument> parse(String array) {
        return BsonArray.parse(array).stream().map(BsonValue::asDocument).toList();
    }

    DocumentStream run(String stages) {
        return aggregate(null, "c", parse(stages), QueryContext.simple());
    }

    @Override
    public DocumentStream aggregate(
            @Nullable String database, String collection, List<BsonDocument> stages, QueryContext context) {
        Pipeline pipeline = Pipeline.parse(stages, context, this);
        DocumentStream all = DocumentStream.of(documents);
        reads++;
        return pipeline.run(new DocumentStream() {
            @Override
            public @Nullable BsonDocument next() {
                return all.next();
            }

            @Override
            public void close() {
                closes++;
            }
        });
    }

    @Override
    public DocumentStream source(String stageName, BsonValue spec) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void out(@Nullable String database, String collection, DocumentStream output) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void merge(MergeSpec spec, DocumentStream output, QueryContext context) {
        throw new UnsupportedOperationException();
    }
}
