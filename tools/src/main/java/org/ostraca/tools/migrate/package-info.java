/**
 * Moves a live MongoDB or Ostraca into a cluster. A change event says only which document to read again, and a change of
 * definitions only to compare them, so every step can be repeated and the target converges on the source.
 */
@NullMarked
package org.ostraca.tools.migrate;

import org.jspecify.annotations.NullMarked;
