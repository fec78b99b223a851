/** Uniqueness across shards. It is pure, and safe on any thread. */
@NullMarked
package org.ostraca.cluster.guard;

import org.jspecify.annotations.NullMarked;
