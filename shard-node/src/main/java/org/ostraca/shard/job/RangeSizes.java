package org.ostraca.shard.job;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Heat;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.Snapshot;
import org.ostraca.storage.versioned.VersionedStore;

/** Tells the balancer how collections with ranged keys lie on this shard. Methods may scan, so they run on the pool. */
record RangeSizes(VersionedStore store, AppliedState state) {
    JobRequest.RangeLoads survey() {
        return new JobRequest.RangeLoads(state.collections().stream()
                .filter(collection -> collection.definition().placement().isRanged()
                        && collection.phase().servesReads())
                .map(LocalCollection::id)
                .sorted()
                .map(this::loadOf)
                .toList());
    }

    private JobRequest.RangeLoad loadOf(long id) {
        Tally tally = state.tally(id);
        Heat heat = state.usage(id).heat();
        long operations = heat.operationsPerSecond();
        return new JobRequest.RangeLoad(
                id, tally.bytes(), tally.indexBytes(), operations, operations == 0 ? List.of() : heat.recentPlaces());
    }

    JobRequest.Border findBorder(JobRequest.FindBorder request) {
        LocalCollection collection = state.collection(request.collection());
        if (collection == null) {
            throw JobSteps.overtaken();
        }
        Walk walk = new Walk(request, (ShardKey) collection.definition().placement());
        KeySpans.Span span = KeySpans.Span.of(collection.documentPrefix(), request.range());
        Snapshot snapshot = store.at(store.time());
        JobRequest.Border border = walk.over(snapshot, span);
        if (border != null) {
            return border;
        }
        // The first logical shard is too large to count, so the walk jumps to its end.
        byte[] large = collection.documentKey(requireNonNull(walk.token).toBytes());
        border = walk.over(
                snapshot,
                request.fromTop()
                        ? new KeySpans.Span(span.from(), large)
                        : new KeySpans.Span(Keys.afterPrefix(large), span.to()));
        return requireNonNull(border);
    }

    private static final class Walk {
        private final JobRequest.FindBorder request;
        private final ShardKey key;
        private @Nullable Token token;
        private RawDocument member = RawDocument.EMPTY;
        private long bytes;

        /** A document of the logical shard that lies just above the latest border, and the bytes up to that border. */
        private @Nullable RawDocument aboveBorder;

        private long bytesToBorder;

        Walk(JobRequest.FindBorder request, ShardKey key) {
            this.request = request;
            this.key = key;
        }

        /** Null if it gave up counting within the first logical shard. */
        JobRequest.@Nullable Border over(Snapshot snapshot, KeySpans.Span span) {
            if (Arrays.compareUnsigned(span.from(), span.to()) >= 0) {
                return new JobRequest.Border(null, bytes);
            }
            try (EngineCursor documents = snapshot.scan(span.from(), span.to(), request.fromTop())) {
                while (documents.next()) {
                    RawDocument document = new RawDocument(documents.value(), 0);
                    Token next = Keys.tokenOf(documents.key());
                    if (token != null && !token.equals(next)) {
                        aboveBorder = request.fromTop() ? member : document;
                        bytesToBorder = bytes;
                    }
                    token = next;
                    member = document;
                    bytes += document.byteLength();
                    if (aboveBorder != null && bytes > request.wanted()) {
                        return new JobRequest.Border(key.boundOf(aboveBorder), bytesToBorder);
                    }
                    if (bytes > Math.max(request.wanted(), request.most())) {
                        return null;
                    }
                }
            }
            return new JobRequest.Border(null, bytes);
        }
    }
}
