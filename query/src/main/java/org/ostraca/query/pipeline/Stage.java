package org.ostraca.query.pipeline;

import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.Streams;
import org.ostraca.query.spill.HeldDocuments;

/** A step of a pipeline. Closing its output closes its input. */
@FunctionalInterface
interface Stage {
    DocumentStream run(DocumentStream input);

    /** Whether the stage reaches beyond its input, through the environment. */
    default boolean needsRouter() {
        return false;
    }

    /** Changes each document. A null result drops it. */
    static Stage mapping(Function<BsonDocument, @Nullable BsonDocument> change) {
        return input -> Streams.closing(input, () -> {
            for (BsonDocument document = input.next(); document != null; document = input.next()) {
                BsonDocument changed = change.apply(document);
                if (changed != null) {
                    return changed;
                }
            }
            return null;
        });
    }

    /** Replaces each document by any number of them. */
    static Stage expanding(Function<BsonDocument, DocumentStream> expand) {
        return input -> Streams.closing(input, Streams.concat(() -> {
            BsonDocument document = input.next();
            return document == null ? null : expand.apply(document);
        }));
    }

    /** Does all its work when the first document is asked for. */
    static Stage blocking(Function<DocumentStream, List<BsonDocument>> work) {
        return input -> Streams.closing(input, Streams.deferred(() -> DocumentStream.of(work.apply(input))));
    }

    /** Does all its work at once, on input that it holds in the shared memory until its output ends. */
    static Stage inMemory(String name, QueryContext context, Function<DocumentStream, List<BsonDocument>> work) {
        return input -> new HeldDocuments(name, context, input, work);
    }

    static Stage onRouter(Stage stage) {
        return new Stage() {
            @Override
            public DocumentStream run(DocumentStream input) {
                return stage.run(input);
            }

            @Override
            public boolean needsRouter() {
                return true;
            }
        };
    }
}
