/** Opens the engines. */
@NullMarked
package org.ostraca.storage;

import org.jspecify.annotations.NullMarked;
