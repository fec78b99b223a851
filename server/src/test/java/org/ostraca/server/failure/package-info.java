/** Real processes and the scripts that start them: killed, refused, short of memory, or behind TLS and HTTP. */
package org.ostraca.server.failure;
