/**
 * Simulated time, threads and chance. Of all the threads of a run only one moves at a time, so nothing in the simulator
 * takes a lock, and one seed gives one order of events.
 */
@NullMarked
package org.ostraca.simulation.kernel;

import org.jspecify.annotations.NullMarked;
