package org.ostraca.tools.migrate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;

/**
 * A range of a collection that one thread copies or compares. Each end is {@code {_id: …}}, or null for none.
 *
 * @param natural whether it is all of a capped collection, in the order of insertion
 */
record Part(@Nullable BsonDocument from, @Nullable BsonDocument to, boolean natural) {
    static final int DOCUMENTS = 100_000;

    private static final int SAMPLES_PER_PART = 20;

    static List<Part> of(Side source, Definition collection) {
        long wanted = collection.isCapped()
                ? 1
                : source.collection(collection.name()).estimatedDocumentCount() / DOCUMENTS + 1;
        List<Part> parts = new ArrayList<>();
        BsonDocument from = null;
        if (wanted > 1) {
            List<RawBsonDocument> sample = source.collection(collection.name())
                    .aggregate(Stream.of(
                                    "{$sample: {size: " + wanted * SAMPLES_PER_PART + "}}",
                                    "{$group: {_id: '$_id'}}",
                                    "{$sort: {_id: 1}}")
                            .map(BsonDocument::parse)
                            .toList())
                    .allowDiskUse(true)
                    .into(new ArrayList<>());
            for (int i = SAMPLES_PER_PART; i < sample.size(); i += SAMPLES_PER_PART) {
                parts.add(new Part(from, sample.get(i), false));
                from = sample.get(i);
            }
        }
        parts.add(new Part(from, null, collection.isCapped()));
        return parts;
    }

    /** What is left once this document has been copied. A capped collection is copied in one go. */
    Part after(BsonDocument document) {
        return natural ? this : new Part(idOf(document), to, false);
    }

    /** With bytes of its own, so that it does not hold on to the document. */
    static RawBsonDocument idOf(BsonDocument document) {
        return new RawBsonDocument(
                new BsonDocument("_id", document.get("_id", BsonNull.VALUE)), new BsonDocumentCodec());
    }
}
