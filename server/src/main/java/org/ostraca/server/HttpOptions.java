package org.ostraca.server;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.http.HttpPort;
import org.ostraca.server.process.BadOption;
import org.ostraca.server.process.Limits;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The options of the HTTP port. */
final class HttpOptions {
    private static final Logger LOG = LoggerFactory.getLogger(HttpOptions.class);

    @Option(
            names = "--http-port",
            paramLabel = "PORT|off",
            order = 80,
            description =
                    "The port for /healthz, /readyz, /metrics and a router's dashboard; 0 picks a free one. Default: off, and for up the one after --port")
    private @Nullable String port;

    @Option(
            names = "--http-hosts",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            paramLabel = "NAME",
            order = 81,
            description = "More host names that the dashboard answers to without --auth.")
    private List<String> hosts = new ArrayList<>();

    /** Returns null if it is off. A default port that is taken gives way to a free one, since nobody asked for it. */
    @Nullable
    HttpPort open(String bind, String advertised, @Nullable Integer standard, @Nullable SSLContext tls)
            throws IOException {
        List<String> names = Stream.concat(
                        Stream.of(bind, advertised), hosts.stream().map(String::strip))
                .toList();
        if (port != null) {
            return port.equalsIgnoreCase("off")
                    ? null
                    : new HttpPort(new InetSocketAddress(bind, number(port)), names, tls);
        }
        if (standard == null) {
            return null;
        }
        try {
            return new HttpPort(new InetSocketAddress(bind, standard), names, tls);
        } catch (IOException taken) {
            HttpPort other = new HttpPort(new InetSocketAddress(bind, 0), names, tls);
            LOG.warn("{}. HTTP is on port {} instead", taken.getMessage(), other.port());
            return other;
        }
    }

    private static int number(String port) {
        if (!port.matches("\\d{1,9}")) {
            throw new BadOption("--http-port takes a port or off, not '" + port + "'");
        }
        return Limits.within("--http-port", Integer.parseInt(port), 0, Limits.MAX_PORT);
    }
}
