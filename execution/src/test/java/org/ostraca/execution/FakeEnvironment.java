package org.ostraca.execution;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.execution.operator.Environment;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.execution.operator.StageProfile;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;

/** Every collection holds the same documents. Remembers how often one was read and closed. */
final class FakeEnvironment implements Environment {
    private final List<BsonDocument> documents;
    boolean indexed = true;
    int reads;
    int closes;

    FakeEnvironment(List<BsonDocument> documents) {
        this.documents = documents.stream().<BsonDocument>map(RawDocument::of).toList();
    }

    static List<BsonDocument> parse(String array) {
        return BsonArray.parse(array).stream().map(BsonValue::asDocument).toList();
    }

    DocumentStream run(String stages) {
        return run(parse(stages));
    }

    /** As they are written: no rule applies, and nothing is split. */
    DocumentStream run(List<BsonDocument> stages) {
        QueryContext context = QueryContext.simple();
        return read(
                new Foreign(null, "c"),
                new StageParser(new ParseCache(context)).parse(stages),
                context,
                new StageProfile());
    }

    @Override
    public boolean isIndexed(Foreign from, FieldPath path) {
        return indexed;
    }

    @Override
    public DocumentStream read(Foreign from, List<Stage> stages, QueryContext context, StageProfile profile) {
        Pipeline pipeline = new Pipeline(stages, new ParseCache(context), this);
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
}
