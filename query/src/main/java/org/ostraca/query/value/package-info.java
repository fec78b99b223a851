/** What several families of operators share: checks of operands, regular expressions, and paths through arrays. */
@NullMarked
package org.ostraca.query.value;

import org.jspecify.annotations.NullMarked;
