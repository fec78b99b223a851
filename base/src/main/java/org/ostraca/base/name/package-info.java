/** The names of collections and of nodes. */
@NullMarked
package org.ostraca.base.name;

import org.jspecify.annotations.NullMarked;
