package org.ostraca.shard.scan;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.execution.spill.DuplicateSet;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;

/** Reads an access path and yields the documents that match. While paused, it holds nothing in the engine. */
public final class DocumentScan implements DocumentStream {
    private final AccessPath path;
    private final StoreView view;
    private final Predicate<Token> inScope;
    private final boolean covered;
    private final Deque<Segment> remaining;
    private final DuplicateSet seen;

    private @Nullable NearSearch near;
    private @Nullable EngineCursor cursor;
    private byte @Nullable [] lastKey;
    private byte[] documentKey = {};
    private long keysExamined;
    private long documentsExamined;
    private long bytesExamined;

    /** A matching document and the key that it is stored under. */
    public record Match(byte[] key, RawDocument document) {}

    public DocumentScan(AccessPath path, StoreView view) {
        this.path = path;
        this.view = view;
        seen = new DuplicateSet("The scan", path.query.context().workspace());
        inScope = path.scope.membership();
        covered = path.isCovered();
        remaining = new ArrayDeque<>(path.segments);
        stopNearAt(path.query.query().withoutSkip().limit());
    }

    private void stopNearAt(long wanted) {
        near = NearSearch.of(path, wanted);
        if (near != null) {
            remaining.clear();
        }
    }

    @Override
    public @Nullable RawDocument next() {
        while (!remaining.isEmpty() || (near != null && remaining.addAll(near.widen()))) {
            path.query.context().checkInterrupt();
            RawDocument found = step(remaining.getFirst());
            if (found != null) {
                if (near != null) {
                    near.found(found);
                }
                return found;
            }
        }
        return null;
    }

    public @Nullable Match nextMatch() {
        RawDocument document = next();
        return document == null ? null : new Match(documentKey, document);
    }

    /** The match that the query's sort puts first. Ends the scan. */
    public @Nullable Match first() {
        try {
            stopNearAt(1);
            SortOrder sort = path.query.sort();
            Match best = nextMatch();
            if (best == null || sort == null || path.sorted()) {
                return best;
            }
            byte[] bestKey = sort.key(best.document);
            for (Match match = nextMatch(); match != null; match = nextMatch()) {
                byte[] key = sort.key(match.document);
                if (Arrays.compareUnsigned(key, bestKey) < 0) {
                    best = match;
                    bestKey = key;
                }
            }
            return best;
        } finally {
            close();
        }
    }

    /** Reads one key. */
    private @Nullable RawDocument step(Segment segment) {
        if (segment.to() == null) {
            remaining.removeFirst();
            byte[] value = view.get(segment.from());
            keysExamined += value == null ? 0 : 1;
            return value != null && isNew(segment.from()) ? examine(segment.from(), value) : null;
        }
        if (cursor == null) {
            cursor = view.scan(segment.from(), segment.to(), segment.reverse());
        }
        if (!cursor.next()) {
            close();
            remaining.removeFirst();
            return null;
        }
        lastKey = cursor.key();
        if (segment.entries()) {
            return follow(LocalIndex.locatorOf(lastKey, cursor.value()));
        }
        return isNew(lastKey) ? examine(lastKey, cursor.value()) : null;
    }

    private @Nullable RawDocument follow(byte[] locator) {
        keysExamined++;
        byte[] key = path.collection.documentKey(locator);
        if (!inScope.test(Token.read(locator, 0)) || !isNew(key)) {
            return null;
        }
        if (covered) {
            return RawDocument.EMPTY;
        }
        byte[] value = view.get(key);
        // The document is missing only if its collection or its snapshot went meanwhile, which the caller checks.
        return value == null ? null : examine(key, value);
    }

    private boolean isNew(byte[] key) {
        return !path.mayRepeat() || seen.add(key);
    }

    private @Nullable RawDocument examine(byte[] key, byte[] value) {
        documentsExamined++;
        documentKey = key;
        RawDocument document = new RawDocument(value, 0);
        bytesExamined += document.byteLength();
        return path.query.filter().matches(document) ? document : null;
    }

    /** Lets go of the engine. The scan goes on from here at the next call. */
    public void pause() {
        if (lastKey != null) {
            remaining.addFirst(remaining.removeFirst().after(lastKey));
        }
        close();
    }

    /** What all the reading so far has cost. */
    public long units() {
        return RequestUnits.read(Math.max(keysExamined, documentsExamined), bytesExamined)
                + (path.scope.tokens().isEmpty() ? RequestUnits.FAN_OUT : 0);
    }

    public long keysExamined() {
        return keysExamined;
    }

    public long documentsExamined() {
        return documentsExamined;
    }

    @Override
    public void close() {
        lastKey = null;
        if (cursor != null) {
            cursor.close();
            cursor = null;
        }
    }
}
