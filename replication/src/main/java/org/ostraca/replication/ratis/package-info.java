/**
 * The log on Apache Ratis, which no other package sees.
 *
 * <h2>Directory</h2>
 *
 * A group's UUID is derived from its name.
 *
 * <pre>
 * UUID.group               name, node id and members: see GroupDescriptor
 * UUID.state               term, vote, and how far the log is synced: see HardState
 * UUID/current/log_*       Ratis's log segments; entries hold Fragments
 * UUID/current/raft-meta*  what Ratis needs to start, written anew before each start
 * UUID/sm/TERM_INDEX/      the latest checkpoint, which covers at least the log up to INDEX
 * UUID/tmp/                checkpoints being written or received; emptied at start
 * UUID/sm.tmpDATE/         the previous sm, for a moment while another takes its place
 * </pre>
 *
 * <h2>Threads</h2>
 *
 * Besides Ratis's own, each group has the thread of its lease, and one that takes
 * checkpoints. Ratis calls back while holding its server's lock, so those callbacks never wait for the state.
 */
@NullMarked
package org.ostraca.replication.ratis;

import org.jspecify.annotations.NullMarked;
