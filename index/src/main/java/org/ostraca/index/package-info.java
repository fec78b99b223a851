/**
 * Index definitions, and for each kind of index a method that makes a document's keys and turns a filter into scans of
 * them. A complete match never misses a document that the filter accepts. All but readers and builders is immutable.
 */
@NullMarked
package org.ostraca.index;

import org.jspecify.annotations.NullMarked;
