/** What stages read, and where their output comes from. Rules and the split decide by this alone. */
@NullMarked
package org.ostraca.planner.analysis;

import org.jspecify.annotations.NullMarked;
