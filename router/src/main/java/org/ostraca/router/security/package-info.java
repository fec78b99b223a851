/**
 * Who a client is and what it may do. Checks of privileges never block. Hashing a password and changing users do, so
 * callers keep them off the event loops.
 */
@NullMarked
package org.ostraca.router.security;

import org.jspecify.annotations.NullMarked;
