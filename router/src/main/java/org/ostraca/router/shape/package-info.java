/**
 * Queries without their values, and what each shape of query has cost this router. Nothing here keeps a value of a
 * document. All of it is safe on any thread.
 */
@NullMarked
package org.ostraca.router.shape;

import org.jspecify.annotations.NullMarked;
