package org.ostraca.shard.job;

import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.Stream;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.DiskSpace;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.Ownership;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.storage.versioned.VersionedStore;

/** Says how much a shard holds. Methods may scan, so they run on the pool. */
public record ShardSizes(VersionedStore store, AppliedState state) {
    public ReadRequest.Sizes measure(ReadRequest.Measure request, DiskSpace disk, ReplicaVectors vectors) {
        if (state.ownership().equals(Ownership.NONE)) {
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("The shard has not been given its buckets yet");
        }
        List<Tally> all =
                serving().map(collection -> state.tally(collection.id())).toList();
        List<Tally> owned = new ArrayList<>();
        List<Tally> orphans = new ArrayList<>();
        for (long collection : request.collections()) {
            Tally held = state.tally(collection);
            Tally orphaned = orphansOf(collection);
            orphans.add(orphaned);
            owned.add(new Tally(
                    collection,
                    Math.max(0, held.documents() - orphaned.documents()),
                    Math.max(0, held.bytes() - orphaned.bytes()),
                    held.indexes()));
        }

        return new ReadRequest.Sizes(
                owned,
                orphans,
                all.stream()
                        .mapToLong(tally -> tally.bytes() + tally.indexBytes())
                        .sum(),
                all.size(),
                disk.usedBytes(),
                disk.totalBytes(),
                owned.stream().map(this::storedBytes).toList(),
                owned.stream().map(vectors::withFiles).toList());
    }

    private Tally orphansOf(long id) {
        LocalCollection collection = state.collection(id);
        Slice orphaned = state.ownership().orphaned();
        return collection == null || orphaned == null ? Tally.empty(id) : count(collection, orphaned, Long.MAX_VALUE);
    }

    JobRequest.Weight weigh(JobRequest.Weigh request) {
        long bytes = 0;
        for (LocalCollection collection : serving().toList()) {
            Tally all = state.tally(collection.id());
            if (all.bytes() > 0 && bytes <= request.limit()) {
                long documentBytes = count(collection, request.buckets(), request.limit() - bytes)
                        .bytes();
                bytes += documentBytes + (long) ((double) documentBytes / all.bytes() * all.indexBytes());
            }
        }
        return new JobRequest.Weight(bytes);
    }

    JobRequest.Remains remains() {
        return new JobRequest.Remains(
                !state.collections().isEmpty() || store.log().lastChangeUpTo(store.time()) != 0,
                store.log().trimmedUpTo());
    }

    /** A time series is packed, so its size is the engine's to say. Any other counts as its documents' bytes. */
    private long storedBytes(Tally tally) {
        LocalCollection collection = state.collection(tally.collection());
        return collection == null || collection.measurements() == null
                ? tally.bytes()
                : store.sizeOf(collection.documentPrefix(), Keys.afterPrefix(collection.documentPrefix()))
                        .orElse(tally.bytes());
    }

    private Tally count(LocalCollection collection, Slice slice, long maxBytes) {
        if (collection.definition().placement() instanceof Unsharded whole) {
            return slice.contains(collection.id(), whole.token())
                    ? state.tally(collection.id())
                    : Tally.empty(collection.id());
        }
        LongSummaryStatistics sizes = new LongSummaryStatistics();
        KeySpans.ofDocuments(collection, slice).visit(store.at(store.time()), null, (key, value) -> {
            sizes.accept(new RawDocument(value, 0).byteLength());
            return sizes.getSum() <= maxBytes;
        });
        return new Tally(collection.id(), sizes.getCount(), sizes.getSum(), List.of());
    }

    private Stream<LocalCollection> serving() {
        return state.collections().stream()
                .filter(collection -> collection.phase().servesReads());
    }
}
