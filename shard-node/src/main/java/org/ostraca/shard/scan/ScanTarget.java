package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Prefix;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.IndexScan;
import org.ostraca.index.IndexSpec;
import org.ostraca.index.KeyRange;
import org.ostraca.planner.access.AccessPlanner;
import org.ostraca.planner.access.SeriesOrder;
import org.ostraca.planner.plan.SeriesEnds;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.vector.Nearest;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.layout.MeasurementKeys;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.shard.vector.SegmentLease;
import org.ostraca.storage.versioned.StoreView;

/** The part of a collection that one request may read, and where its documents and entries lie among a shard's keys. */
public final class ScanTarget {
    final Env env;
    final LocalCollection collection;
    final Scope scope;
    final StoreView view;
    private final Tally tally;
    private final boolean useIndexes;
    private final byte @Nullable [] token;
    private final boolean inIdOrder;
    private @Nullable List<BsonValue> allowed;
    private @Nullable ReplicaVectors vectors;
    private long time;

    /** The tally tells which indexes are multikey. It must be no older than the view. */
    public ScanTarget(
            Env env, LocalCollection collection, Tally tally, Scope scope, StoreView view, boolean useIndexes) {
        this.env = env;
        this.collection = collection;
        this.tally = tally;
        this.scope = scope;
        this.view = view;
        this.useIndexes = useIndexes;
        Token only = scope.onlyToken();
        token = only == null ? null : only.toBytes();
        inIdOrder = collection.measurements() == null
                && !collection.definition().kind().keepsInsertionOrder();
    }

    /** Keeps the planner to the indexes that the client's query settings or an index filter allow. */
    public ScanTarget steeredBy(Evaluation evaluation) {
        allowed = evaluation.allowedIndexes(collection.definition());
        return this;
    }

    /** Lets a vector search use the replica's segments, for a view at this time. */
    public ScanTarget withVectors(ReplicaVectors replica, long viewTime) {
        vectors = replica;
        time = viewTime;
        return this;
    }

    /** The ready index that the search was resolved to. */
    LocalIndex indexOf(Nearest nearest) {
        return collection.indexes().stream()
                .filter(index -> index.ready() && index.spec().name().equals(nearest.index()))
                .findFirst()
                .orElseThrow();
    }

    /** Null if the search has to read the documents themselves. */
    @Nullable
    SegmentLease segmentsOf(Nearest nearest) {
        return vectors == null || !useIndexes
                ? null
                : vectors.lease(collection, indexOf(nearest), nearest.field(), time);
    }

    /** The documents of one logical shard are stored in the order of their {@code _id}, and so are their own index. */
    AvailableIndex idIndex() {
        boolean isKey = collection.idIndex().equals(collection.keyOrder())
                && collection.definition().globalIndex() == null;
        return available(collection.idIndex(), 0, token != null ? inIdOrder : isKey);
    }

    AvailableIndex available(IndexSpec spec, long multikeyFields, boolean clustered) {
        return new AvailableIndex(spec, multikeyFields, clustered, token, inIdOrder ? collection.collation() : null);
    }

    AccessPlanner.Stored stored(PreparedQuery query) {
        MeasurementKeys measurements = collection.measurements();
        List<AvailableIndex> available = new ArrayList<>(measurements == null ? List.of(idIndex()) : List.of());
        for (LocalIndex index : collection.indexes()) {
            if (useIndexes && index.ready() && index.id() != Tally.ID_INDEX) {
                available.add(available(index.spec(), tally.of(index.id()).multikeyFields(), false));
            }
        }
        IndexSpec order = collection.keyOrder();
        // A hint must name one index.
        if (order != null
                && measurements == null
                && available.stream()
                        .map(AvailableIndex::spec)
                        .noneMatch(other ->
                                other.name().equals(order.name()) || other.hasKeyPattern(order.keyPattern()))) {
            available.add(available(order, 0, true));
        }
        return new AccessPlanner.Stored(
                available,
                documents(),
                isKeyed() || hasKeyPrefix(),
                allowed,
                measurements == null ? null : seriesOrder(measurements.series(), query));
    }

