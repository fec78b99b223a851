package org.ostraca.router.command;

import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.router.option.Arguments;

/** Reads the {@code $readPreference} that drivers add to a command. */
final class ReadPreferences {
    /** As in the drivers. */
    private static final long LEAST_STALENESS_SECONDS = 90;

    private static final Map<String, ReadPreference.Mode> MODES = Map.of(
            "primary",
            ReadPreference.Mode.PRIMARY,
            "primaryPreferred",
            ReadPreference.Mode.PRIMARY_PREFERRED,
            "secondary",
            ReadPreference.Mode.SECONDARY,
            "secondaryPreferred",
            ReadPreference.Mode.SECONDARY_PREFERRED,
            "nearest",
            ReadPreference.Mode.NEAREST);

    private ReadPreferences() {}

    /** Only queries outside transactions leave the leader. */
    static ReadPreference of(Command command, Arguments arguments, String zone) {
        BsonDocument given = arguments.document("$readPreference");
        if (given == null || !command.has(Command.Trait.READ_CONCERN) || arguments.has("autocommit")) {
            return ReadPreference.PRIMARY;
        }
        ReadPreference.Mode mode = given.get("mode") instanceof BsonString name ? MODES.get(name.getValue()) : null;
        if (mode == null) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "The mode of a read preference is one of " + new TreeSet<>(MODES.keySet()));
        }
        List<BsonDocument> tagSets = tagSets(given.get("tags", new BsonArray()));
        long staleness = staleness(given.get("maxStalenessSeconds", new BsonInt32(0)));
        if (mode == ReadPreference.Mode.PRIMARY
                && (staleness != 0 || !tagSets.stream().allMatch(BsonDocument::isEmpty))) {
            throw ErrorCode.BAD_VALUE.error("The read preference 'primary' takes neither tags nor maxStalenessSeconds");
        }
        boolean causal = arguments.documentOrEmpty("readConcern").containsKey("afterClusterTime")
                || Concerns.readLevel(arguments).equals("linearizable");
        return new ReadPreference(mode, tagSets, staleness, causal, zone);
    }

    private static List<BsonDocument> tagSets(BsonValue tags) {
        if (!(tags instanceof BsonArray sets) || !sets.stream().allMatch(BsonValue::isDocument)) {
            throw ErrorCode.TYPE_MISMATCH.error(
                    "The tags of a read preference are an array of documents: [{zone: \"east\"}, {}]");
        }
        return sets.stream().map(BsonValue::asDocument).toList();
    }

    /** Drivers write -1 or 0 for no limit. */
    private static long staleness(BsonValue value) {
        if (!Numbers.isNumber(value)) {
            throw ErrorCode.TYPE_MISMATCH.error("maxStalenessSeconds must be a number");
        }
        long seconds = Arguments.toLong(value);
        if (seconds < -1 || (seconds > 0 && seconds < LEAST_STALENESS_SECONDS)) {
            throw ErrorCode.MAX_STALENESS_OUT_OF_RANGE.error(
                    "maxStalenessSeconds must be at least " + LEAST_STALENESS_SECONDS);
        }
        return Math.max(0, seconds);
    }
}
