/**
 * What Ostraca puts on top of any Raft log: numbered batches, the leader's lease and ceiling, and the order of the calls to
 * a state. Ratis and the simulator each supply a {@link org.ostraca.replication.lease.RaftRole}. A group has one thread here,
 * which changes leaderships and appends for callers who cannot block.
 */
@NullMarked
package org.ostraca.replication.lease;

import org.jspecify.annotations.NullMarked;
