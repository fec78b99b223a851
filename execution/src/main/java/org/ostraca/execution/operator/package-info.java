/** One class for each stage that does more than change a document. A compiled pipeline may run many times. Each run is
 * lazy and belongs to one thread at a time, and closing its output closes its input.
 */
@NullMarked
package org.ostraca.execution.operator;

import org.jspecify.annotations.NullMarked;
