/**
 * MongoDB's wire protocol, as a server: OP_MSG, OP_COMPRESSED, and OP_QUERY for the handshake.
 *
 * <p>Each connection lives on one event loop and runs one command at a time, in the order sent. A message that is
 * framed properly but cannot be understood gets an error and the connection goes on. One that puts the framing itself in
 * doubt gets an error and the connection closes.
 */
@NullMarked
package org.ostraca.wire;

import org.jspecify.annotations.NullMarked;
