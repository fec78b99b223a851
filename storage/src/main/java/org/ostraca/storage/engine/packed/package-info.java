/**
 * Keeps runs of similar entries in columns, beneath the {@link org.ostraca.storage.engine.Engine} interface. Packing is a
 * replica's own affair, like a compaction: it changes no key and no value that a reader sees.
 *
 * <p>A <i>region</i> is all keys with a prefix that was given to {@code pack}. A <i>run</i> is the keys of a region that
 * differ only in their last 16 bytes. A <i>pack</i> holds some neighbouring entries of one run, and no two packs overlap.
 * Writes go to <i>loose</i> entries under their own keys, which hide what a pack has there; an empty one is a deletion.
 *
 * <p>One thread writes, one at a time packs, and any reads. A reader looks at loose entries before it looks at packs,
 * so it cannot miss an entry on its way from the one to the other.
 */
@NullMarked
package org.ostraca.storage.engine.packed;

import org.jspecify.annotations.NullMarked;
