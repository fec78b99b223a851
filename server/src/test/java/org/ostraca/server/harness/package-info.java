/** What the other tests share: clusters in this JVM or in processes, background clients, and assertions. */
package org.ostraca.server.harness;
