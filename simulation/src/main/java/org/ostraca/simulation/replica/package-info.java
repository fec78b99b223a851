/**
 * What stands in for a node's files, its engine and Ratis. The log is plain Raft with joint consensus, except that an
 * election takes no time. The leases and batches on top of it are the production ones.
 */
@NullMarked
package org.ostraca.simulation.replica;

import org.jspecify.annotations.NullMarked;
