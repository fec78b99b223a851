/**
 * What the cluster knows about itself: its shards, collections, indexes and jobs. The records are immutable and, through
 * {@link org.ostraca.base.bson.Records}, are also the stored format. The catalog changes only by applying its log.
 */
@NullMarked
package org.ostraca.cluster.catalog;

import org.jspecify.annotations.NullMarked;
