/**
 * Vectors as documents hold them, their similarities, and a search for the nearest. All but a
 * {@code Nearest}, which belongs to one query, is immutable.
 */
@NullMarked
package org.ostraca.query.vector;

import org.jspecify.annotations.NullMarked;
