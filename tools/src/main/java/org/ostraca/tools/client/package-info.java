/** What the commands that are clients of a cluster share: their options, and how they connect. */
@NullMarked
package org.ostraca.tools.client;

import org.jspecify.annotations.NullMarked;
