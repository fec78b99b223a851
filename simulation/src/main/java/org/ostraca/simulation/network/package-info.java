/** The simulated network: machines, the cuts between them, and the links and membership on top. */
@NullMarked
package org.ostraca.simulation.network;

import org.jspecify.annotations.NullMarked;
