package org.ostraca.router.series;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.TimeSeries;

/** What {@code listCollections} and {@code listIndexes} say of a time series' buckets. */
public final class BucketListing {
    private BucketListing() {}

    public static BsonDocument options(CollectionDefinition collection, TimeSeries series) {
        BsonDocument options = collection.options();
        return Doc.doc()
                .add("storageEngine", options.get("storageEngine"))
                .add("indexOptionDefaults", options.get("indexOptionDefaults"))
                .add("validator", Doc.doc().add("$jsonSchema", schema(series.timeField())))
                .add("collation", options.get("collation"))
                .add("clusteredIndex", true)
                .addAll(options)
                .build();
    }

    private static Doc schema(String timeField) {
        Doc bound = object(List.of(timeField), Doc.doc().add(timeField, ofType("date")));
        Doc control = object(
                List.of("version", "min", "max"),
                Doc.doc()
                        .add("version", ofType("number"))
                        .add("min", bound)
                        .add("max", bound)
                        .add("closed", ofType("bool"))
                        .add("count", ofType("number").add("minimum", 1)));
        return object(
                        List.of("_id", "control", "data"),
                        Doc.doc()
                                .add("_id", ofType("objectId"))
                                .add("control", control.add("additionalProperties", false))
                                .add("data", ofType("object"))
                                .add("meta", Doc.doc()))
                .add("additionalProperties", false);
    }

    private static Doc object(List<String> required, Doc properties) {
        return ofType("object").add("required", Doc.strings(required)).add("properties", properties);
    }

    private static Doc ofType(String type) {
        return Doc.doc().add("bsonType", type);
    }

    /** An index of the measurements, in the terms of buckets. */
    public static BsonDocument index(TimeSeries series, BsonDocument spec) {
        Doc key = Doc.doc();
        spec.getDocument("key").forEach((path, type) -> {
            if (series.isMeta(path)) {
                key.add(
                        "meta"
                                + path.substring(
                                        requireNonNull(series.metaField()).length()),
                        type);
            } else if (type instanceof BsonNumber direction) {
                List<String> ends = direction.doubleValue() > 0 ? List.of("min", "max") : List.of("max", "min");
                ends.forEach(end -> key.add("control." + end + "." + path, type));
            } else {
                key.add("data." + path, "2dsphere_bucket");
            }
        });
        boolean plain = !spec.containsKey("partialFilterExpression")
                && spec.getDocument("key").keySet().stream()
                        .allMatch(path -> series.isMeta(path) || path.equals(series.timeField()));
        return Doc.doc()
                .addAll(spec)
                .add("key", key)
                .add("originalSpec", plain ? null : spec)
                .build();
    }
}
