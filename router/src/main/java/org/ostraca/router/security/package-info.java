/**
 * Who a client is and what it may do. {@link org.ostraca.router.security.Security} checks every command against
 * {@link org.ostraca.router.security.Requirements} before its handler runs. Those checks never block. Hashing a
 * password and changing users do, so callers keep them off the event loops.
 */
@NullMarked
package org.ostraca.router.security;

import org.jspecify.annotations.NullMarked;
