/**
 * The router's view of the cluster: cached definitions, and the way to each shard. The cache is only ever a guess that
 * a shard confirms or refuses, so nothing here needs to hear of changes. Safe on any thread. Only the wait for the
 * catalog at the start of a process blocks.
 */
@NullMarked
package org.ostraca.router.routing;

import org.jspecify.annotations.NullMarked;
