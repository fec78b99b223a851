/**
 * What operators ask to find the cause of a slow request: running operations, sessions, shapes of queries and advice
 * on indexes. Each router knows its own clients, and the one that is asked gathers from the others and from the
 * nodes. Whatever gathers blocks, and so runs on a pool.
 */
@NullMarked
package org.ostraca.router.diagnosis;

import org.jspecify.annotations.NullMarked;
