/** What {@code $group} and its relatives say: a key, and accumulators over expressions. All of it is immutable. */
@NullMarked
package org.ostraca.query.group;

import org.jspecify.annotations.NullMarked;
