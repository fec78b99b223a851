/** Files that survive a crash, and show when they are damaged. */
@NullMarked
package org.ostraca.wire.file;

import org.jspecify.annotations.NullMarked;
