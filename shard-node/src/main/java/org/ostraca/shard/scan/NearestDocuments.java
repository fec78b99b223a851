package org.ostraca.shard.scan;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.query.vector.Nearest;

/** The nearest matches so far. Only a document of the snapshot gets in, by its own vector, whatever suggested it. */
final class NearestDocuments {
    /** Beyond this, documents are fetched again when they are wanted. */
    private static final int MAX_KEPT_BYTES = 512 * 1024;

    private static final int KEY_BYTES = 128;
    private static final Comparator<Found> FARTHEST_FIRST = Comparator.comparingDouble(Found::closeness)
            .thenComparing(Found::key, (one, other) -> Arrays.compareUnsigned(other, one));

    private final ScanTarget target;
    private final PreparedQuery query;
    private final Nearest nearest;
    private final Reservation memory;
    private final ScanCounts fetch;
    private final int limit;
    private final PriorityQueue<Found> best = new PriorityQueue<>(FARTHEST_FIRST);
    private final Set<ByteBuffer> checked = new HashSet<>();
    private long keptBytes;

    record Found(byte[] key, double closeness, @Nullable RawDocument document) {}

    NearestDocuments(ScanTarget target, PreparedQuery query, Nearest nearest, Reservation memory, ScanCounts fetch) {
        this.target = target;
        this.query = query;
        this.nearest = nearest;
        this.memory = memory;
        this.fetch = fetch;
        limit = nearest.query().limit();
    }

    /** Whether it has enough that are at least so near. */
    boolean isSettled(double closeness) {
        return best.size() == limit && best.element().closeness >= closeness;
    }

    boolean hasChecked(byte[] locator) {
        return checked.contains(ByteBuffer.wrap(locator));
    }

    /** Looks at a document in scope, unless it has already. */
    void check(byte[] locator) {
        if (!checked.add(ByteBuffer.wrap(locator))) {
            return;
        }
        query.context().checkInterrupt();
        memory.require(KEY_BYTES + locator.length);
        byte[] key = target.collection.documentKey(locator);
        byte[] value = target.view.get(key);
        if (value != null) {
            RawDocument document = new RawDocument(value, 0);
            fetch.documents++;
            fetch.bytes += document.byteLength();
            if (query.filter().matches(document)) {
                offer(key, document);
            }
        }
    }

    /** Takes a match that it has not seen before. */
    void offer(byte[] key, RawDocument document) {
        double closeness = nearest.closeness(document);
        if (Double.isNaN(closeness) || (best.size() == limit && closeness < best.element().closeness)) {
            return;
        }
        boolean keeps = keptBytes + document.byteLength() <= MAX_KEPT_BYTES && memory.tryAdd(document.byteLength());
        keptBytes += keeps ? document.byteLength() : 0;
        best.add(new Found(key, closeness, keeps ? document : null));
        if (best.size() > limit) {
            best.remove();
        } else {
            memory.require(KEY_BYTES + key.length);
        }
    }

    Deque<Found> inOrder() {
        Deque<Found> found = new ArrayDeque<>(best.size());
        while (!best.isEmpty()) {
            found.addFirst(best.remove());
        }
        return found;
    }
}
