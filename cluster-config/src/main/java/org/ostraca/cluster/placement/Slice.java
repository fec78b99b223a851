package org.ostraca.cluster.placement;

/** What one move takes from a shard to another. */
public sealed interface Slice permits BucketRange, CollectionRange {
    /** Whether it has this collection's document or guard with the token. */
    boolean contains(long collection, Token token);

    boolean overlaps(long collection, Scope scope);
}
