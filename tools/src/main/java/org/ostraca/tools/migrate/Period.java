package org.ostraca.tools.migrate;

import com.mongodb.client.MongoCursor;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.Digest;

/** A part of a time series at the finish. Its changes could not be followed, so it is copied again if it differs. */
record Period(Side source, Side target, Definition collection, Part part) {
    /** The same for the same measurements in any order, if each is there as often. */
    private record Sum(long count, long high, long low) {
        Sum plus(Digest digest) {
            return new Sum(count + 1, high + digest.high(), low + digest.low());
        }
    }

    Verifier.Verdict reconcile() {
        Namespace name = collection.name();
        Sum wanted = sumOf(source);
        if (!wanted.equals(sumOf(target))) {
            target.delete(name, part.filter());
            try (MongoCursor<RawBsonDocument> measurements =
                    source.read(name, part).cursor()) {
                target.insert(name, measurements, stored -> {});
            }
            if (!wanted.equals(sumOf(target))) {
                return new Verifier.Verdict(
                        wanted.count,
                        1,
                        List.of(name + " " + part.filter().toJson() + " has measurements that differ"));
            }
        }
        return new Verifier.Verdict(wanted.count, 0, List.of());
    }

    private Sum sumOf(Side side) {
        Sum sum = new Sum(0, 0, 0);
        try (MongoCursor<RawBsonDocument> measurements =
                side.read(collection.name(), part).cursor()) {
            while (measurements.hasNext()) {
                sum = sum.plus(Digest.of(canonical(measurements.next())));
            }
        }
        return sum;
    }

    /** MongoDB keeps no order among a measurement's fields, and Ostraca sorts those of the meta field. */
    private BsonDocument canonical(RawBsonDocument measurement) {
        BsonDocument sorted = byName(measurement);
        if (collection.options().getDocument(Definition.TIME_SERIES).get("metaField") instanceof BsonString meta) {
            sorted.computeIfPresent(meta.getValue(), (name, value) -> deeplyByName(value));
        }
        return sorted;
    }

    private static BsonDocument byName(BsonDocument document) {
        BsonDocument sorted = new BsonDocument();
        document.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(field -> sorted.put(field.getKey(), field.getValue()));
        return sorted;
    }

    private static BsonValue deeplyByName(BsonValue value) {
        if (value instanceof BsonDocument document) {
            BsonDocument sorted = byName(document);
            sorted.replaceAll((name, field) -> deeplyByName(field));
            return sorted;
        }
        return value instanceof BsonArray array
                ? new BsonArray(array.stream().map(Period::deeplyByName).toList())
                : value;
    }
}
