/** The memory that the queries of a process share, and the disk behind it. */
@NullMarked
package org.ostraca.base.memory;

import org.jspecify.annotations.NullMarked;
