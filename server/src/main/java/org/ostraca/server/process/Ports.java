package org.ostraca.server.process;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/** Finds out that a port is taken before the data folder is touched, and without letting a client in. */
public final class Ports {
    private Ports() {}

    public static void checkFree(InetSocketAddress address) throws IOException {
        try (Socket neverListening = new Socket()) {
            neverListening.setReuseAddress(true);
            neverListening.bind(address);
        } catch (IOException e) {
            throw new IOException(
                    "Cannot listen on " + Hosts.beforePort(address.getHostString()) + ":" + address.getPort() + ": "
                            + e.getMessage(),
                    e);
        }
    }
}
