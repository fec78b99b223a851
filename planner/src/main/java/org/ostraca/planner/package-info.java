/** Plans of reads, which a router makes and sends to shards. All of it is immutable. */
@NullMarked
package org.ostraca.planner;

import org.jspecify.annotations.NullMarked;
