package org.ostraca.router.command;

import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;

/** Checks read and write concerns. Every read is of committed data, and every write waits for a synced majority. */
final class Concerns {
    private static final int MAX_NODES = 50;

    private static final Field PROVENANCE = Field.string("provenance")
            .oneOf(
                    ErrorCode.BAD_VALUE,
                    "clientSupplied",
                    "implicitDefault",
                    "customDefault",
                    "getLastErrorDefaults",
                    "internalWriteDefault");

    static final Field READ = Field.document("readConcern")
            .holding(Fields.of(
                    Field.string("level")
                            .oneOf(ErrorCode.BAD_VALUE, "local", "available", "majority", "linearizable", "snapshot"),
                    Field.of("afterClusterTime", "a timestamp", BsonType.TIMESTAMP),
                    Field.of("atClusterTime", "a timestamp", BsonType.TIMESTAMP),
                    PROVENANCE));

    static final Field WRITE = Field.document("writeConcern")
            .holding(Fields.of(
                    Field.any("w").where(Concerns::checkNodes),
                    Field.flag("j"),
                    Field.flag("fsync"),
                    Field.any("wtimeout").where(Concerns::checkTimeout),
                    PROVENANCE));

    private Concerns() {}

    static String readLevel(Arguments arguments) {
        return arguments.documentOrEmpty("readConcern").get("level") instanceof BsonString level
                ? level.getValue()
                : "local";
    }

    /** Checks that the command takes the concerns that it was given. */
    static void check(Command command, Arguments arguments) {
        String level = readLevel(arguments);
        if (arguments.has("autocommit")) {
            checkInTransaction(command, arguments, level);
            return;
        }
        if (!level.equals("local")
                && !command.has(level.equals("snapshot") ? Command.Trait.SNAPSHOT : Command.Trait.READ_CONCERN)) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    command.name() + " does not take the read concern level \"" + level + "\"");
        }
        if (arguments.has("writeConcern") && !command.has(Command.Trait.WRITE_CONCERN)) {
            throw ErrorCode.INVALID_OPTIONS.error(command.name() + " writes nothing, so it takes no writeConcern");
        }
    }

    /** Whichever level a transaction names, it reads one snapshot. */
    private static void checkInTransaction(Command command, Arguments arguments, String level) {
        if (arguments.has("readConcern")
                && (!arguments.has("startTransaction") || level.equals("available") || level.equals("linearizable"))) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "Only a transaction's first command takes a readConcern, of level local, majority or snapshot");
        }
        if (arguments.has("writeConcern") && !command.has(Command.Trait.ENDS_TRANSACTION)) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "In a transaction, only the commit or the abort takes a writeConcern");
        }
    }

    private static void checkNodes(String path, BsonValue nodes) {
        boolean valid;
        if (nodes instanceof BsonNumber) {
            valid = !Numbers.isNaN(nodes) && Arguments.toLong(nodes) >= 0 && Arguments.toLong(nodes) <= MAX_NODES;
        } else {
            valid = nodes.isString()
                    || (nodes instanceof BsonDocument tags
                            && !tags.isEmpty()
                            && tags.values().stream().allMatch(Numbers::isNumber));
        }
        if (!valid) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "'" + path + "' must be \"majority\" or a number from 0 to " + MAX_NODES);
        }
    }

    private static void checkTimeout(String path, BsonValue millis) {
        if (millis instanceof BsonNumber && Arguments.toLong(millis) > Integer.MAX_VALUE) {
            throw ErrorCode.FAILED_TO_PARSE.error("'" + path + "' must be at most " + Integer.MAX_VALUE);
        }
    }
}
