package org.ostraca.cluster.catalog;

import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;

/**
 * The limits that were put on a collection. Zero is no limit.
 *
 * @param throughput request units a second, divided evenly among the collection's shards
 * @param waits whether a request over the budget is delayed, and not refused
 */
public record Quota(long throughput, boolean waits, long maxLogicalShardBytes) {
    public static final Quota NONE = new Quota(0, false, 0);

    public static final String THROUGHPUT = "offerThroughput";
    public static final String THROTTLE = "throttle";
    public static final String LOGICAL_SHARD_BYTES = "maxLogicalShardBytes";

    /** With the options that are given, under the names above. */
    public Quota with(BsonDocument options) {
        return new Quota(
                options.get(THROUGHPUT) instanceof BsonNumber given ? given.longValue() : throughput,
                options.get(THROTTLE) instanceof BsonString given
                        ? given.getValue().equals("wait")
                        : waits,
                options.get(LOGICAL_SHARD_BYTES) instanceof BsonNumber given
                        ? given.longValue()
                        : maxLogicalShardBytes);
    }

    public long shardsNeeded(Topology topology) {
        return -Math.floorDiv(-throughput, topology.setting(Setting.MAX_SHARD_THROUGHPUT));
    }

    public boolean needsMoreShards(Topology topology) {
        return shardsNeeded(topology) > topology.stayingShards().size();
    }

    /** The value of the option {@link #THROTTLE}. */
    public String throttle() {
        return waits ? "wait" : "fail";
    }

    /** Throws unless the budget can be served by this many shards. */
    public void checkFits(Topology topology, Placement placement) {
        boolean sharded = placement instanceof ShardKey;
        if (shardsNeeded(topology) > (sharded ? Topology.MAX_SHARDS : 1)) {
            throw ErrorCode.BAD_VALUE.error("One shard serves at most " + topology.setting(Setting.MAX_SHARD_THROUGHPUT)
                    + " RU/s of a budget, so " + throughput
                    + (sharded
                            ? " would need more than " + Topology.MAX_SHARDS + " shards"
                            : " needs a sharded collection"));
        }
    }
}
