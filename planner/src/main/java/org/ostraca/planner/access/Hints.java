package org.ostraca.planner.access;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Values;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.IndexScan;
import org.ostraca.index.IndexSpec;
import org.ostraca.planner.Query;

/** The client's say in which index is read. */
final class Hints {
    private Hints() {}

    /** The index that the hint names, or null if there is no hint. An empty document is none. */
    static @Nullable AvailableIndex hinted(Query.@Nullable Access access, List<AvailableIndex> visible) {
        BsonValue hint = access == null ? null : access.hint();
        if (hint == null || (hint instanceof BsonDocument pattern && pattern.isEmpty() && !isBounded(access))) {
            return null;
        }
        if (!hint.isString() && !hint.isDocument()) {
            throw ErrorCode.FAILED_TO_PARSE.error("A hint is the name or the key pattern of an index");
        }
        List<AvailableIndex> named =
                visible.stream().filter(index -> names(hint, index)).toList();
        if (named.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error(
                    "The hint " + Values.show(hint) + " does not correspond to an existing index that is visible");
        }
        if (named.size() > 1) {
            throw ErrorCode.INDEX_NOT_FOUND.error(
                    "Several indexes have the key " + Values.show(hint) + ": hint by name");
        }
        return named.get(0);
    }

    static boolean names(BsonValue hint, AvailableIndex index) {
        return names(hint, index.spec());
    }

    static boolean names(BsonValue hint, IndexSpec index) {
        return hint instanceof BsonDocument pattern
                ? index.hasKeyPattern(pattern)
                : index.name().equals(Values.text(hint));
    }

    static boolean isBounded(Query.@Nullable Access access) {
        return access != null && (access.min() != null || access.max() != null);
    }

    /** The plan for {@code min} and {@code max}. */
    static AccessPlan between(AccessRequest request, List<AvailableIndex> visible) {
        Query.Access access = requireNonNull(request.access());
        AvailableIndex index = hinted(access, visible);
        if (index == null) {
            throw HintError.BOUNDS_WITHOUT_HINT.error("min and max need a hint that names their index");
        }
        AccessPlan plain = AccessPlan.withoutIndex(AccessPlan.Kind.DOCUMENTS, request);
        AccessPlan.Branch only = new AccessPlan.Branch(IndexScan.between(index, access.min(), access.max()), null);
        return new AccessPlan(
                AccessPlan.Kind.UNION, List.of(only), plain.filter(), plain.filter(), plain.order(), false);
    }

    private enum HintError implements Coded {
        BOUNDS_WITHOUT_HINT;

        @Override
        public int code() {
            return 51173;
        }
    }
}
