package org.ostraca.index;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.value.PathSet;

/** A kind of index: the keys that it gives a document, and the scans of them that find a filter's documents. */
sealed interface IndexMethod permits OrderedMethod, WildcardMethod, TextMethod, GeoMethod, VectorMethod {
    /** Throws if the index cannot hold the document. */
    IndexKeys keys(BsonDocument document);

    /** The values that the keys are made of, by field. */
    List<@Nullable BsonValue[]> tuples(BsonDocument document);

    /** At least one match, of which the first serves a hint even if the filter is of no use to the index. */
    List<IndexMatch> match(MatchBuilder match);

    /** The paths that a document's keys depend on. */
    PathSet reads();

    /** What entries carry besides their keys. */
    default TypeBits typeBits() {
        return TypeBits.NONE;
    }

    /** What follows the length of the locator in the value of each entry. */
    default byte[] payload(RawDocument document) {
        return typeBits().of(document);
    }

    /** Null unless it can answer {@code $text}. */
    default @Nullable TextFields textFields() {
        return null;
    }

    static IndexMethod of(KeyFormat format, BsonDocument options) {
        VectorOptions vectors = VectorOptions.parse(options);
        WildcardPaths wildcard = WildcardPaths.parse(format.fields(), options.get("wildcardProjection"));
        KeyField.Kind kind = format.fields().stream()
                .map(KeyField::kind)
                .filter(each -> each != KeyField.Kind.ORDERED)
                .findFirst()
                .orElse(KeyField.Kind.ORDERED);
        return switch (kind) {
            case ORDERED, HASHED -> new OrderedMethod(format, BsonBoolean.TRUE.equals(options.get("sparse")));
            case WILDCARD -> new WildcardMethod(format, requireNonNull(wildcard));
            case TEXT -> new TextMethod(format, new TextFields(options));
            case VECTOR -> new VectorMethod(requireNonNull(vectors));
            case PLANE, SPHERE -> new GeoMethod(format);
        };
    }
}
