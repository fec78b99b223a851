package org.ostraca.tools.migrate;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;

/**
 * A range of a collection that one thread copies or compares. Each end is {@code {_id: …}}, or in a time series its time field with a date, or null for none.
 *
 * @param natural whether it is copied in one go: all of a capped collection, in the order of insertion, or a period of a time series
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
        String field = collection.isTimeSeries() ? collection.timeField() : "_id";
        if (wanted > 1) {
            List<RawBsonDocument> sample = source.collection(collection.name())
                    .aggregate(Stream.of(
                                    "{$sample: {size: " + wanted * SAMPLES_PER_PART + "}}",
                                    Doc.doc()
                                            .add("$group", Doc.doc().add("_id", "$" + field))
                                            .build()
                                            .toJson(),
                                    "{$sort: {_id: 1}}")
                            .map(BsonDocument::parse)
                            .toList())
                    .allowDiskUse(true)
                    .into(new ArrayList<>());
            for (int i = SAMPLES_PER_PART; i < sample.size(); i += SAMPLES_PER_PART) {
                BsonDocument to =
                        new BsonDocument(field, requireNonNull(sample.get(i).get("_id")));
                parts.add(new Part(from, to, collection.isTimeSeries()));
                from = to;
            }
        }
        parts.add(new Part(from, null, collection.isCapped() || collection.isTimeSeries()));
        return parts;
    }

    /** Of one that is copied in one go. */
    BsonDocument filter() {
        BsonDocument end = from != null ? from : to;
        if (end == null) {
            return new BsonDocument();
        }
        String field = end.getFirstKey();
        return Doc.doc()
                .add(
                        field,
                        Doc.doc()
                                .add("$gte", from == null ? null : from.get(field))
                                .add("$lt", to == null ? null : to.get(field)))
                .build();
    }

    /** What is left once this document has been copied. */
    Part after(BsonDocument document) {
        return natural ? this : new Part(idOf(document), to, false);
    }

    /** With bytes of its own, so that it does not hold on to the document. */
    static RawBsonDocument idOf(BsonDocument document) {
        return new RawBsonDocument(
                new BsonDocument("_id", document.get("_id", BsonNull.VALUE)), new BsonDocumentCodec());
    }
}
