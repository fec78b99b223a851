/** The one exception type and the codes that it carries across every hop to the client. */
@NullMarked
package org.ostraca.base.error;

import org.jspecify.annotations.NullMarked;
