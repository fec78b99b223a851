/**
 * The log on Apache Ratis, which no other package sees.
 *
 * <h2>Directory</h2>
 *
 * A group's UUID is derived from its name.
 *
 * <pre>
 * UUID.group               name, node id and first members: see GroupDescriptor
 * UUID/current/            Ratis's term, vote, members and log segments; entries hold Fragments
 * UUID/sm/TERM_INDEX/      the latest checkpoint, which covers at least the log up to INDEX
 * UUID/tmp/                checkpoints being written or received; emptied at start
 * UUID/sm.tmpDATE/         the previous sm, for a moment while Ratis installs a received checkpoint
 * </pre>
 *
 * <h2>Threads</h2>
 *
 * Besides Ratis's own, each group has one thread that changes leaderships and appends for callers who cannot block, and one that takes
 * checkpoints. Ratis calls back while holding its server's lock, so those callbacks never wait for the state.
 */
@NullMarked
package org.ostraca.replication.ratis;

import org.jspecify.annotations.NullMarked;