    private @Nullable SeriesOrder seriesOrder(TimeSeries series, PreparedQuery query) {
        IndexSpec order = collection.seriesOrder();
        return order == null
                ? null
                : new SeriesOrder(
                        available(order, tally.of(Keys.DOCUMENTS).multikeyFields(), true),
                        series.metaField(),
                        series.timeField(),
                        collection.orderIndexes(),
                        new SeriesEnds(series.metaField(), series.timeField(), new ParseCache(query.context()))
                                .orderOf(query.query()));
    }

    /** Whether the request fixes or bounds the first fields of the shard key. */
    boolean hasKeyPrefix() {
        return !scope.prefixes().isEmpty()
                || (!scope.ranges().isEmpty() && !scope.ranges().equals(collection.ranges()));
    }

    /** Whether the index is the documents in the order of their tokens, and not those of one token. */
    private boolean isKeyOrder(AvailableIndex index) {
        return index.clustered() && (token == null || !index.spec().isId());
    }

    long documents() {
        return tally.documents();
    }

    /** Whether the request names values of the shard key. */
    boolean isKeyed() {
        return collection.definition().isSharded() && !scope.tokens().isEmpty();
    }

    /** Null for an index whose entries are the documents. */
    @Nullable
    LocalIndex entriesOf(AvailableIndex index) {
        for (LocalIndex each : index.clustered() ? List.<LocalIndex>of() : collection.indexes()) {
            if (each.spec().name().equals(index.spec().name())) {
                return each;
            }
        }
        return null;
    }

    /** What comes before the index's own part in each of its keys. */
    byte[] prefixOf(AvailableIndex index) {
        if (isKeyOrder(index)) {
            return collection.documentPrefix();
        }
        LocalIndex stored = entriesOf(index);
        return stored != null ? stored.prefix() : Keys.concat(collection.documentPrefix(), requireNonNull(token));
    }

    List<Segment> segmentsOf(IndexScan scan, byte[] prefix) {
        // In a global index, the key of a document goes on after its _id, which several may share.
        boolean wholeKeys = scan.index().clustered()
                && !isKeyOrder(scan.index())
                && collection.definition().globalIndex() == null;
        List<Segment> segments = new ArrayList<>(scan.ranges().size());
        for (KeyRange range : scan.ranges()) {
            boolean single = wholeKeys && range.point() != null;
            segments.add(
                    new Segment(Keys.concat(prefix, range.from()), single ? null : Keys.concat(prefix, range.to())));
        }
        return isKeyOrder(scan.index()) ? Segment.shared(segments, documentSegments()) : segments;
    }

    List<Segment> documentSegments() {
        byte[] prefix = collection.documentPrefix();
        List<Segment> segments = new ArrayList<>();
        for (Token each : scope.tokens()) {
            segments.add(Segment.withPrefix(Keys.concat(prefix, each.toBytes())));
        }
        for (Prefix levels : scope.prefixes()) {
            for (int bucket = levels.buckets().from(); bucket < levels.buckets().to(); bucket++) {
                segments.add(new Segment(
                        Keys.concat(prefix, levels.firstIn(bucket).toBytes()),
                        Keys.afterPrefix(
                                Keys.concat(prefix, levels.lastIn(bucket).toBytes()))));
            }
        }
        for (BucketRange buckets : scope.prefixes().isEmpty() ? scope.buckets() : List.<BucketRange>of()) {
            KeySpans.Span span = KeySpans.Span.of(prefix, buckets);
            segments.add(new Segment(span.from(), span.to()));
        }
        for (TokenRange range : scope.ranges()) {
            KeySpans.Span span = KeySpans.Span.of(prefix, range);
            segments.add(new Segment(span.from(), span.to()));
        }
        segments.sort(Comparator.comparing(Segment::from, Arrays::compareUnsigned));
        return segments;
    }
}
