package org.ostraca.shard.vector;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.query.vector.VectorField;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.versioned.VersionedStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The vector indexes of one replica. The thread that applies the log opens and closes them. */
public final class ReplicaVectors implements VersionedStore.Watcher, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaVectors.class);

    /**
     * After a crash the files are ahead of the store until the log is applied again, and would be taken for stale. So a
     * replica leaves them alone for so long, unless it leads or is searched.
     */
    private static final int REPLAY_SECONDS = 30;

    private final VectorServices services;
    private final AppliedState state;
    /** Those that the entry which is being applied writes to, and those whose entries it deletes wholesale. */
    private final List<VectorIndex> written = new ArrayList<>();

    private final List<VectorIndex> cleared = new ArrayList<>();
    private final AtomicInteger seconds = new AtomicInteger();
    private final AtomicBoolean swept = new AtomicBoolean();
    /** The names of all indexes that have been started, and so delete their own files. */
    private final Set<String> started = ConcurrentHashMap.newKeySet();

    private volatile NavigableMap<Long, List<Opened>> byCollection = new TreeMap<>();
    private long definitions = -1;

    private record Opened(VectorIndex index, boolean ready) {}

    public ReplicaVectors(VectorServices services, AppliedState state) {
        this.services = services;
        this.state = state;
    }

    @Override
    public void changing(List<byte[]> keys, List<KeyRange> deleted, long time) {
        Map<Long, List<Opened>> open = byCollection;
        if (open.isEmpty()) {
            return;
        }
        Map<VectorIndex, List<byte[]>> changes = new LinkedHashMap<>();
        for (byte[] key : keys) {
            for (Opened each : open.getOrDefault(Keys.collectionOf(key), List.of())) {
                if (each.index.holds(key)) {
                    changes.computeIfAbsent(each.index, first -> new ArrayList<>())
                            .add(each.index.locatorOf(key));
                }
            }
        }
        changes.forEach((index, locators) -> index.arriving(time, locators));
        written.addAll(changes.keySet());
        for (KeyRange range : deleted) {
            all().map(Opened::index)
                    .filter(index -> Arrays.compareUnsigned(range.from(), Keys.afterPrefix(index.prefix)) < 0
                            && Arrays.compareUnsigned(index.prefix, range.to()) < 0)
                    .forEach(cleared::add);
        }
    }

    private Stream<Opened> all() {
        return byCollection.values().stream().flatMap(List::stream);
    }

    /** To be called after each entry. */
    public void applied() {
        written.forEach(VectorIndex::applied);
        written.clear();
        cleared.forEach(VectorIndex::lose);
        cleared.clear();
        if (definitions != state.vectorDefinitions()) {
            definitions = state.vectorDefinitions();
            followDefinitions();
        }
    }

    /** To be called when the store has been opened or replaced. */
    public void loaded() {
        all().forEach(each -> each.index.lose());
        applied();
    }

    private void followDefinitions() {
        Map<String, VectorIndex> earlier = new TreeMap<>();
        all().forEach(each -> earlier.put(each.index.name, each.index));
        NavigableMap<Long, List<Opened>> now = new TreeMap<>();
        for (LocalCollection collection : state.collectionsWithVectors()) {
            for (LocalIndex index : collection.indexes()) {
                for (int i = 0; i < index.spec().vectorFields().size(); i++) {
                    VectorIndex known = earlier.remove(VectorIndex.nameOf(collection, index, i));
                    now.computeIfAbsent(collection.id(), first -> new ArrayList<>())
                            .add(new Opened(
                                    known != null ? known : new VectorIndex(collection, index, i, services),
                                    index.ready()));
                }
            }
        }
        byCollection = now;
        if (!earlier.isEmpty()) {
            earlier.values().forEach(index -> index.close(true));
            swept.set(false);
        }
    }

    /** To be called every second. */
    public void tick(boolean leading) {
        if (seconds.updateAndGet(passed -> leading ? REPLAY_SECONDS : Math.min(REPLAY_SECONDS, passed + 1))
                == REPLAY_SECONDS) {
            all().filter(Opened::ready).forEach(each -> start(each.index));
            if (!swept.getAndSet(true)) {
                sweep();
            }
        }
        all().forEach(each -> each.index.tick());
    }

    private void start(VectorIndex index) {
        started.add(index.name);
        index.start();
    }

    /** Deletes the files of indexes that were dropped before they were started. */
    private void sweep() {
        try {
            List<String> files = services.folder().list();
            List<String> owners = Stream.concat(started.stream(), all().map(each -> each.index.name))
                    .toList();
            for (String file : files) {
                if (owners.stream().noneMatch(file::startsWith)) {
                    services.folder().delete(file);
                }
            }
        } catch (IOException e) {
            LOG.warn("The files of dropped vector indexes stay until the next start", e);
        }
    }

    /** Builds the graphs of a collection's new indexes, whose entries are all there. */
    public CompletableFuture<?> build(long collection) {
        List<CompletableFuture<Void>> builds = new ArrayList<>();
        for (Opened each : byCollection.getOrDefault(collection, List.of())) {
            if (!each.ready) {
                start(each.index);
                builds.add(each.index.built);
            }
        }
        return Futures.all(builds);
    }

    /** The same counts, with the files of each vector index added to its entries. */
    public Tally withFiles(Tally tally) {
        List<Opened> open = byCollection.getOrDefault(tally.collection(), List.of());
        return new Tally(
                tally.collection(),
                tally.documents(),
                tally.bytes(),
                tally.indexes().stream()
                        .map(entries -> new Tally.IndexTally(
                                entries.index(),
                                entries.bytes()
                                        + open.stream()
                                                .map(Opened::index)
                                                .filter(index -> Keys.indexOf(index.prefix) == entries.index())
                                                .mapToLong(VectorIndex::fileBytes)
                                                .sum(),
                                entries.multikeyFields()))
                        .toList());
    }

    /** Null if the segments of this field of a ready index cannot serve a snapshot at this time. */
    public @Nullable SegmentLease lease(LocalCollection collection, LocalIndex index, VectorField field, long time) {
        for (Opened each : byCollection.getOrDefault(collection.id(), List.of())) {
            if (each.ready && Keys.indexOf(each.index.prefix) == index.id() && each.index.field.equals(field)) {
                start(each.index);
                return each.index.leaseAt(time);
            }
        }
        return null;
    }

    @Override
    public void close() {
        services.folder().close();
        all().forEach(each -> each.index.close(false));
    }
}
