package org.ostraca.cluster.placement;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The part of a collection that one request may touch: some logical shards, or else whole runs of buckets or of a ranged key.
 *
 * @param prefixes if there are any, nothing else in the buckets can match
 */
public record Scope(List<Token> tokens, List<BucketRange> buckets, List<Prefix> prefixes, List<TokenRange> ranges) {
    public static final Scope ALL_BUCKETS = new Scope(List.of(), List.of(BucketRange.ALL));
    public static final Scope ALL_RANGES = ofRanges(List.of(TokenRange.ALL));

    public Scope(List<Token> tokens, List<BucketRange> buckets) {
        this(tokens, buckets, List.of(), List.of());
    }

    public static Scope of(Token token) {
        return new Scope(List.of(token), List.of());
    }

    public static Scope ofRanges(List<TokenRange> ranges) {
        return new Scope(List.of(), List.of(), List.of(), ranges);
    }

    /** Whether a collection's own ranges place it, and not the buckets. */
    public boolean isRanged() {
        return tokens.isEmpty() ? !ranges.isEmpty() : tokens.get(0).isRanged();
    }

    /** The one logical shard, if that is all there is. */
    public @Nullable Token onlyToken() {
        return tokens.size() == 1 ? tokens.get(0) : null;
    }

    /** A test for membership that is cheap to apply many times. */
    public Predicate<Token> membership() {
        if (tokens.isEmpty()) {
            return token -> covers(buckets, ranges, token);
        }
        return Set.copyOf(tokens)::contains;
    }

    public boolean isWithin(List<BucketRange> ownedBuckets, List<TokenRange> ownedRanges) {
        for (Token token : tokens) {
            if (!covers(ownedBuckets, ownedRanges, token)) {
                return false;
            }
        }
        for (BucketRange wanted : buckets) {
            if (ownedBuckets.stream().noneMatch(range -> range.contains(wanted))) {
                return false;
            }
        }
        for (TokenRange wanted : ranges) {
            TokenRange owned = TokenRange.find(ownedRanges, wanted.from());
            if (!wanted.isEmpty() && (owned == null || !owned.contains(wanted))) {
                return false;
            }
        }
        return true;
    }

    private static boolean covers(List<BucketRange> buckets, List<TokenRange> ranges, Token token) {
        if (token.isRanged()) {
            return TokenRange.find(ranges, token.toBytes()) != null;
        }
        for (BucketRange range : buckets) {
            if (range.contains(token.bucket())) {
                return true;
            }
        }
        return false;
    }
}
