package org.ostraca.tools.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.time.Instant;

/** Serves a follower's one metric to Prometheus. */
final class BackupMetrics implements AutoCloseable {
    private static final String NAME = "ostraca_backup_last_change_timestamp_seconds";

    private final HttpServer server;

    BackupMetrics(InetSocketAddress address, Follower follower) throws IOException {
        server = HttpServer.create(address, 0);
        server.createContext("/metrics", exchange -> {
            Instant until = follower.backedUpUntil();
            byte[] text = ("# HELP " + NAME + " The latest time that can be restored, or 0\n# TYPE " + NAME + " gauge\n"
                            + NAME + " "
                            + (until == null ? BigDecimal.ZERO : BigDecimal.valueOf(until.toEpochMilli() - 1, 3))
                            + "\n")
                    .getBytes(UTF_8);
            exchange.getResponseHeaders().add("Content-Type", "text/plain; version=0.0.4");
            exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, text.length);
            try (OutputStream body = exchange.getResponseBody()) {
                body.write(text);
            }
        });
        server.start();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
