package org.ostraca.shard.insight;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.storage.versioned.VersionedStore;

/** Sums up a page of one collection for {@code validate}: what is stored, and what its documents should have in each index. */
public final class Digester {
    private static final int PAGE_BYTES = 8 * 1024 * 1024;

    private final VersionedStore store;
    private final AppliedState state;
    private final ReadRequest.Digest request;
    private final LocalCollection collection;
    private final Predicate<Token> ownDocument;
    private final Predicate<Token> ownGuard;
    private final Map<Subject, ReadRequest.Checksum> sums = new LinkedHashMap<>();
    private long bytes;

    private record Subject(ReadRequest.Checked of, long index) {}

    public Digester(VersionedStore store, AppliedState state, ReadRequest.Digest request) {
        this.store = store;
        this.state = state;
        this.request = request;
        collection = LocalCollection.current(
                state.collection(request.target().collection()),
                request.target().version());
        ownDocument = request.target().scope().membership();
        ownGuard = request.guards().membership();
    }

    public ReadRequest.Digests page() {
        long time = request.mark().time();
        state.ownership().checkReadable(collection, request.target().scope(), time);
        state.ownership().checkReadable(collection, request.guards(), time);
        byte[] prefix = Keys.data(collection.id());
        byte[] next = new KeySpans(List.of(new KeySpans.Span(prefix, Keys.afterPrefix(prefix))))
                .visit(store.at(time), request.position(), this::take);
        LocalCollection.current(
                state.collection(collection.id()), request.target().version());
        if (Timestamps.isBefore(
                time,
                Timestamps.max(
                        store.horizon(),
                        Timestamps.max(
                                collection.holding().indexesFrom(),
                                collection.holding().readableFrom())))) {
            throw LocalCollection.stale();
        }
        return new ReadRequest.Digests(List.copyOf(sums.values()), next);
    }

    private boolean take(byte[] key, byte[] value) {
        if (bytes > PAGE_BYTES) {
            return false;
        }
        bytes += key.length + value.length;
        long index = Keys.indexOf(key);
        if (Keys.isDocument(key)) {
            if (ownDocument.test(Keys.tokenOf(key))) {
                addDocument(key, new RawDocument(value, 0));
            }
        } else if (index < 0) {
            if (ownGuard.test(Keys.tokenOf(key))) {
                add(
                        ReadRequest.Checked.GUARDS,
                        index & Long.MAX_VALUE,
                        Keys.concat(key, Arrays.copyOf(value, value.length - Long.BYTES)));
            }
        } else if (ownDocument.test(collection.tokenAt(key, key.length - LocalIndex.locatorLength(value)))) {
            add(ReadRequest.Checked.ENTRIES, index, key);
        }
        return true;
    }

    private void addDocument(byte[] key, RawDocument document) {
        add(ReadRequest.Checked.DOCUMENTS, 0, Keys.concat(key, document.toBytes()));
        byte[] locator = LocalCollection.locatorOf(key);
        for (LocalIndex index : collection.indexes()) {
            for (byte[] indexKey : Guards.storedKeys(index.spec(), document)) {
                add(ReadRequest.Checked.ENTRIES_DUE, index.id(), index.entry(indexKey, locator));
                if (collection.guards().covers(index.id())) {
                    add(
                            ReadRequest.Checked.GUARDS_DUE,
                            index.id(),
                            Keys.concat(Keys.guard(collection.id(), index.id(), indexKey), locator));
                }
            }
        }
    }

    private void add(ReadRequest.Checked of, long index, byte[] content) {
        sums.merge(
                new Subject(of, index),
                new ReadRequest.Checksum(of, index, 1, Token.of(content).high()),
                ReadRequest.Checksum::plus);
    }
}
