/**
 * Writes on a shard's leader: decide, replicate, apply.
 *
 * <p>One {@link org.ostraca.shard.write.ShardWriter} thread decides everything in order, against a
 * {@link org.ostraca.shard.write.Draft} that includes the batches still in flight. A decision checks all that can fail
 * before it changes anything. No answer, not even an error, leaves before the batches that it read are applied.
 */
@NullMarked
package org.ostraca.shard.write;

import org.jspecify.annotations.NullMarked;
