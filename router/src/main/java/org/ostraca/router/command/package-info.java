/**
 * What a row of the command table is, the dispatcher that enforces it before its handler runs, and what a router keeps
 * about its commands. Dispatch happens on an event loop, so a handler returns a future or runs on the pool.
 */
@NullMarked
package org.ostraca.router.command;

import org.jspecify.annotations.NullMarked;
