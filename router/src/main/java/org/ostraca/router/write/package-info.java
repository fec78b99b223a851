/**
 * Writes across shards. A client's write holds no thread; the writers of {@code $out} and {@code $merge} block, on the
 * pool that runs their pipeline. A statement is sent again only after a refusal, or when a retry record makes that
 * harmless.
 */
@NullMarked
package org.ostraca.router.write;

import org.jspecify.annotations.NullMarked;
