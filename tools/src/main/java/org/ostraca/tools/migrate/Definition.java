package org.ostraca.tools.migrate;

import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/**
 * A collection or a view of the source.
 *
 * @param uuid changes when another takes its name
 * @param indexes all but the one on {@code _id}
 * @param placement the fields of {@code shardCollection}, and those of a budget or a global index; empty if there are none
 */
record Definition(
        Namespace name,
        String type,
        @Nullable BsonValue uuid,
        BsonDocument options,
        List<BsonDocument> indexes,
        BsonDocument placement,
        List<BsonDocument> triggers) {
    static final String EXPIRY = "expireAfterSeconds";
    static final String TIME_SERIES = "timeseries";

    boolean isView() {
        return type.equals("view");
    }

    boolean isCapped() {
        return options.containsKey("capped");
    }

    boolean isTimeSeries() {
        return options.containsKey(TIME_SERIES);
    }

    String timeField() {
        return options.getDocument(TIME_SERIES).getString("timeField").getValue();
    }

    boolean isGlobalIndex() {
        return placement.containsKey("globalIndex");
    }

    boolean hasDocuments() {
        return !isView() && !isGlobalIndex();
    }

    /** Why Ostraca cannot hold it, or null. */
    @Nullable
    String obstacle() {

        if (options.containsKey("encryptedFields")) {
            return "it uses queryable encryption";
        }
        for (BsonDocument index : indexes) {
            if (index.getNumber("textIndexVersion", new BsonInt32(2)).intValue() < 2
                    || index.containsKey("bucketSize")) {
                return "its index " + index.getString("name").getValue() + " is of an obsolete kind";
            }
        }
        return null;
    }

    /** As the target has it until the end. A copy passes through states that never were, so nothing may be unique, expire or fire. */
    Definition provisional() {
        BsonDocument lasting = Doc.doc().addAll(options).build();
        lasting.remove(EXPIRY);
        return new Definition(
                name,
                type,
                uuid,
                lasting,
                indexes.stream()
                        .filter(index -> !isSet(index, "unique") && !isSet(index, "prepareUnique"))
                        .map(index -> index.containsKey(EXPIRY)
                                ? Doc.doc()
                                        .addAll(index)
                                        .add(EXPIRY, Integer.MAX_VALUE)
                                        .build()
                                : index)
                        .toList(),
                placement,
                List.of());
    }

    private static boolean isSet(BsonDocument index, String option) {
        BsonValue value = index.get(option, BsonBoolean.FALSE);
        return value instanceof BsonNumber number ? number.doubleValue() != 0 : value.equals(BsonBoolean.TRUE);
    }

    Definition withIndexes(List<BsonDocument> others) {
        return new Definition(name, type, uuid, options, others, placement, triggers);
    }

    BsonDocument toDocument() {
        return Doc.doc()
                .add("type", type)
                .add("uuid", uuid)
                .add("options", options)
                .addArray("indexes", indexes)
                .add("placement", placement)
                .addArray("triggers", triggers)
                .build();
    }

    static Definition of(Namespace name, BsonDocument stored) {
        return new Definition(
                name,
                stored.getString("type").getValue(),
                stored.get("uuid"),
                stored.getDocument("options"),
                stored.getArray("indexes").stream().map(BsonValue::asDocument).toList(),
                stored.getDocument("placement"),
                stored.getArray("triggers").stream().map(BsonValue::asDocument).toList());
    }
}
