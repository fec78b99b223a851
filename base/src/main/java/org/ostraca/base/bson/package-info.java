/**
 * BSON as bytes. A document is checked once, where it enters from a client, and trusted from then on: it travels to
 * disk and back undecoded, and code that needs a field reads only that field. Everything here is safe on any thread.
 */
@NullMarked
package org.ostraca.base.bson;

import org.jspecify.annotations.NullMarked;
