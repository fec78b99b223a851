package org.ostraca.shard.write;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.Locked;
import org.ostraca.storage.versioned.StoreView;

/**
 * Holds a collection's logical shards to their limit. Their sizes are not stored: each is counted when a write first
 * grows it, a part in each turn of the writer, and then follows the writes.
 */
final class LogicalSizes {
    private static final int REMEMBERED = 10_000;
    private static final int BYTES_PER_TURN = 4 * 1024 * 1024;

    private final StoreView view;
    private final LocalCollection collection;
    private final Map<Token, Size> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);

    /** The bytes of the documents below a key; of all, if there is no key. */
    private static final class Size {
        private byte @Nullable [] countedUpTo;
        private long bytes;
    }

    LogicalSizes(StoreView view, LocalCollection collection) {
        this.view = view;
        this.collection = collection;
    }

    /** Throws unless the logical shard of this document has room for the growth, which a transaction adds up. */
    void checkRoom(byte[] key, RawDocument document, long growth, @Nullable LocalTransaction transaction) {
        byte[] start = Arrays.copyOf(key, collection.idAt(key, Keys.PREFIX_BYTES));
        long limit = collection.definition().quota().maxLogicalShardBytes();
        if (growth > 0 && sizeOf(start) + growth + (transaction == null ? 0 : transaction.growth(start, 0)) > limit) {
            String which = collection.definition().placement() instanceof ShardKey shardKey
                    ? "The logical shard " + shardKey.valueOf(document).toJson() + " of "
                    : "";
            throw ErrorCode.QUOTA_EXCEEDED.error(which + collection.definition().namespace()
                    + " would grow past its maxLogicalShardBytes, " + limit);
        }
        if (transaction != null) {
            transaction.growth(start, growth);
        }
    }

    void changed(byte[] key, long growth) {
        Size size = leastRecentFirst.get(Keys.tokenOf(key));
        if (size != null && (size.countedUpTo == null || Arrays.compareUnsigned(key, size.countedUpTo) < 0)) {
            size.bytes += growth;
        }
    }

    private long sizeOf(byte[] start) {
        Size size = leastRecentFirst.computeIfAbsent(Keys.tokenOf(start), token -> {
            Size uncounted = new Size();
            uncounted.countedUpTo = start;
            return uncounted;
        });
        if (leastRecentFirst.size() > REMEMBERED) {
            leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next());
        }
        if (size.countedUpTo != null) {
            long end = size.bytes + BYTES_PER_TURN;
            size.countedUpTo = new KeySpans(List.of(new KeySpans.Span(start, Keys.afterPrefix(start))))
                    .visit(view, size.countedUpTo, (key, value) -> {
                        if (size.bytes >= end) {
                            return false;
                        }
                        size.bytes += new RawDocument(value, 0).byteLength();
                        return true;
                    });
        }
        if (size.countedUpTo != null) {
            throw Locked.untilNextTurn();
        }
        return size.bytes;
    }
}
