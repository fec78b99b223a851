package org.ostraca.query;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.ValueBudget;

/** Documents pulled one at a time, by one thread at a time. Closing a stream closes what it reads from. */
public interface DocumentStream extends AutoCloseable {
    /** The next document, or null at the end. */
    @Nullable
    BsonDocument next();

    @Override
    default void close() {}

    static DocumentStream of(Iterable<? extends BsonDocument> documents) {
        Iterator<? extends BsonDocument> iterator = documents.iterator();
        return () -> iterator.hasNext() ? iterator.next() : null;
    }

    /** Reads the rest within the budget, and closes the stream. */
    default List<BsonDocument> toList(ValueBudget budget, QueryContext context) {
        try (DocumentStream self = this) {
            List<BsonDocument> documents = new ArrayList<>();
            for (BsonDocument document = self.next(); document != null; document = self.next()) {
                context.checkInterrupt();
                documents.add(budget.hold(document));
            }
            return documents;
        }
    }

    /** Reads the rest and closes the stream. */
    default List<BsonDocument> toList() {
        try (DocumentStream self = this) {
            List<BsonDocument> documents = new ArrayList<>();
            for (BsonDocument document = self.next(); document != null; document = self.next()) {
                documents.add(document);
            }
            return documents;
        }
    }
}
