/**
 * MongoDB's query language as pure code: no storage and no network. It runs on the caller's thread, except that a
 * regular expression that overflows the stack is retried on a thread with a deeper one.
 *
 * <p>Filters, updates, expressions and pipelines are parsed once into immutable trees. Documents passed in are never
 * changed. A missing value is Java's {@code null}, which differs from BSON's null.
 */
@NullMarked
package org.ostraca.query;

import org.jspecify.annotations.NullMarked;
