/** A driver on the simulated network, which follows the rules of real ones for retries, sessions and transactions. */
@NullMarked
package org.ostraca.simulation.client;

import org.jspecify.annotations.NullMarked;
