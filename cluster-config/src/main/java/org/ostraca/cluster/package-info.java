/** What a router or a node needs to be a part of a cluster. */
@NullMarked
package org.ostraca.cluster;

import org.jspecify.annotations.NullMarked;
