package org.ostraca.query.value;

import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;

/**
 * What {@code $meta} can tell about a document. While a query needs it, it travels in one reserved field of the
 * document, and so survives sorts, spills and the way from a shard to the router.
 */
public enum Metadata {
    TEXT_SCORE("textScore"),
    GEO_NEAR_DISTANCE("geoNearDistance"),
    GEO_NEAR_POINT("geoNearPoint"),
    INDEX_KEY("indexKey"),
    RECORD_ID("recordId"),
    SORT_KEY("sortKey"),
    RAND_VAL("randVal"),
    SEARCH_SCORE("searchScore"),
    SEARCH_HIGHLIGHTS("searchHighlights"),
    SEARCH_SCORE_DETAILS("searchScoreDetails"),
    SEARCH_SEQUENCE_TOKEN("searchSequenceToken"),
    VECTOR_SEARCH_SCORE("vectorSearchScore"),
    SCORE("score"),
    SCORE_DETAILS("scoreDetails");

    /** Starts with a character that Unicode keeps out of text, for uses like this. */
    private static final String FIELD = "\uFDD0metadata";

    private static final Coded UNAVAILABLE = () -> 40218;

    private final String keyword;

    Metadata(String keyword) {
        this.keyword = keyword;
    }

    public static @Nullable Metadata named(@Nullable BsonValue keyword) {
        return keyword instanceof BsonString text
                ? Stream.of(values())
                        .filter(kind -> kind.keyword.equals(text.getValue()))
                        .findAny()
                        .orElse(null)
                : null;
    }

    /** The kinds that a projection, a sort or a stage asks for. Pipelines on other collections ask for their own. */
    public static Set<Metadata> mentionedIn(@Nullable BsonValue spec) {
        Set<Metadata> kinds = EnumSet.noneOf(Metadata.class);
        collect(spec, kinds);
        return kinds;
    }

    private static void collect(@Nullable BsonValue spec, Set<Metadata> kinds) {
        if (spec instanceof BsonArray array) {
            array.forEach(element -> collect(element, kinds));
        } else if (spec instanceof BsonDocument document) {
            document.forEach((name, value) -> {
                switch (name) {
                    case "$meta" -> Optional.ofNullable(named(value)).ifPresent(kinds::add);
                    case "$lookup" -> collect(value instanceof BsonDocument join ? join.get("let") : null, kinds);
                    case "$literal", "$const", "$unionWith", "$rankFusion" -> {}
                    default -> collect(value, kinds);
                }
            });
        }
    }

    /** Refuses the kinds that only a search, a {@code $near} or a sort can give, if the query lacks it. */
    public static void checkAvailable(Set<Metadata> wanted, boolean searches, boolean near, boolean sorts) {
        if (!searches && wanted.contains(TEXT_SCORE)) {
            throw UNAVAILABLE.error("Only a query with $text has a textScore");
        }
        if (!near && (wanted.contains(GEO_NEAR_DISTANCE) || wanted.contains(GEO_NEAR_POINT))) {
            throw UNAVAILABLE.error("Only a query with $near or $geoNear has a distance and a point");
        }
        if (!sorts && wanted.contains(SORT_KEY)) {
            throw ErrorCode.BAD_VALUE.error("Only a query with a sort has a sortKey");
        }
    }

    /** Where a document carries this kind. */
    public FieldPath path() {
        return FieldPath.of(FIELD + "." + keyword);
    }

    /** Whether a top-level field is the one that carries metadata. */
    public static boolean isCarrier(String field) {
        return field.equals(FIELD);
    }

    /** The document as a client may see it. */
    public static BsonDocument without(BsonDocument document) {
        if (!document.containsKey(FIELD)) {
            return document;
        }
        BsonDocument copy = Values.shallowCopy(document);
        copy.remove(FIELD);
        return copy;
    }

    /** The result of reshaping a document, with the metadata that the original had. */
    public static BsonDocument carry(BsonDocument original, BsonDocument reshaped) {
        BsonValue carried = original.get(FIELD);
        return carried == null ? reshaped : Values.shallowCopy(reshaped).append(FIELD, carried);
    }
}
