package org.ostraca.shard.layout;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.index.IndexSpec;

/** A collection on this shard, with its definition parsed. Immutable. */
public final class LocalCollection {
    private final Holding holding;
    private final Collation collation;
    private final byte[] documentPrefix;
    private final IndexSpec idIndex;
    private final boolean ranged;
    private final @Nullable IndexSpec keyOrder;
    private final @Nullable MeasurementKeys measurements;
    private final @Nullable IndexSpec seriesOrder;
    private final Guards guards;
    private final List<IndexSpec> orderIndexes = new ArrayList<>();
    private final List<LocalIndex> indexes = new ArrayList<>();

    public LocalCollection(Holding holding) {
        this.holding = holding;
        CollectionDefinition definition = holding.definition();
        collation = definition.collation();
        ranged = definition.placement().isRanged();
        documentPrefix = Keys.prefix(id(), ranged ? Keys.RANGED_DOCUMENTS : Keys.DOCUMENTS);
        keyOrder = keyOrderOf(definition);
        measurements =
                definition.kind() instanceof TimeSeries series ? new MeasurementKeys(series, documentPrefix) : null;
        seriesOrder = measurements == null ? null : measurements.series().order();
        idIndex = IndexSpec.id(collation);
        guards = new Guards(definition);
        // One logical shard is stored in _id order, which keeps _id unique in it. A capped collection is not.
        if (measurements == null && (definition.isSharded() || definition.kind().keepsInsertionOrder())) {
            indexes.add(new LocalIndex(
                    Tally.ID_INDEX,
                    idIndex,
                    true,
                    Keys.prefix(id(), Tally.ID_INDEX),
                    definition.kind().keepsInsertionOrder()));
        }
        for (IndexDefinition index : definition.indexes()) {
            IndexSpec spec = CollectionDefinition.specOf(index);
            if (measurements != null && measurements.series().standsInFor(spec, definition.placement())) {
                orderIndexes.add(spec);
                continue;
            }
            indexes.add(new LocalIndex(
                    index.id(),
                    spec,
                    index.ready(),
                    Keys.prefix(id(), index.id()),
                    spec.refusesDuplicates() && !guards.covers(index.id())));
        }
    }

    private static @Nullable IndexSpec keyOrderOf(CollectionDefinition definition) {
        if (!(definition.placement() instanceof ShardKey key)
                || key.orderedPaths().isEmpty()) {
            return null;
        }
        BsonDocument pattern = new BsonDocument();
        key.orderedPaths().forEach(path -> pattern.put(path, new BsonInt32(1)));
        String name = key.orderedPaths().stream().map(path -> path + "_1").collect(Collectors.joining("_"));
        return IndexSpec.parse(Doc.doc().add("key", pattern).add("name", name).build(), Collation.SIMPLE);
    }

    /** Returns the collection if it is as the router believes, and otherwise refuses the request. */
    public static LocalCollection current(@Nullable LocalCollection collection, long version) {
        if (collection == null
                || collection.definition().version() != version
                || !collection.phase().servesReads()) {
            throw stale();
        }
        return collection;
    }

    public static OstracaException stale() {
        return ErrorCode.STALE_CONFIG.error("The collection's definition is changing");
    }

    public static OstracaException fenced() {
        return ErrorCode.TEMPORARILY_UNAVAILABLE.error("Writes to the collection are held for a moment");
    }

    public long id() {
        return holding.definition().id();
    }

    public Holding holding() {
        return holding;
    }

    public CollectionDefinition definition() {
        return holding.definition();
    }

    public Phase phase() {
        return holding.phase();
    }

    public Collation collation() {
        return collation;
    }

    public Guards guards() {
        return guards;
    }

    public IndexSpec idIndex() {
        return idIndex;
    }

    /** The index that the documents of a ranged key are by themselves. */
    public @Nullable IndexSpec keyOrder() {
        return keyOrder;
    }

    /** Null unless it is a time series. */
    public @Nullable MeasurementKeys measurements() {
        return measurements;
    }

    /** The index that the measurements of each logical shard are by themselves. */
    public @Nullable IndexSpec seriesOrder() {
        return seriesOrder;
    }

    /** The indexes of a time series that have no entries, since its stored order stands in for them. */
    public List<IndexSpec> orderIndexes() {
        return orderIndexes;
    }

    public List<TokenRange> ranges() {
        return holding.ranges();
    }

    /** The token of a locator that starts at this position. */
    public Token tokenAt(byte[] bytes, int position) {
        return Token.read(bytes, position, ranged);
    }

    /** Where the {@code _id} starts in such a locator. */
    public int idAt(byte[] bytes, int position) {
        return Token.end(bytes, position, ranged);
    }

    /** The indexes that writes maintain, ready or not. */
    public List<LocalIndex> indexes() {
        return indexes;
    }

    public List<IndexSpec> readyIndexes() {
        return indexes.stream().filter(LocalIndex::ready).map(LocalIndex::spec).toList();
    }

    /** The collection as if it had no other indexes than these. */
    public LocalCollection withOnly(List<Long> kept) {
        CollectionDefinition all = definition();
        List<IndexDefinition> some = all.indexes().stream()
                .filter(index -> kept.contains(index.id()))
                .toList();
        return new LocalCollection(
                new Holding(all.withIndexes(all.version(), some), phase(), holding.epoch(), 0, 0, 0, ranges()));
    }

    public boolean hasIndex(long index) {
        return indexes.stream().anyMatch(candidate -> candidate.id() == index);
    }

    public byte[] documentPrefix() {
        return documentPrefix;
    }

    /** The locator of the document with this {@link #identityOf identity}. */
    public byte[] locator(Token token, BsonValue id) {
        return token.followedBy(
                measurements == null
                        ? KeyEncoding.encode(id, collation)
                        : id.asBinary().getData());
    }

    /** What tells a stored document from the others of its logical shard: its {@code _id}, or a measurement's position. */
    public BsonValue identityOf(byte[] key, RawDocument document) {
        return measurements == null
                ? idOf(document)
                : new BsonBinary(Arrays.copyOfRange(key, idAt(key, Keys.PREFIX_BYTES), key.length));
    }

    /** The stored order has such a series under the whole array, where a search for an element would miss it. */
    public boolean hasArrayAsMeta(byte[] key) {
        return measurements != null
                && measurements.series().metaField() != null
                && Byte.toUnsignedInt(key[idAt(key, Keys.PREFIX_BYTES)]) == BsonOrder.rankOf(BsonType.ARRAY);
    }

    public byte[] documentKey(byte[] locator) {
        return Keys.concat(documentPrefix, locator);
    }

    /** The key of a capped collection's document. Its position is the time of its insertion. */
    public byte[] cappedKey(long position) {
        Token token = ((Unsharded) definition().placement()).token();
        return documentKey(token.followedBy(Keys.int64(position)));
    }

    public static long positionOf(byte[] cappedKey) {
        return ByteBuffer.wrap(cappedKey).getLong(cappedKey.length - Long.BYTES);
    }

    public static byte[] locatorOf(byte[] documentKey) {
        return Arrays.copyOfRange(documentKey, Keys.PREFIX_BYTES, documentKey.length);
    }

    public static BsonValue idOf(BsonDocument stored) {
        return requireNonNull(stored.get("_id"));
    }
}
