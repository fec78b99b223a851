package org.ostraca.shard.layout;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** The definitions, counts and ownership that this replica has applied. It follows the store's plain keys. */
public final class AppliedState implements VersionedStore.PlainListener {
    private final Env env;
    private final Map<Long, LocalCollection> collections = new ConcurrentHashMap<>();
    private final Map<Namespace, List<LocalCollection>> byName = new ConcurrentHashMap<>();
    private final Map<Long, Tally> tallies = new ConcurrentHashMap<>();
    private final Map<Long, UsageCounts> usage = new ConcurrentHashMap<>();

    /** What is looked at every second. Most collections are in neither, and so cost nothing while they are idle. */
    private final Map<Long, UsageCounts> recentlyUsed = new ConcurrentHashMap<>();

    private final Map<Long, LocalCollection> notOpen = new ConcurrentHashMap<>();
    private final Map<Long, LocalCollection> withVectors = new ConcurrentSkipListMap<>();
    private final AtomicLong vectorDefinitions = new AtomicLong();
    private final Map<Long, Long> lastWrites = new ConcurrentHashMap<>();
    private final Map<Long, DocumentCount> counts = new ConcurrentHashMap<>();
    private final Map<Long, LogRemnant> remnants = new ConcurrentHashMap<>();

    /** The collections that the entry which is being applied writes to. */
    private final List<Long> written = new ArrayList<>();

    private final ClientLoad clientLoad;
    private volatile Ownership ownership = Ownership.NONE;
    private volatile @Nullable String fullNode;
    private volatile long lastCrossShardCommit;
    private volatile long appliedTime;
    private final AtomicLong removals = new AtomicLong();

    /** How many documents a collection had when the store had reached a time. */
    public record DocumentCount(long documents, long time) {}

    public AppliedState(Env env) {
        this.env = env;
        clientLoad = new ClientLoad(env);
    }

    public Env env() {
        return env;
    }

    public void load(VersionedStore store) {
        collections.clear();
        byName.clear();
        notOpen.clear();
        withVectors.clear();
        vectorDefinitions.incrementAndGet();
        removals.incrementAndGet();
        tallies.clear();
        counts.clear();
        remnants.clear();
        for (byte kind :
                new byte[] {Keys.DEFINITION, Keys.OWNERSHIP, Keys.TALLY, Keys.CROSS_SHARD_COMMIT, Keys.REMNANT}) {
            byte[] prefix = {kind};
            try (EngineCursor entries = store.scanPlain(prefix, Keys.afterPrefix(prefix))) {
                while (entries.next()) {
                    changed(entries.key(), entries.value());
                }
            }
        }
    }

    @Override
    public void changed(byte[] key, byte @Nullable [] value) {
        switch (key[0]) {
            case Keys.DEFINITION -> define(Keys.collectionOf(key), value);
            case Keys.TALLY -> recount(Keys.collectionOf(key), value);
            case Keys.CROSS_SHARD_COMMIT ->
                lastCrossShardCommit = ByteBuffer.wrap(requireNonNull(value)).getLong();
            case Keys.OWNERSHIP -> ownership = Records.fromBytes(requireNonNull(value), Ownership.class);
            case Keys.REMNANT ->
                remnants.compute(
                        Keys.collectionOf(key),
                        (id, old) -> value == null ? null : Records.fromBytes(value, LogRemnant.class));
            default -> {}
        }
    }

    /** Every entry that writes a document stores its collection's counts. */
    private void recount(long id, byte @Nullable [] tally) {
        if (tally == null) {
            tallies.remove(id);
            lastWrites.remove(id);
            counts.remove(id);
            written.remove(Long.valueOf(id));
        } else {
            tallies.put(id, Records.fromBytes(tally, Tally.class));
            lastWrites.put(id, Timestamps.LAST);
            written.add(id);
        }
    }

    /** To be called with the store's time after loading, and after each entry. */
    public void applied(long time) {
        for (long id : written) {
            counts.put(id, new DocumentCount(tally(id).documents(), time));
            lastWrites.put(id, time);
        }
        written.clear();
        appliedTime = time;
    }

    /** The latest count that is wholly applied, or null if that may lack a write up to this time of the store's. */
    public @Nullable DocumentCount countSince(long collection, long time) {
        return Timestamps.isBefore(appliedTime, time) ? null : counts.getOrDefault(collection, new DocumentCount(0, 0));
    }

    /** No document of the collection has a later version. */
    public long lastWrite(long collection) {
        return lastWrites.getOrDefault(collection, 0L);
    }

    /** The highest time at which a transaction has committed here and on another shard. */
    public long lastCrossShardCommit() {
        return lastCrossShardCommit;
    }

