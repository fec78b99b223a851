/**
 * Runs the production routers, shards and coordinator on simulated time, under faults that one seed chooses, and checks what
 * their clients saw. docs/simulation.md is its manual.
 */
@NullMarked
package org.ostraca.simulation;

import org.jspecify.annotations.NullMarked;
