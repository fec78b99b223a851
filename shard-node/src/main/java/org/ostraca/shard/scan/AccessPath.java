package org.ostraca.shard.scan;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Prefix;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.IndexScan;
import org.ostraca.index.KeyRange;
import org.ostraca.index.Plan;
import org.ostraca.index.Planner;
import org.ostraca.planner.Query;
import org.ostraca.query.geo.Near;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;

/** The planner's choice for one request, laid onto this shard's keys. */
public final class AccessPath {
    private static final Plan NO_INDEX = new Plan(List.of(), false);

    final LocalCollection collection;
    final Scope scope;
    final PreparedQuery query;
    final List<Segment> segments = new ArrayList<>();

    private final Plan plan;
    private final List<Long> indexesRead = new ArrayList<>();
    private boolean mayRepeat;

    /** The tally tells which indexes are multikey. It must be no older than the snapshot that will be read. */
    public AccessPath(LocalCollection collection, Tally tally, Scope scope, PreparedQuery query, boolean useIndexes) {
        this.collection = collection;
        this.scope = scope;
        this.query = query;
        plan = choose(tally, useIndexes);
        if (plan.scans().isEmpty()) {
            addWholeScope(query.naturalDirection() < 0);
        }
        mayRepeat = plan.scans().size() > 1;
        for (IndexScan scan : plan.scans()) {
            segments.addAll(segmentsOf(scan));
            if (!readsDocuments(scan)) {
                long index = indexOf(scan).id();
                indexesRead.add(index);
                mayRepeat |= !scan.index().isOrdered() || tally.of(index).multikeyFields() != 0;
            }
        }
    }

    private Plan choose(Tally tally, boolean useIndexes) {
        query.checkSearchable();
        Query.Access access = query.query().access();
        boolean bounded = access != null && (access.min() != null || access.max() != null);
        if (query.naturalDirection() != 0 && !bounded) {
            return NO_INDEX;
        }
        List<AvailableIndex> available = new ArrayList<>(List.of(new AvailableIndex(collection.idIndex(), 0)));
        for (LocalIndex index : collection.indexes()) {
            if (useIndexes && index.ready() && index.id() != Tally.ID_INDEX) {
                available.add(
                        new AvailableIndex(index.spec(), tally.of(index.id()).multikeyFields()));
            }
        }
        BsonValue hint = access == null ? null : access.hint();
        if (access != null && bounded) {
            if (hint == null) {
                throw ScanError.BOUNDS_WITHOUT_HINT.error("min and max need a hint that names their index");
            }
            return Planner.bounded(Planner.hinted(hint, available).spec(), access.min(), access.max());
        }
        Plan best = Planner.plan(query.filter(), query.sort(), hint, available, query.context());
        boolean keyed = scope.onlyToken() != null && collection.definition().isSharded();
        return hint != null || !keyed || best.scans().stream().allMatch(this::staysInLogicalShard) ? best : NO_INDEX;
    }

    /** Whether the scan reads only entries of the one logical shard. Otherwise its documents are the shorter read. */
    private boolean staysInLogicalShard(IndexScan scan) {
        List<String> fields = List.copyOf(scan.index().keyPattern().keySet());
        return scan.index().isId()
                || scan.ranges().stream().allMatch(range -> range.point() != null)
                || fields.subList(0, scan.equalityFields())
                        .containsAll(((ShardKey) collection.definition().placement()).paths());
    }

    private void addWholeScope(boolean reverse) {
        byte[] prefix = collection.documentPrefix();
        for (Token token : scope.tokens()) {
            segments.add(Segment.withPrefix(Keys.concat(prefix, token.toBytes()), reverse, false));
        }
        for (Prefix levels : scope.prefixes()) {
            for (int bucket = levels.buckets().from(); bucket < levels.buckets().to(); bucket++) {
                segments.add(new Segment(
                        Keys.concat(prefix, levels.firstIn(bucket).toBytes()),
                        Keys.afterPrefix(
                                Keys.concat(prefix, levels.lastIn(bucket).toBytes())),
                        reverse,
                        false));
            }
        }
        for (BucketRange buckets : scope.prefixes().isEmpty() ? scope.buckets() : List.<BucketRange>of()) {
            KeySpans.Span span = KeySpans.Span.of(prefix, buckets);
            segments.add(new Segment(span.from(), span.to(), reverse, false));
        }
        if (reverse) {
            Collections.reverse(segments);
        }
    }

