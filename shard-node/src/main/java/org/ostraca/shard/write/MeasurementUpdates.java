package org.ostraca.shard.write;

import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.PathSet;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.MeasurementKeys;

/** As in MongoDB, an update of a time series only relabels whole series. Any delete is allowed. */
final class MeasurementUpdates {
    private MeasurementUpdates() {}

    /** Passes any statement on another kind of collection. Its update must have been parsed. */
    static void check(LocalCollection collection, Statement.Modify statement, Filter filter) {
        MeasurementKeys keys = collection.measurements();
        Statement.Modification modification = statement.modification();
        BsonValue update = modification.update();
        if (keys == null || update == null || statement.reach().round() == Statement.Reach.ONE_OF_MANY) {
            return;
        }
        TimeSeries series = keys.series();
        require(modification.multi() && !modification.upsert(), "is an updateMany without upsert");
        PathSet read = filter.root().effects().reads();
        require(!read.isAll() && read.fields().stream().allMatch(series::isMeta), "filters by the meta field alone");
        require(
                update instanceof BsonDocument operators && written(operators).allMatch(series::isMeta),
                "changes the meta field alone, by operators");
    }

    private static Stream<String> written(BsonDocument operators) {
        return Stream.concat(
                operators.values().stream().flatMap(fields -> fields.asDocument().keySet().stream()),
                operators.getDocument("$rename", RawDocument.EMPTY).values().stream()
                        .map(Values::text));
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "An update of a time series " + rule + ". To change a measurement, delete it and insert it again");
        }
    }
}
