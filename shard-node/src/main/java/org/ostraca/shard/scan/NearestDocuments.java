package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.index.vector.SegmentSearch;
import org.ostraca.query.vector.Nearest;

/** The nearest matches so far, each as the snapshot has it. */
final class NearestDocuments {
    /** Beyond this, documents are fetched again when they are wanted. */
    private static final int MAX_KEPT_BYTES = 512 * 1024;

    private static final int KEY_BYTES = 128;
    private static final Comparator<Found> FARTHEST_FIRST = Comparator.comparingDouble(Found::closeness)
            .thenComparing(Found::key, (one, other) -> Arrays.compareUnsigned(other, one));

    private final ScanTarget target;
    private final PreparedQuery query;
    private final Nearest nearest;
    private final @Nullable List<String> read;
    private final Reservation memory;
    private final ScanCounts fetch;
    private final int limit;
    /** Whether nodes hold all that is read. */
    private final boolean covered;

    private final PriorityQueue<Found> best = new PriorityQueue<>(FARTHEST_FIRST);
    private final Deque<Found> inOrder = new ArrayDeque<>();
    private final Set<ByteBuffer> seen = new HashSet<>();
    private long keptBytes;

    private record Found(
            byte[] key, double closeness, @Nullable RawDocument document) {}

    /** @param read the top-level fields that the query reads, or null for all */
    NearestDocuments(
            ScanTarget target,
            PreparedQuery query,
            Nearest nearest,
            @Nullable List<String> read,
            Reservation memory,
            ScanCounts fetch) {
        this.target = target;
        this.query = query;
        this.nearest = nearest;
        this.read = read;
        this.memory = memory;
        this.fetch = fetch;
        limit = nearest.query().limit();
        covered = read != null
                && requireNonNull(target.indexOf(nearest).spec().vectors())
                        .filtered()
                        .containsAll(read);
    }

    /** Whether it has enough that are at least so near. */
    boolean isSettled(double closeness) {
        return best.size() == limit && best.element().closeness >= closeness;
    }

    int seen() {
        return seen.size();
    }

    boolean hasSeen(byte[] locator) {
        return !seen.isEmpty() && seen.contains(ByteBuffer.wrap(locator));
    }

    /** Null if it has seen the document before. */
    private byte @Nullable [] keyIfNew(byte[] locator) {
        if (!seen.add(ByteBuffer.wrap(locator))) {
            return null;
        }
        query.context().checkInterrupt();
        memory.require(KEY_BYTES + locator.length);
        return target.collection.documentKey(locator);
    }

    /** Looks at a document in scope for which no node can speak. All such must come before any node. */
    void check(byte[] locator) {
        byte[] key = keyIfNew(locator);
        RawDocument document = key == null ? null : fetch(key);
        if (key != null && document != null && query.filter().matches(document)) {
            offer(key, document);
        }
    }

    /** Takes a node, if its document is known or found to match. */
    void offer(SegmentSearch.Hit node, boolean matches) {
        byte[] key = keyIfNew(node.locator());
        if (key != null && matches) {
            add(key, node.closeness(), covered ? node.fields() : null);
        } else if (key != null) {
            RawDocument document = fetch(key);
            if (document != null && query.filter().matches(document)) {
                add(key, node.closeness(), document);
            }
        }
    }

    /** Takes a match that it has not seen before. */
    void offer(byte[] key, RawDocument document) {
        add(key, nearest.closeness(document), document);
    }

    private @Nullable RawDocument fetch(byte[] key) {
        byte[] value = target.view.get(key);
        if (value == null) {
            return null;
        }
        RawDocument document = new RawDocument(value, 0);
        fetch.documents++;
        fetch.bytes += document.byteLength();
        return document;
    }

    private void add(byte[] key, double closeness, @Nullable RawDocument document) {
        if (Double.isNaN(closeness) || (best.size() == limit && closeness < best.element().closeness)) {
            return;
        }
        RawDocument kept = whatIsRead(document);
        if (kept != null && keptBytes + kept.byteLength() <= MAX_KEPT_BYTES && memory.tryAdd(kept.byteLength())) {
            keptBytes += kept.byteLength();
        } else {
            kept = null;
        }
        best.add(new Found(key, closeness, kept));
        if (best.size() > limit) {
            best.remove();
        } else {
            memory.require(KEY_BYTES + key.length);
        }
    }

    /** Whatever reshapes a document would decode its vector. */
    private @Nullable RawDocument whatIsRead(@Nullable RawDocument document) {
        return document == null || read == null ? document : new RawDocument(document.excerpt(read), 0);
    }

    boolean isEmpty() {
        return best.isEmpty() && inOrder.isEmpty();
    }

    /** Gives up the nearest, once the search has ended. A document is missing only if its collection has gone, which the caller checks. */
    @Nullable
    Row next() {
        while (!best.isEmpty()) {
            inOrder.addFirst(best.remove());
        }
        Found next = inOrder.poll();
        RawDocument document =
                next == null ? null : next.document != null ? next.document : whatIsRead(fetch(next.key));
        if (next == null || document == null) {
            return null;
        }
        Row row = Row.at(next.key);
        row.document = document;
        nearest.assume(document, next.closeness);
        return row;
    }
}
