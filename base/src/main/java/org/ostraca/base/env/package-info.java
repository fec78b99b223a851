/**
 * The one source of time, timers, threads and randomness. Code is given an {@link org.ostraca.base.env.Env}, and waits only
 * through it, never while it holds a monitor. So the simulator can run it one step at a time.
 */
@NullMarked
package org.ostraca.base.env;

import org.jspecify.annotations.NullMarked;
