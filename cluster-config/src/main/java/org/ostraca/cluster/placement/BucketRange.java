package org.ostraca.cluster.placement;

/** The buckets from {@code from} up to, but not including, {@code to}. */
public record BucketRange(int from, int to) implements Slice {
    public static final int BUCKETS = 1 << 16;
    public static final BucketRange ALL = new BucketRange(0, BUCKETS);

    public boolean contains(int bucket) {
        return from <= bucket && bucket < to;
    }

    public boolean contains(BucketRange other) {
        return from <= other.from && other.to <= to;
    }

    public int size() {
        return to - from;
    }

    public boolean overlaps(BucketRange other) {
        return from < other.to && other.from < to;
    }

    @Override
    public boolean contains(long collection, Token token) {
        return !token.isRanged() && contains(token.bucket());
    }

    @Override
    public boolean overlaps(long collection, Scope scope) {
        return scope.tokens().stream().anyMatch(token -> contains(collection, token))
                || scope.buckets().stream().anyMatch(this::overlaps);
    }
}