    private void define(long id, byte @Nullable [] holding) {
        if (holding == null) {
            name(collections.remove(id), null);
            usage.remove(id);
            recentlyUsed.remove(id);
            notOpen.remove(id);
            removals.incrementAndGet();
        } else {
            LocalCollection collection = new LocalCollection(Records.fromBytes(holding, Holding.class));
            usage.computeIfAbsent(id, first -> new UsageCounts(env)).keepOnly(collection);
            name(collections.put(id, collection), collection);
            notOpen.compute(id, (same, old) -> collection.phase() == Phase.OPEN ? null : collection);
        }
        noteVectors(id, collections.get(id));
    }

    /** A reader never misses a collection that keeps its name. */
    private void name(@Nullable LocalCollection old, @Nullable LocalCollection current) {
        Stream.of(current, old)
                .filter(Objects::nonNull)
                .forEach(changed -> byName.compute(changed.definition().namespace(), (name, copies) -> {
                    List<LocalCollection> now = Stream.concat(
                                    Stream.ofNullable(copies)
                                            .flatMap(List::stream)
                                            .filter(copy -> copy.id() != changed.id()),
                                    Stream.ofNullable(current).filter(copy -> copy.definition()
                                            .namespace()
                                            .equals(name)))
                            .toList();
                    return now.isEmpty() ? null : now;
                }));
    }

    private void noteVectors(long id, @Nullable LocalCollection collection) {
        boolean has = collection != null
                && collection.indexes().stream().anyMatch(index -> index.spec().vectors() != null);
        if (has || withVectors.containsKey(id)) {
            withVectors.compute(id, (same, old) -> has ? collection : null);
            vectorDefinitions.incrementAndGet();
        }
    }

    public Collection<LocalCollection> collectionsWithVectors() {
        return withVectors.values();
    }

    /** Grows whenever one of those is defined or goes. */
    public long vectorDefinitions() {
        return vectorDefinitions.get();
    }

    /** For a collection that this shard lacks, the counts go nowhere. */
    public UsageCounts usage(long collection) {
        UsageCounts counts = usage.get(collection);
        if (counts == null) {
            return new UsageCounts(env);
        }
        if (counts.wake()) {
            recentlyUsed.put(collection, counts);
        }
        return counts;
    }

    /** To be called every second. */
    public void tickUsage() {
        for (Long id : recentlyUsed.keySet()) {
            recentlyUsed.computeIfPresent(id, (same, counts) -> counts.tick() ? counts : null);
        }
    }

    /** Those of the collections in use. */
    public List<InsightRequest.Rate> rates() {
        return recentlyUsed.entrySet().stream()
                .map(used -> new InsightRequest.Rate(
                        used.getKey(), used.getValue().heat().operationsPerSecond()))
                .filter(rate -> rate.operationsPerSecond() > 0)
                .toList();
    }

    public Stream<DiagnosisRequest.IndexUse> indexUse() {
        return usage.entrySet().stream().flatMap(counts -> counts.getValue().indexUse(counts.getKey()));
    }

    /** The collections that a job is at work on, or has retired. */
    public Collection<LocalCollection> collectionsNotOpen() {
        return notOpen.values();
    }

    /** Grows whenever a collection may have left the store. */
    public long removals() {
        return removals.get();
    }

    public @Nullable LocalCollection collection(long id) {
        return collections.get(id);
    }

    /** A collection, and the copies of it that jobs make or have retired. */
    public List<LocalCollection> named(Namespace name) {
        return byName.getOrDefault(name, List.of());
    }

    public Collection<LocalCollection> collections() {
        return collections.values();
    }

    /** By collection. A gap is here before any change in it is erased. */
    public Map<Long, LogRemnant> remnants() {
        return Collections.unmodifiableMap(remnants);
    }

    public Tally tally(long collection) {
        Tally tally = tallies.get(collection);
        return tally != null ? tally : Tally.empty(collection);
    }

    public ClientLoad clientLoad() {
        return clientLoad;
    }

    public Ownership ownership() {
        return ownership;
    }

    /** Names a node of this shard that is short of disk space, or none. */
    public void setFullNode(@Nullable String node) {
        fullNode = node;
    }

    /** Refuses what would take more disk space, while there is too little. */
    public void checkRoom() {
        String node = fullNode;
        if (node != null) {
            throw ErrorCode.OUT_OF_DISK_SPACE.error(
                    "The disk of " + node
                            + " has less free space than minFreeDiskBytes. Reads, deletes and drops still work, and other writes resume when there is room");
        }
    }
}
