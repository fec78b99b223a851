package org.ostraca.cluster.placement;

import org.ostraca.base.name.Namespace;

/** The documents of one collection with a ranged key, from one bound up to another. */
public record CollectionRange(Namespace namespace, long collection, Bound min, Bound max) implements Slice {
    public TokenRange tokens() {
        return min.upTo(max);
    }

    @Override
    public boolean contains(long other, Token token) {
        return other == collection && token.isRanged() && tokens().contains(token.toBytes());
    }

    @Override
    public boolean overlaps(long other, Scope scope) {
        return other == collection
                && (scope.tokens().stream().anyMatch(token -> contains(other, token))
                        || scope.ranges().stream().anyMatch(tokens()::overlaps));
    }
}
