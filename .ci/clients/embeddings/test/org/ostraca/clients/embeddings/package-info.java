/** The vector stores of LangChain4j and Spring AI, tested against the server that {@code OSTRACA_URI} names. */
@NullMarked
package org.ostraca.clients.embeddings;

import org.jspecify.annotations.NullMarked;
