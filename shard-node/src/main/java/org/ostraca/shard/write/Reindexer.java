package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.index.IndexKeys;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.VersionedStore;

/** Makes the indexes and counts of a store that has lost some keys, and all of its history, agree with its documents. */
public final class Reindexer {
    private static final int BATCH_BYTES = 1024 * 1024;

    private final Env env;
    private final VersionedStore store;
    private Mutations changes = new Mutations();

    public Reindexer(Env env, VersionedStore store) {
        this.env = env;
        this.store = store;
    }

    /** Whether a range can hold only documents and index entries. */
    public static boolean canMend(KeyRange lost) {
        byte data = Keys.data(0)[0];
        return lost.from().length > 0 && lost.from()[0] == data && lost.to()[0] == data;
    }

    /** Returns how many documents each collection that the ranges touch has lost, by its name. */
    public Map<String, Long> mend(List<KeyRange> lost) {
        AppliedState state = new AppliedState(env);
        state.load(store);
        Map<String, Long> missing = new LinkedHashMap<>();
        for (LocalCollection collection : state.collections()) {
            byte[] from = Keys.data(collection.id());
            if (lost.stream()
                    .anyMatch(range -> Arrays.compareUnsigned(range.from(), Keys.afterPrefix(from)) < 0
                            && Arrays.compareUnsigned(from, range.to()) < 0)) {
                long documents = reindex(collection).documents();
                missing.merge(
                        collection.definition().namespace().toString(),
                        state.tally(collection.id()).documents() - documents,
                        Long::sum);
            }
        }
        changes.expire(store.time());
        changes.trimLog(store.time());
        apply();
        return missing;
    }

    private Tally reindex(LocalCollection collection) {
        collection.indexes().forEach(index -> changes.deleteRange(index.prefix(), Keys.afterPrefix(index.prefix())));
        apply();
        Counts counts = new Counts(Tally.empty(collection.id()));
        Mutations.Stamp stamp = new Mutations.Stamp(store.time(), true);
        byte[] prefix = collection.documentPrefix();
        try (EngineCursor documents = store.at(store.time()).scan(prefix, Keys.afterPrefix(prefix), false)) {
            while (documents.next()) {
                RawDocument document = new RawDocument(documents.value(), 0);
                byte[] locator = LocalCollection.locatorOf(documents.key());

                counts.replace(null, document);
                if (collection.hasArrayAsMeta(documents.key())) {
                    counts.addToIndex(Keys.DOCUMENTS, 0, 1);
                }
                for (LocalIndex index : collection.indexes()) {
                    IndexKeys keys = index.spec().keys(document);
                    byte[] value = index.entryValue(locator, document);
                    for (byte[] key : keys.keys()) {
                        byte[] entry = index.entry(key, locator);
                        changes.put(entry, value, 0, value.length, stamp);
                        counts.addToIndex(index.id(), entry.length, keys.multikeyFields());
                    }
                }
                if (changes.bytes() >= BATCH_BYTES) {
                    apply();
                }
            }
        }
        changes.putPlain(Keys.tally(collection.id()), Records.toBytes(counts.toTally()));
        return counts.toTally();
    }

    private void apply() {
        store.apply(ByteBuffer.wrap(changes.encode()), requireNonNull(store.position()), (key, value) -> {});
        changes = new Mutations();
    }
}
