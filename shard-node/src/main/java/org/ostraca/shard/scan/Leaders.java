package org.ostraca.shard.scan;

import java.util.Arrays;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.planner.access.AccessRequest;
import org.ostraca.query.sort.SortOrder;

/** Tells which matches of a collection scan can still be among the first few of its sort, so that no other is fetched. */
final class Leaders {
    private static final int MAX_WANTED = 1_000;

    /** Longer keys are cut. A match is ruled out only by a key that is lower even so. */
    private static final int MAX_KEY_BYTES = 64;

    /** Reading the fields of a larger one is left to the sort, which makes room for that. */
    private static final int MAX_DOCUMENT_BYTES = 16 * 1024;

    private final SortOrder sort;
    private final long wanted;

    /** The lowest keys so far, highest first. */
    private final PriorityQueue<byte[]> keys = new PriorityQueue<>((one, other) -> Arrays.compareUnsigned(other, one));

    private Leaders(SortOrder sort, long wanted) {
        this.sort = sort;
        this.wanted = wanted;
    }

    /** Null if there is nothing to gain. */
    static @Nullable Leaders of(AccessPlan plan, AccessRequest request) {
        SortOrder sort = request.sort();
        return sort != null
                        && plan.kind() == AccessPlan.Kind.DOCUMENTS
                        && request.reads().isAll()
                        && request.wanted() > 0
                        && request.wanted() <= MAX_WANTED
                        && !sort.usesMetadata()
                ? new Leaders(sort, request.wanted())
                : null;
    }

    /** The document has at least the fields of the sort. */
    boolean admits(RawDocument document) {
        if (document.byteLength() > MAX_DOCUMENT_BYTES) {
            return true;
        }
        byte[] key = sort.key(document);
        if (keys.size() == wanted) {
            byte[] last = keys.element();
            // The sort is stable, so an equal key loses too.
            int order = Arrays.compareUnsigned(key, 0, Math.min(key.length, MAX_KEY_BYTES), last, 0, last.length);
            if (order > 0 || (order == 0 && key.length < MAX_KEY_BYTES)) {
                return false;
            }
            keys.remove();
        }
        keys.add(key.length > MAX_KEY_BYTES ? Arrays.copyOf(key, MAX_KEY_BYTES) : key);
        return true;
    }
}
