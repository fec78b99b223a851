/** The measurements of {@code scripts/scale}: what shards, collections and distance cost real processes. None is a test. */
@NullMarked
package org.ostraca.server.scale;

import org.jspecify.annotations.NullMarked;
