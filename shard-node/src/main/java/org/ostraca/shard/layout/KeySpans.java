package org.ostraca.shard.layout;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;

/** Runs of keys in ascending order: those that a copy reads, or a move leaves behind. */
public record KeySpans(List<Span> spans) {
    /** The end is exclusive. */
    public record Span(byte[] from, byte[] to) {
        public static Span of(byte[] prefix, TokenRange tokens) {
            return new Span(Keys.concat(prefix, tokens.from()), Keys.concat(prefix, tokens.to()));
        }

        /** The keys under the prefix whose token, which follows it, lies in the buckets. */
        public static Span of(byte[] prefix, BucketRange buckets) {
            return new Span(
                    Keys.concat(prefix, Token.firstIn(buckets.from()).toBytes()),
                    buckets.to() == BucketRange.BUCKETS
                            ? Keys.afterPrefix(prefix)
                            : Keys.concat(prefix, Token.firstIn(buckets.to()).toBytes()));
        }
    }

    public static KeySpans ofDocuments(LocalCollection collection) {
        return new KeySpans(
                List.of(new Span(collection.documentPrefix(), Keys.afterPrefix(collection.documentPrefix()))));
    }

    public static KeySpans ofDocuments(LocalCollection collection, Slice slice) {
        if (slice instanceof CollectionRange range) {
            return new KeySpans(
                    range.collection() == collection.id()
                            ? List.of(Span.of(collection.documentPrefix(), range.tokens()))
                            : List.of());
        }
        return new KeySpans(
                collection.definition().placement().isRanged()
                        ? List.of()
                        : List.of(Span.of(collection.documentPrefix(), (BucketRange) slice)));
    }

    /** The documents and guards, in the slice, of all collections that serve. */
    public static KeySpans ofSlice(Collection<LocalCollection> collections, Slice slice) {
        List<Span> spans = new ArrayList<>();
        for (LocalCollection collection : collections) {
            if (collection.phase().servesReads()) {
                spans.addAll(ofDocuments(collection, slice).spans);
                if (slice instanceof BucketRange buckets) {
                    collection
                            .guards()
                            .indexes()
                            .forEach(index -> spans.add(Span.of(Keys.guards(collection.id(), index.id()), buckets)));
                }
            }
        }
        spans.sort(Comparator.comparing(Span::from, Arrays::compareUnsigned));
        return new KeySpans(spans);
    }

    /** Offers each key from the position on, with its value, until one is declined. Returns that key, or null at the end. */
    public byte @Nullable [] visit(StoreView view, byte @Nullable [] position, BiPredicate<byte[], byte[]> taker) {
        for (Span span : spans) {
            byte[] from = position != null && Arrays.compareUnsigned(position, span.from) > 0 ? position : span.from;
            if (Arrays.compareUnsigned(from, span.to) >= 0) {
                continue;
            }
            try (EngineCursor cursor = view.scan(from, span.to, false)) {
                while (cursor.next()) {
                    byte[] key = cursor.key();
                    if (!taker.test(key, cursor.value())) {
                        return key;
                    }
                }
            }
        }
        return null;
    }
}
