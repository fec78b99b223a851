/**
 * Where a document lives. Its shard-key value gives a token. A hashed key's lies in a bucket, and one map gives each bucket to
 * a shard. A ranged key's lies in a range of its collection's own map. Everything here is immutable, and tokens are part of
 * the stored format.
 */
@NullMarked
package org.ostraca.cluster.placement;

import org.jspecify.annotations.NullMarked;
