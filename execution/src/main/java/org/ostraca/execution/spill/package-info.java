/**
 * The memory of blocking stages, and where they go when it is not enough.
 *
 * <p>All queries of a process share one {@link org.ostraca.base.memory.Workspace}. A sort or group that is refused
 * memory writes what it holds as a sorted run, and merges its runs at the end. Nobody waits for memory. Apart from the
 * workspace, each object here is used by one thread at a time.
 */
@NullMarked
package org.ostraca.execution.spill;

import org.jspecify.annotations.NullMarked;
