package org.ostraca.coordinator;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.client.MergedLog;
import org.ostraca.cluster.protocol.ChangeRequest;

/**
 * Lists the transactions that other shards committed in the time that a recovered shard has lost. No shard remembers which
 * others took part, so any of them may lack a part.
 */
record PartialTransactions(CatalogLeader catalogLeader, Recovery.Group shard, long keptUpTo) {

    /** The events of one commit, which follow each other in the merged log. */
    private record Commit(Set<String> shards, Set<String> collections) {}

    Recovery list(Recovery before) {
        Recovery recovery = before.finding(
                shard.name() + " has all its writes up to " + date(keptUpTo) + ", and may have lost later ones");
        try {
            return read(recovery);
        } catch (OstracaException e) {
            if (!e.is(ErrorCode.CHANGE_STREAM_HISTORY_LOST)) {
                throw e;
            }
            return recovery.finding("The change logs do not reach back to " + date(keptUpTo)
                    + ", so any transaction since may lack its part on " + shard.name());
        }
    }

    private Recovery read(Recovery before) {
        ClusterClient cluster =
                new ClusterClient(catalogLeader.env, catalogLeader.process.link(), catalogLeader.process.membership());
        MergedLog log = new MergedLog(
                cluster,
                catalogLeader.process.clock(),
                new MergedLog.Wanted(new ChangeRequest.Watched(null, null), false, false),
                ResumeToken.before(keptUpTo),
                catalogLeader.catalog.topology());
        Recovery recovery = before;
        Map<BsonDocument, Commit> atOneTime = new LinkedHashMap<>();
        long time = keptUpTo;
        while (Timestamps.isBefore(log.position().time(), shard.noticed())) {
            catalogLeader.checkNotEnded();
            MergedLog.Entry entry = log.poll();
            if (entry == null) {
                catalogLeader.env.await(log.fill());
            } else if (entry.fields().get("lsid") instanceof BsonDocument session
                    && Timestamps.isBefore(entry.token().time(), shard.noticed())) {
                if (entry.token().time() != time) {
                    recovery = report(atOneTime, time, recovery);
                    time = entry.token().time();
                }
                BsonDocument name = entry.fields().getDocument("ns");
                Commit commit = atOneTime.computeIfAbsent(
                        Doc.doc()
                                .add("lsid", session)
                                .add("txnNumber", entry.fields().get("txnNumber"))
                                .build(),
                        first -> new Commit(new TreeSet<>(), new TreeSet<>()));
                commit.shards.add(entry.token().shard());
                commit.collections.add(name.getString("db").getValue() + "."
                        + name.getString("coll").getValue());
            }
        }
        return report(atOneTime, time, recovery);
    }

    /** Empties the map. */
    private Recovery report(Map<BsonDocument, Commit> commits, long time, Recovery before) {
        Recovery recovery = before;
        for (Map.Entry<BsonDocument, Commit> each : commits.entrySet()) {
            Commit commit = each.getValue();
            if (!commit.shards.contains(shard.name())) {
                recovery = recovery.finding(
                        "The transaction " + each.getKey().toJson() + " wrote to " + commit.collections + " on "
                                + commit.shards + " at " + date(time) + ", and may lack a part on " + shard.name());
            }
        }
        commits.clear();
        return recovery;
    }

    private static Instant date(long time) {
        return Instant.ofEpochMilli(HybridClock.toMillis(time));
    }
}
