package org.ostraca.server.process;

import java.net.InetSocketAddress;

/** Hosts as they are written before a port, in a URI or in {@code --join}. */
public final class Hosts {
    private Hosts() {}

    /** An IPv6 address goes in brackets, which {@code --bind} and {@code --advertise} may leave out. */
    public static String beforePort(String host) {
        return host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
    }

    /** The host at which a client on this machine reaches what listens on the address. */
    public static String reaching(InetSocketAddress bound) {
        return !bound.isUnresolved() && bound.getAddress().isAnyLocalAddress()
                ? "127.0.0.1"
                : beforePort(bound.getHostString());
    }
}
