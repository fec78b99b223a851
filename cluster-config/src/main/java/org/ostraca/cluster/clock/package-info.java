/**
 * The cluster's date. The catalog's nodes vote on it with their hosts' clocks, and every process follows the result, so
 * that one wrong clock moves no timestamp and expires no document.
 */
@NullMarked
package org.ostraca.cluster.clock;

import org.jspecify.annotations.NullMarked;
