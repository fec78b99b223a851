/** {@code ostraca demo}: a plain client that shows a bad shard key and its cure. It writes only a collection that it made. */
@NullMarked
package org.ostraca.tools.demo;

import org.jspecify.annotations.NullMarked;
