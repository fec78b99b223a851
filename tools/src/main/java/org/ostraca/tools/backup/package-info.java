/**
 * Backups, made and restored as a client of a router, so they work from any machine and need only a user's privileges. An
 * archive holds documents and definitions, and nothing of the shards that they lay on.
 */
@NullMarked
package org.ostraca.tools.backup;

import org.jspecify.annotations.NullMarked;
