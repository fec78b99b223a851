/**
 * Clients that work as applications do and record what they are told, each on a thread of its own. The same ones run in the
 * simulator and, through the Java driver, against real processes.
 */
@NullMarked
package org.ostraca.simulation.workload;

import org.jspecify.annotations.NullMarked;
