/** Runs plans. A running plan is a lazy stream that belongs to one thread at a time. */
@NullMarked
package org.ostraca.execution;

import org.jspecify.annotations.NullMarked;
