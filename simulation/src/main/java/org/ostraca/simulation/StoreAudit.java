package org.ostraca.simulation;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;
import org.ostraca.storage.versioned.Snapshot;
import org.ostraca.storage.versioned.VersionedStore;

/** Looks into the stores of a cluster at rest: replicas agree, and so do indexes, guards and counts with their documents. */
final class StoreAudit {
    private final SimulatedEnv env;
    private final Set<ByteBuffer> guardsDue = new HashSet<>();
    private final Set<ByteBuffer> guardsFound = new HashSet<>();

    StoreAudit(SimulatedEnv env) {
        this.env = env;
    }

    void addShard(String shard, List<Engine> replicas) {
        Map<ByteBuffer, ByteBuffer> first = contents(replicas.get(0));
        if (!replicas.stream().skip(1).allMatch(other -> contents(other).equals(first))) {
            env.trace().anomaly("The replicas of " + shard + " differ");
        }
        VersionedStore store = new VersionedStore(replicas.get(0));
        AppliedState state = new AppliedState(env);
        state.load(store);
        for (LocalCollection collection : state.collections()) {
            if (collection.phase() == Phase.OPEN) {
                audit(shard + " " + collection.definition().namespace(), collection, state, store.at(store.time()));
            } else if (collection.phase() != Phase.RETIRED) {
                env.trace()
                        .anomaly(shard + " still has " + collection.definition().namespace() + " as "
                                + collection.phase());
            }
        }
    }

    /** To be called after the last shard, since a guard need not be on its document's. */
    void finish() {
        if (!guardsDue.equals(guardsFound)) {
            env.trace()
                    .anomaly("There are " + guardsFound.size() + " guards, which are not the " + guardsDue.size()
                            + " that the documents need");
        }
    }

    /** The lowest key has each replica's own count of its change log's bytes. */
    private static Map<ByteBuffer, ByteBuffer> contents(Engine engine) {
        return entries(engine.scan(Space.CURRENT, new byte[] {1}, new byte[] {-1}, false));
    }

    private static Map<ByteBuffer, ByteBuffer> under(Snapshot view, byte[] prefix) {
        return entries(view.scan(prefix, Keys.afterPrefix(prefix), false));
    }

    private static Map<ByteBuffer, ByteBuffer> entries(EngineCursor cursor) {
        Map<ByteBuffer, ByteBuffer> entries = new LinkedHashMap<>();
        try (cursor) {
            while (cursor.next()) {
                entries.put(ByteBuffer.wrap(cursor.key()), ByteBuffer.wrap(cursor.value()));
            }
        }
        return entries;
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each wraps a whole array.
    private void audit(String name, LocalCollection collection, AppliedState state, Snapshot view) {
        Map<ByteBuffer, ByteBuffer> documents = under(view, collection.documentPrefix());
        if (documents.size() != state.tally(collection.id()).documents()) {
            env.trace()
                    .anomaly(name + " has " + documents.size() + " documents, and counts "
                            + state.tally(collection.id()));
        }
        if (!documents.keySet().stream()
                .allMatch(key -> state.ownership().owns(collection, Scope.of(Keys.tokenOf(key.array()))))) {
            env.trace().anomaly(name + " has documents that it does not own");
        }
        for (LocalIndex index : collection.indexes()) {
            boolean guarded = collection.guards().covers(index.id());
            Set<ByteBuffer> due = new HashSet<>();
            documents.forEach((key, value) -> {
                for (byte[] indexKey : Guards.storedKeys(index.spec(), new RawDocument(value.array(), 0))) {
                    due.add(ByteBuffer.wrap(index.entry(indexKey, LocalCollection.locatorOf(key.array()))));
                    if (guarded) {
                        guardsDue.add(ByteBuffer.wrap(Keys.guard(collection.id(), index.id(), indexKey)));
                    }
                }
            });
            guardsFound.addAll(
                    under(view, Keys.guards(collection.id(), index.id())).keySet());
            Set<ByteBuffer> found = under(view, index.prefix()).keySet();
            if (!index.ready() || !found.equals(due)) {
                env.trace()
                        .anomaly(name + " has " + found.size() + " entries in its index "
                                + index.spec().name() + ", which is "
                                + (index.ready() ? "not the " + due.size() + " of its documents" : "unfinished"));
            }
        }
    }
}
