/**
 * Index definitions, the keys that a document has in them, and the planner that turns a filter into key ranges.
 * A plan never misses a matching document unless a hint forces a sparse or partial index. All of it is immutable.
 */
@NullMarked
package org.ostraca.index;

import org.jspecify.annotations.NullMarked;
