/**
 * The JavaScript sandbox: QuickJS, compiled to WebAssembly and from there to Java. This is the only package that sees
 * those libraries.
 *
 * <p>All of the engine's state lies in one {@link org.ostraca.script.PagedMemory}. Every call starts from an image of
 * it in which the script has just been compiled, and its changes are thrown away, so no call sees anything of another.
 * The engine's only ways out are the requests that {@link org.ostraca.script.Run} answers, which trusts none of them.
 *
 * <p>A script runs on the calling thread, which must be a worker of a pool.
 */
@NullMarked
package org.ostraca.script;

import org.jspecify.annotations.NullMarked;
