package org.ostraca.router.changestream;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.changelog.ResumeToken;

/** {@code $changeStreamSplitLargeEvent}: deals the fields of an event that is too large into documents that are not. */
final class EventFragments {
    /** Leaves room for the token and {@code splitEvent}. */
    private static final int MAX_FIELD_BYTES = BsonLimits.MAX_DOCUMENT_BYTES - 512;

    private EventFragments() {}

    static List<BsonDocument> of(ResumeToken token, RawDocument event) {
        if (event.byteLength() <= BsonLimits.MAX_DOCUMENT_BYTES) {
            return List.of(event);
        }
        Map<String, Integer> sizes = new LinkedHashMap<>();
        event.forEach((name, value) ->
                sizes.put(name, RawDocument.of(new BsonDocument(name, value)).byteLength()));
        sizes.remove("_id");
        List<BsonDocument> parts = new ArrayList<>();
        long bytes = 0;
        // The small fields come first, so the first fragment says what the event is.
        for (Map.Entry<String, Integer> field :
                sizes.entrySet().stream().sorted(Map.Entry.comparingByValue()).toList()) {
            if (parts.isEmpty() || bytes + field.getValue() > MAX_FIELD_BYTES) {
                parts.add(new BsonDocument());
                bytes = 0;
            }
            parts.get(parts.size() - 1).put(field.getKey(), event.get(field.getKey()));
            bytes += field.getValue();
        }
        return IntStream.rangeClosed(1, parts.size())
                .mapToObj(number -> Doc.doc()
                        .add("_id", token.ofFragment(number).toDocument())
                        .add("splitEvent", Doc.doc().add("fragment", number).add("of", parts.size()))
                        .addAll(parts.get(number - 1))
                        .build())
                .toList();
    }
}
