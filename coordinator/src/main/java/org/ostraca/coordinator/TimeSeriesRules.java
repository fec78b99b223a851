package org.ostraca.coordinator;

import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.index.IndexSpec;
import org.ostraca.query.filter.Filter;

/** The indexes and shard keys that a time series can have. They are MongoDB's, so that a dump can be restored there. */
final class TimeSeriesRules {
    private static final Coded WILDCARD_ON_MEASUREMENT = () -> 7246201;
    private static final Coded TIME_NOT_LAST = () -> 5914000;
    private static final Coded KEY_ON_MEASUREMENT = () -> 5914001;
    private static final Coded TIME_HASHED = () -> 880031;

    private TimeSeriesRules() {}

    /** Passes any index of another kind of collection. */
    static void checkIndex(CollectionDefinition collection, IndexSpec index) {
        if (!(collection.kind() instanceof TimeSeries series)) {
            return;
        }
        require(!index.isId(), "has no index on _id alone: add the time field to it");
        require(!index.refusesDuplicates(), "has no unique indexes");
        require(index.textFields() == null, "has no text index");
        require(index.vectors() == null, "has no vector indexes");
        index.keyPattern().forEach((path, type) -> checkField(series, index, path, type));
        Filter partial = index.partialFilter();
        if (index.expireAfterSeconds() != null) {
            require(
                    index.keyPattern().containsKey(series.timeField())
                            && partial != null
                            && partial.root().effects().reads().fields().stream()
                                    .allMatch(series::isMeta),
                    "expires by its own option expireAfterSeconds, or by an index on the time field whose partialFilterExpression reads only the meta field");
        }
        if (partial != null && !index.collation().equals(collection.collation())) {
            throw ErrorCode.INDEX_OPTIONS_CONFLICT.error(
                    "A partial index of a time series has the collation of its collection");
        }
    }

    private static void checkField(TimeSeries series, IndexSpec index, String path, BsonValue type) {
        if (series.isMeta(path)) {
            return;
        }
        if (path.endsWith("$**")) {
            throw WILDCARD_ON_MEASUREMENT.error("A wildcard index of a time series lies in the meta field");
        }
        boolean isTime = path.equals(series.timeField());
        if (!type.isNumber() && (isTime || !type.equals(new BsonString("2dsphere")))) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error(
                    "'" + path + "' is outside the meta field, so it cannot be indexed as " + Values.show(type));
        }
        require(isTime || !index.sparse(), "has sparse indexes only on its meta field and its time field");
    }

    /** Passes any placement of another kind of collection. */
    static void checkPlacement(CollectionKind kind, Placement placement) {
        if (!(kind instanceof TimeSeries series && placement instanceof ShardKey key)) {
            return;
        }
        require(!key.globalId(), "does not keep _id unique");
        for (String path : key.paths()) {
            if (path.equals(series.timeField())) {
                if (key.paths().indexOf(path) != key.paths().size() - 1) {
                    throw TIME_NOT_LAST.error("The time field '" + path + "' can only end the shard key");
                }
                if (!key.ranged().contains(path)) {
                    throw TIME_HASHED.error("The time field '" + path + "' cannot be hashed");
                }
            } else if (!series.isMeta(path)) {
                throw KEY_ON_MEASUREMENT.error(
                        "A time series is sharded by its meta field, and perhaps its time field, but not by '" + path
                                + "'");
            }
        }
    }

    static void require(boolean condition, String rule) {
        if (!condition) {
            throw ErrorCode.INVALID_OPTIONS.error("A time-series collection " + rule);
        }
    }
}
