package org.ostraca.router.routing;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.execution.operator.StageProfile;
import org.ostraca.planner.plan.Split;

/** What the shards report of one explained read. Safe on any thread. */
public final class Trace {

    private final @Nullable Trace parent;
    private final @Nullable StageProfile join;
    private final Map<String, ShardWork> shards = new TreeMap<>();
    private @Nullable Planned planned;
    private long keys;
    private long documents;

    /** The read as it was planned on its collection, which for a view is the view's source. */
    public record Planned(@Nullable Route route, @Nullable Split split, Pipeline router) {}

    /** A shard's last report, and the totals of all its reads. */
    public record ShardWork(ReadRequest.Explanation last, long keys, long documents) {}

    public Trace() {
        this(null, null);
    }

    private Trace(@Nullable Trace parent, @Nullable StageProfile join) {
        this.parent = parent;
        this.join = join;
    }

    /** The trace of a read that one of this one's stages makes. */
    public Trace within(StageProfile stage) {
        return new Trace(this, stage);
    }

    public synchronized void plan(Planned read) {
        planned = read;
    }

    /** A cursor's reports add up from its start, so the one before is given too. */
    public void report(String shard, ReadRequest.@Nullable Explanation before, ReadRequest.Explanation now) {
        long moreKeys = now.keysExamined() - (before == null ? 0 : before.keysExamined());
        long moreDocuments = now.documentsExamined() - (before == null ? 0 : before.documentsExamined());
        synchronized (this) {
            shards.merge(
                    shard,
                    new ShardWork(now, moreKeys, moreDocuments),
                    (old, more) -> new ShardWork(now, old.keys + more.keys, old.documents + more.documents));
        }
        add(moreKeys, moreDocuments, now.indexes());
    }

    private void add(long moreKeys, long moreDocuments, List<String> indexes) {
        synchronized (this) {
            keys += moreKeys;
            documents += moreDocuments;
        }
        if (parent != null) {
            requireNonNull(join).examined(moreKeys, moreDocuments, indexes);
            parent.add(moreKeys, moreDocuments, indexes);
        }
    }

    public synchronized Planned planned() {
        return requireNonNull(planned);
    }

    public synchronized Map<String, ShardWork> shards() {
        return new TreeMap<>(shards);
    }

    /** Those of its joins included. */
    public synchronized long keysExamined() {
        return keys;
    }

    public synchronized long documentsExamined() {
        return documents;
    }
}
