package org.ostraca.cluster.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.index.IndexSpec;

/**
 * Measurements, in the order of their series and their time. A series is all that have one value in the meta field.
 * Their {@code _id} is a field like any other.
 */
public record TimeSeries(String timeField, @Nullable String metaField, Bucketing bucketing) implements CollectionKind {
    /** The option of {@code create}, and the collection's type. */
    public static final String OPTION = "timeseries";

    static TimeSeries of(BsonDocument option) {
        return new TimeSeries(
                option.getString("timeField").getValue(),
                option.get("metaField") instanceof BsonString meta ? meta.getValue() : null,
                Bucketing.of(option));
    }

    /** As {@code listCollections} shows it. */
    public BsonDocument toOption() {
        return Doc.doc()
                .add("timeField", timeField)
                .add("metaField", metaField == null ? null : new BsonString(metaField))
                .addAll(bucketing.toOptions())
                .build();
    }

    @Override
    public String type() {
        return OPTION;
    }

    @Override
    public boolean isStored() {
        return true;
    }

    @Override
    public boolean keepsInsertionOrder() {
        return false;
    }

    @Override
    public boolean hasIdIndex() {
        return false;
    }

    @Override
    public Set<String> sources() {
        return Set.of();
    }

    /** The fields in whose order measurements are stored. */
    public List<String> orderFields() {
        return metaField == null ? List.of(timeField) : List.of(metaField, timeField);
    }

    /** That order as an index, or null if no path can name its fields. */
    public @Nullable IndexSpec order() {
        if (orderFields().stream().anyMatch(name -> name.isEmpty() || name.startsWith("$"))) {
            return null;
        }
        Doc key = Doc.doc();
        orderFields().forEach(name -> key.add(name, 1));
        return IndexSpec.parse(
                Doc.doc()
                        .add("key", key)
                        .add("name", String.join("_1_", orderFields()) + "_1")
                        .build(),
                Collation.SIMPLE);
    }

    /** Whether the stored order does the work of the index, which then needs no entries. It does for the meta field or the shard key, with or without the time after it. */
    public boolean standsInFor(IndexSpec index, Placement placement) {
        List<String> fields = List.copyOf(index.keyPattern().keySet());
        List<String> ofSeries =
                fields.indexOf(timeField) == fields.size() - 1 ? fields.subList(0, fields.size() - 1) : fields;
        boolean findsSeries =
                ofSeries.equals(orderFields().subList(0, orderFields().size() - 1))
                        || (placement instanceof ShardKey sharded && ofSeries.equals(sharded.paths()));
        return findsSeries
                && index.keyPattern().values().stream()
                        .allMatch(type -> type.isNumber() || type.equals(new BsonString("hashed")))
                && index.partialFilter() == null
                && !index.sparse()
                && !(placement instanceof ShardKey key && key.paths().contains(timeField));
    }

    /** Whether the path is the meta field, or lies in it. */
    public boolean isMeta(String path) {
        return FieldPath.of(path).part(0).equals(metaField);
    }

    public @Nullable BsonValue metaOf(BsonDocument measurement) {
        return metaField == null ? null : measurement.get(metaField);
    }

    /** Throws if it has none. */
    public BsonDateTime timeOf(BsonDocument measurement) {
        if (!(measurement.get(timeField) instanceof BsonDateTime time)) {
            throw ErrorCode.BAD_VALUE.error("A measurement needs a date in its time field '" + timeField + "'");
        }
        return time;
    }

    /** As in MongoDB, the fields in the meta field are sorted by name, so that their order makes no other series. */
    public RawDocument normalized(RawDocument measurement) {
        BsonValue meta = metaOf(measurement);
        return meta == null || isSorted(meta)
                ? measurement
                : BsonOutput.splice(
                        measurement, name -> false, new BsonDocument(requireNonNull(metaField), sorted(meta)));
    }

    private static boolean isSorted(BsonValue value) {
        if (!(value instanceof BsonDocument document)) {
            return !(value instanceof BsonArray array) || array.stream().allMatch(TimeSeries::isSorted);
        }
        String last = null;
        for (Map.Entry<String, BsonValue> field : document.entrySet()) {
            if ((last != null && compareNames(last, field.getKey()) > 0) || !isSorted(field.getValue())) {
                return false;
            }
            last = field.getKey();
        }
        return true;
    }

    private static BsonValue sorted(BsonValue value) {
        if (value instanceof BsonDocument document) {
            BsonDocument sorted = new BsonDocument();
            document.entrySet().stream()
                    .sorted(Map.Entry.comparingByKey(TimeSeries::compareNames))
                    .forEach(field -> sorted.put(field.getKey(), sorted(field.getValue())));
            return sorted;
        }
        return value instanceof BsonArray array
                ? new BsonArray(array.stream().map(TimeSeries::sorted).toList())
                : value;
    }

    private static int compareNames(String one, String other) {
        return Arrays.compareUnsigned(one.getBytes(UTF_8), other.getBytes(UTF_8));
    }
}
