package org.ostraca.query.filter;

import java.util.Comparator;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.geo.Near;

/** The {@code $near} of a filter, which also orders the results. */
public record Nearness(FieldPath path, Near near) {
    /** The distance to the nearest matching place in the document. */
    public double distance(BsonDocument document) {
        return places(document).mapToDouble(near::distance).min().orElse(Double.POSITIVE_INFINITY);
    }

    /** The nearest matching place, as the document has it. */
    public @Nullable BsonValue place(BsonDocument document) {
        return places(document).min(Comparator.comparingDouble(near::distance)).orElse(null);
    }

    private Stream<BsonValue> places(BsonDocument document) {
        return Clause.Field.reach(path, document).stream()
                .flatMap(value -> value instanceof BsonArray array
                        ? Stream.concat(array.stream(), Stream.of(value))
                        : Stream.of(value))
                .filter(near::matches);
    }

    public static @Nullable Nearness of(Clause clause) {
        return clause instanceof Clause.Field field
                        && field.test() instanceof GeoTest test
                        && test.region() instanceof Near near
                ? new Nearness(field.path(), near)
                : null;
    }
}
