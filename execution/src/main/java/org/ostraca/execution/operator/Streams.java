package org.ostraca.execution.operator;

import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.Workspace;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;

/** The simplest things to do to a stream. All are lazy. */
public final class Streams {
    private Streams() {}

    public static DocumentStream map(DocumentStream input, UnaryOperator<BsonDocument> change) {
        return closing(input, () -> {
            BsonDocument document = input.next();
            return document == null ? null : change.apply(document);
        });
    }

    /** Has the context make room for each document before these paths of it are read. */
    public static DocumentStream examined(DocumentStream input, Supplier<PathSet> read, QueryContext context) {
        return map(input, document -> {
            context.examine(document, read);
            return document;
        });
    }

    /** Replaces each document by any number of them. */
    static DocumentStream flatMap(DocumentStream input, Function<BsonDocument, DocumentStream> expand) {
        return closing(input, concat(() -> {
            BsonDocument document = input.next();
            return document == null ? null : expand.apply(document);
        }));
    }

    /** Drops each top-level field that has none of the paths. Metadata stays. */
    static DocumentStream keepFields(DocumentStream input, PathSet paths) {
        Set<String> names = Set.copyOf(paths.fields());
        return paths.isAll()
                ? input
                : map(input, document -> {
                    BsonDocument kept = new BsonDocument();
                    document.forEach((name, value) -> {
                        if (names.contains(name)) {
                            kept.put(name, value);
                        }
                    });
                    return Metadata.carry(document, kept);
                });
    }

    public static DocumentStream keep(DocumentStream input, Predicate<BsonDocument> wanted) {
        return closing(input, () -> {
            BsonDocument document = input.next();
            while (document != null && !wanted.test(document)) {
                document = input.next();
            }
            return document;
        });
    }

    /** A limit of zero means none. */
    public static DocumentStream window(DocumentStream input, long skip, long limit) {
        if (skip == 0 && limit == 0) {
            return input;
        }
        return closing(input, new DocumentStream() {
            private long skipped;
            private long passed;

            @Override
            public @Nullable BsonDocument next() {
                for (; skipped < skip; skipped++) {
                    if (input.next() == null) {
                        return null;
                    }
                }
                return limit != 0 && passed++ >= limit ? null : input.next();
            }
        });
    }

    /** Reads to the end, and returns how many documents there were. */
    public static long drain(DocumentStream input) {
        long count = 0;
        while (input.next() != null) {
            count++;
        }
        return count;
    }

    /** Takes its documents from one stream, and closes another. */
    public static DocumentStream closing(DocumentStream input, DocumentStream output) {
        return thenClosing(output, input::close);
    }

    /** Closes the stream, and then the memory that it works in. */
    static DocumentStream closing(Workspace memory, DocumentStream output) {
        return thenClosing(output, memory::close);
    }

    private static DocumentStream thenClosing(DocumentStream output, Runnable last) {
        return new DocumentStream() {
            @Override
            public @Nullable BsonDocument next() {
                return output.next();
            }

            @Override
            public void close() {
                try {
                    output.close();
                } finally {
                    last.run();
                }
            }
        };
    }

    /** Concatenates streams, asking for each when the one before has ended. Null ends the whole. */
    public static DocumentStream concat(Supplier<@Nullable DocumentStream> parts) {
        return new DocumentStream() {
            private @Nullable DocumentStream part = () -> null;

            @Override
            public @Nullable BsonDocument next() {
                while (part != null) {
                    BsonDocument document = part.next();
                    if (document != null) {
                        return document;
                    }
                    close();
                    part = parts.get();
                }
                return null;
            }

            @Override
            public void close() {
                DocumentStream open = part;
                part = null;
                if (open != null) {
                    open.close();
                }
            }
        };
    }

    /** Opens a stream when its first document is asked for. */
    public static DocumentStream deferred(Supplier<DocumentStream> open) {
        Iterator<Supplier<DocumentStream>> once = List.of(open).iterator();
        return concat(() -> once.hasNext() ? once.next().get() : null);
    }

    public static DocumentStream of(Stream<BsonDocument> documents) {
        Iterator<BsonDocument> iterator = documents.iterator();
        return () -> iterator.hasNext() ? iterator.next() : null;
    }

    /** A view to hand to code that may close it, while the stream's owner stays in charge of closing. */
    public static DocumentStream unclosed(DocumentStream input) {
        return () -> input.next();
    }
}