    /** The part of a {@code $near} that lies within a smaller circle. */
    List<Segment> segmentsWithin(Near circle) {
        return segmentsOf(Planner.nearer(
                query.filter(), circle, new AvailableIndex(plan.scans().get(0).index(), 0)));
    }

    /** The documents of one logical shard are stored in the order of their {@code _id}. */
    private boolean readsDocuments(IndexScan scan) {
        return scope.onlyToken() != null
                && scan.index().isId()
                && !collection.definition().kind().keepsInsertionOrder();
    }

    private LocalIndex indexOf(IndexScan scan) {
        return collection.indexes().stream()
                .filter(candidate -> candidate.spec().name().equals(scan.index().name()))
                .findFirst()
                .orElseThrow();
    }

    private List<Segment> segmentsOf(IndexScan scan) {
        List<Segment> found = new ArrayList<>();
        List<KeyRange> ranges = new ArrayList<>(scan.ranges());
        if (scan.reverse()) {
            Collections.reverse(ranges);
        }
        Token token = scope.onlyToken();
        if (token != null && readsDocuments(scan)) {
            byte[] prefix = Keys.concat(collection.documentPrefix(), token.toBytes());
            for (KeyRange range : ranges) {
                byte[] point = range.point();
                found.add(point != null ? withId(Keys.concat(prefix, point)) : between(prefix, range, scan, false));
            }
            return found;
        }
        LocalIndex index = indexOf(scan);
        for (KeyRange range : ranges) {
            byte[] point = range.point();
            // The entries of one key are in token order, so those of one logical shard lie together.
            found.add(
                    point != null && token != null
                            ? Segment.withPrefix(
                                    Keys.concat(Keys.concat(index.prefix(), point), token.toBytes()),
                                    scan.reverse(),
                                    true)
                            : between(index.prefix(), range, scan, true));
        }
        return found;
    }

    /** In a global index, the key of a document goes on after its {@code _id}, which several may share. */
    private Segment withId(byte[] key) {
        return collection.definition().globalIndex() == null
                ? new Segment(key, null, false, false)
                : Segment.withPrefix(key, false, false);
    }

    private static Segment between(byte[] prefix, KeyRange range, IndexScan scan, boolean entries) {
        return new Segment(Keys.concat(prefix, range.from()), Keys.concat(prefix, range.to()), scan.reverse(), entries);
    }

    public Plan plan() {
        return plan;
    }

    /** Whether the documents come in the order of the query's sort. */
    public boolean sorted() {
        return plan.sorted();
    }

    /** The indexes that it reads. None means that it reads the documents in stored order. */
    public List<String> indexNames() {
        return plan.scans().stream().map(scan -> scan.index().name()).distinct().toList();
    }

    /** Whether this reads at most one key. */
    public boolean isPointRead() {
        return segments.size() == 1 && segments.get(0).to() == null;
    }

    /** Whether a newer definition of the collection still has all that this reads. */
    public boolean survives(@Nullable LocalCollection now) {
        return now != null && (indexesRead.isEmpty() || indexesRead.stream().allMatch(now::hasIndex));
    }

    boolean mayRepeat() {
        return mayRepeat;
    }

    /** Whether the answer is a count that index entries alone decide. */
    boolean isCovered() {
        return query.query().output() == Query.Output.COUNT
                && query.sort() == null
                && query.query().stages().isEmpty()
                && !plan.scans().isEmpty()
                && plan.scans().stream().allMatch(IndexScan::exact);
    }

    /** The plan in the terms of MongoDB's {@code explain}. */
    public BsonDocument describe() {
        return new PlanDescription(this, plan).build();
    }

    private enum ScanError implements Coded {
        BOUNDS_WITHOUT_HINT;

        @Override
        public int code() {
            return 51173;
        }
    }
}
