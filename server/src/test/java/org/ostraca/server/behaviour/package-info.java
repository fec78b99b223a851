/** What clients see, through the Java driver, of a cluster in the test's JVM whose messages a test can hold or lose. */
package org.ostraca.server.behaviour;
