/** The rewrites. A rule is a pure function that keeps a pipeline's results, in their order. It may spare a document an
 * expression that would have failed on it, but never brings one to a document that it would not have met.
 */
@NullMarked
package org.ostraca.planner.rule;

import org.jspecify.annotations.NullMarked;
