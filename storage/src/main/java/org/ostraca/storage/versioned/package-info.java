/**
 * Timestamped versions on top of an ordered engine, so that a read at a timestamp sees one state however long it takes.
 *
 * <p>The newest version of a key lies under the key itself: the value, then the 8-byte timestamp of its write. A
 * deletion is a timestamp alone. The version that a write replaced lies in the history under ('H', that write's
 * timestamp, key), so older versions form a chain, and expiry is one range delete.
 * Deletions are listed under ('T', timestamp, key) until they expire. Plain keys have no versions. Scans jump over
 * long runs of deleted keys, which {@code DeadSpans} remembers.
 *
 * <p>One thread applies {@link org.ostraca.storage.versioned.Mutations}; any thread reads.
 */
@NullMarked
package org.ostraca.storage.versioned;

import org.jspecify.annotations.NullMarked;
