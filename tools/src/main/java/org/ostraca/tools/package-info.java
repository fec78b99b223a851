/** Plain clients of a cluster, on the official driver. */
@NullMarked
package org.ostraca.tools;

import org.jspecify.annotations.NullMarked;
