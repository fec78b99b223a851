/** Files that survive a crash, and show when they are damaged. */
@NullMarked
package org.ostraca.base.file;

import org.jspecify.annotations.NullMarked;
