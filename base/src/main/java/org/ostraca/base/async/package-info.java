/** Small tools for work that waits without holding a thread. */
@NullMarked
package org.ostraca.base.async;

import org.jspecify.annotations.NullMarked;
