package org.ostraca.index;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;

/**
 * A finished index, as one scan finds it on one shard. In an entry, a token and then mostly the {@code _id} follow the key.
 *
 * @param multikeyFields the union of {@link IndexKeys#multikeyFields} over every document that it has held
 * @param clustered whether its entries are the documents themselves
 * @param token given if the scan stays in one logical shard, whose entries of one key lie together
 * @param idCollation that of the {@code _id} after the token, or null if something else stands there
 */
public record AvailableIndex(
        IndexSpec spec,
        long multikeyFields,
        boolean clustered,
        byte @Nullable [] token,
        @Nullable Collation idCollation) {
    /** The ways in which it can look for the documents that meet the clauses. */
    public List<IndexMatch> match(Conjunction filter) {
        return spec.method().match(new MatchBuilder(this, filter));
    }

    boolean isMultikey(int field) {
        return (multikeyFields >> field & 1) != 0;
    }
}
