/**
 * One tree of memory contexts for each process, and the disk behind it.
 *
 * <p>{@link org.ostraca.base.memory.MemoryTree} is the tree. Under its queries, each operation has a
 * {@link org.ostraca.base.memory.Workspace}, and each operator a {@link org.ostraca.base.memory.Reservation} in that.
 * Closing a workspace frees whatever its operators left. Nothing here blocks, so any thread may reserve.
 */
@NullMarked
package org.ostraca.base.memory;

import org.jspecify.annotations.NullMarked;
