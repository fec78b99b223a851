/**
 * The buckets in which MongoDB keeps time series, and in which its tools dump and restore them. Ostraca stores none:
 * {@code system.buckets.NAME} packs the measurements of {@code NAME} as it is read, and unpacks what is inserted. An
 * object here belongs to one thread at a time.
 */
@NullMarked
package org.ostraca.router.series;

import org.jspecify.annotations.NullMarked;
