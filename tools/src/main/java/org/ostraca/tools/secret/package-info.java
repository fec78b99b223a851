/** Reading the files of keys, certificates and passwords, for servers and clients alike. */
@NullMarked
package org.ostraca.tools.secret;

import org.jspecify.annotations.NullMarked;
