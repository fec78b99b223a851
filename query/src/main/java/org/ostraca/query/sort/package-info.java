/** Sort specifications, and the key bytes that order documents by them. */
@NullMarked
package org.ostraca.query.sort;

import org.jspecify.annotations.NullMarked;
