/** What every part agrees on about values: their order, their key bytes, their arithmetic and their paths. Everything
 * here is immutable and safe on any thread. A missing value is Java's null.
 */
@NullMarked
package org.ostraca.base.value;

import org.jspecify.annotations.NullMarked;
