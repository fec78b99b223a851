package org.ostraca.router.command;

import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;

/** The fields that drivers may add to any command. */
public final class GenericOptions {
    public static final Fields SESSION = Fields.of(
            Field.of("id", "a UUID", BsonType.BINARY)
                    .where(GenericOptions::checkUuid)
                    .required(),
            Field.any("uid"));

    static final Fields FIELDS = Fields.of(
            Field.any("$db"),
            Field.document("$clusterTime"),
            Field.document("$readPreference"),
            Field.document("lsid").holding(SESSION),
            Field.of("txnNumber", "a long", BsonType.INT64, BsonType.INT32).where(GenericOptions::checkNumber),
            Field.bool("autocommit"),
            Field.count("stmtId"),
            Field.bool("startTransaction"),
            Concerns.READ,
            Concerns.WRITE,
            Field.count("maxTimeMS").where(GenericOptions::checkTimeLimit),
            Field.any("comment"),
            Field.string("apiVersion").oneOf(ErrorCode.API_VERSION_ERROR, "1"),
            Field.bool("apiStrict"),
            Field.bool("apiDeprecationErrors"));

    private GenericOptions() {}

    public static boolean isGeneric(String name) {
        return FIELDS.has(name);
    }

    private static void checkNumber(String path, BsonValue number) {
        if (Arguments.toLong(number) < 0) {
            throw ErrorCode.BAD_VALUE.error("'" + path + "' cannot be negative");
        }
    }

    private static void checkUuid(String path, BsonValue id) {
        if (id.asBinary().getType() != 4 || id.asBinary().getData().length != 16) {
            throw ErrorCode.TYPE_MISMATCH.error("'" + path + "' must be a UUID");
        }
    }

    private static void checkTimeLimit(String path, BsonValue value) {
        double millis = ((BsonNumber) value).doubleValue();
        if (millis != Math.rint(millis)) {
            throw ErrorCode.FAILED_TO_PARSE.error("'" + path + "' must be a whole number");
        }
        if (millis > Integer.MAX_VALUE) {
            throw ErrorCode.BAD_VALUE.error("'" + path + "' must be at most " + Integer.MAX_VALUE);
        }
    }
}
