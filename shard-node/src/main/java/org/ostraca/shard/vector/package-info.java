/**
 * Keeps each replica's vector segments in step with its documents. Applying only notes which entries of an index change. One
 * task of each index takes those documents into new segments, and another merges segments. Whatever a snapshot can see is in
 * a live node or among the noted changes, or else searches are told to do without the segments.
 */
@NullMarked
package org.ostraca.shard.vector;

import org.jspecify.annotations.NullMarked;
