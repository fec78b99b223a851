/**
 * The files of a vector index. A segment holds some documents' vectors, each also as a code of one byte a dimension, and
 * perhaps Lucene's HNSW graph over the codes. Segments never change: a set of dead nodes is laid over them, and merges make
 * new ones. Nothing is synced, since all can be made again from the documents. Searches and builders belong to one thread.
 */
@NullMarked
package org.ostraca.index.vector;

import org.jspecify.annotations.NullMarked;
