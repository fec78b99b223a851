/** Pure functions from a history and the last state to the anomalies in them, as sentences. */
@NullMarked
package org.ostraca.simulation.checker;

import org.jspecify.annotations.NullMarked;
