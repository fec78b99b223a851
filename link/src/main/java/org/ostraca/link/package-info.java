/**
 * The link between Ostraca's processes: typed requests and replies, many at a time on one connection.
 *
 * <p>A frame is a 32-bit length, a version byte, a kind byte, a 64-bit call id, the sender's clock and a BSON body.
 * Every frame carries the clock, so a process is ahead of all that it has heard of. Handlers and replies run on event
 * loops and must not block.
 */
@NullMarked
package org.ostraca.link;

import org.jspecify.annotations.NullMarked;
