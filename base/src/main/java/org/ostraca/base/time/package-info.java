/** The clock that orders writes, and the deadlines that bound operations. Both are safe on any thread. */
@NullMarked
package org.ostraca.base.time;

import org.jspecify.annotations.NullMarked;
