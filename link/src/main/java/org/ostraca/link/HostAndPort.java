package org.ostraca.link;

import java.net.InetSocketAddress;

/** An address as people write it: {@code host:port}, with an IPv6 host in brackets. */
public record HostAndPort(String host, int port) {
    private static final int MAX_PORT = 65_535;

    public static HostAndPort parse(String text) {
        String address = text.strip();
        int colon = address.lastIndexOf(':');
        String port = address.substring(colon + 1);
        if (colon < 1 || !port.matches("[0-9]{1,5}") || Integer.parseInt(port) > MAX_PORT) {
            throw new IllegalArgumentException("'" + text + "' is not an address: write host:port");
        }
        return new HostAndPort(address.substring(0, colon), Integer.parseInt(port));
    }

    /** Looks the host up, which may block. */
    public InetSocketAddress resolve() {
        return new InetSocketAddress(host, port);
    }

    public HostAndPort plus(int ports) {
        return new HostAndPort(host, port + ports);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
