/** Keys, certificates and passwords: reading their files, making them, and turning them into TLS.  */
@NullMarked
package org.ostraca.server.secret;

import org.jspecify.annotations.NullMarked;
