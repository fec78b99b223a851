/** The choice of how one shard reads its documents. It keeps no statistics and no cache: where several plans may be
 * best, it tries them on the data. Every plan for a request gives the same matches. */
@NullMarked
package org.ostraca.planner.access;

import org.jspecify.annotations.NullMarked;
