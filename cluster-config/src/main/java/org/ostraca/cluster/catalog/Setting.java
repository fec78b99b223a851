package org.ostraca.cluster.catalog;

import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;

/** A cluster parameter that operators can change. Each is a whole number, or a list of names. */
public enum Setting {
    /** 1 lets buckets move, 0 holds them where they are. */
    BALANCER("balancerEnabled", 1, 0, 1),
    MAX_SHARD_THROUGHPUT("maxShardThroughput", 10_000, 1, Integer.MAX_VALUE),
    /** A command that takes this long is logged. */
    SLOW_MILLIS("slowQueryMillis", 100, 0, Integer.MAX_VALUE),
    /** 1 logs a slow command's values, 0 only its shape. */
    SLOW_VALUES("slowQueryValues", 0, 0, 1),
    /** 1 logs a slow command as one line of JSON, 0 as text. */
    SLOW_JSON("slowQueryJson", 0, 0, 1),

    LOGICAL_SHARD_WARNING_BYTES("logicalShardWarningBytes", 16L << 30, 1, Long.MAX_VALUE),
    MAX_SHARD_BYTES("maxShardBytes", 50L << 30, 1L << 20, Long.MAX_VALUE / 4),
    /** How long a node may be gone before its replicas are rebuilt on others. */
    NODE_GRACE_SECONDS("nodeGraceSeconds", 300, 1, Integer.MAX_VALUE),
    /** A shard takes no more data while one of its nodes has less disk space left. */
    MIN_FREE_DISK_BYTES("minFreeDiskBytes", 512L << 20, 0, Long.MAX_VALUE / 4),
    /** Of every shard and of the catalog. See {@link Topology#wantedReplicas} for a cluster that has not set it. */
    REPLICAS("replicas", 3, 1, ReplicaGroup.MAX_REPLICAS),
    /** The time limit of a read that gives none. Zero is no limit. */
    DEFAULT_MAX_TIME("defaultMaxTimeMS", 0, 0, Integer.MAX_VALUE),
    /** Where leaders go, the best zone first. */
    LEADER_ZONES("leaderZones");

    private static final int MAX_NAMES = 64;
    private static final int MAX_NAME_CHARACTERS = 256;

    private final String parameter;
    private final long standard;
    private final long least;
    private final long most;
    private final boolean names;

    Setting(String parameter, long standard, long least, long most) {
        this.parameter = parameter;
        this.standard = standard;
        this.least = least;
        this.most = most;
        names = false;
    }

    Setting(String parameter) {
        this.parameter = parameter;
        standard = 0;
        least = 0;
        most = 0;
        names = true;
    }

    public static Setting named(String parameter) {
        return Stream.of(values())
                .filter(setting -> setting.parameter.equals(parameter))
                .findFirst()
                .orElseThrow(
                        () -> ErrorCode.NO_SUCH_KEY.error("There is no cluster parameter '" + parameter + "', only "
                                + Stream.of(values()).map(Setting::parameter).toList()));
    }

    public String parameter() {
        return parameter;
    }

    /** The field that holds its value in {@code getClusterParameter}. */
    public String field() {
        return this == DEFAULT_MAX_TIME ? "readOperations" : "value";
    }

    public long standard() {
        return standard;
    }

    BsonValue standardValue() {
        return names ? new BsonArray() : new BsonInt64(standard);
    }

    /** Returns the value as it is stored, if the parameter can have it. */
    public BsonValue check(BsonValue value) {
        return names ? checkNames(value) : new BsonInt64(checkNumber(value));
    }

    private BsonValue checkNames(BsonValue value) {
        if (value instanceof BsonArray list
                && list.size() <= MAX_NAMES
                && list.stream().allMatch(Setting::isName)
                && list.stream().distinct().count() == list.size()) {
            return list;
        }
        throw ErrorCode.BAD_VALUE.error(
                parameter + " must be an array of up to " + MAX_NAMES + " different names, such as ['east', 'west']");
    }

    private static boolean isName(BsonValue value) {
        return value instanceof BsonString name
                && !name.getValue().isBlank()
                && name.getValue().length() <= MAX_NAME_CHARACTERS;
    }

    private long checkNumber(BsonValue value) {
        if (!Numbers.isNumber(value)
                || !Numbers.isLong(value)
                || Numbers.truncate(value) < least
                || Numbers.truncate(value) > most) {
            throw ErrorCode.BAD_VALUE.error(parameter + " must be a whole number from " + least + " to " + most);
        }
        return Numbers.truncate(value);
    }
}
