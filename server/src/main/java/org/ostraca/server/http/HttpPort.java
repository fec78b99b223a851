package org.ostraca.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.OstracaException;
import org.ostraca.router.Router;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.Ports;
import org.ostraca.shard.ShardNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP server. It opens before the rest of the process, so that probes can tell starting from dead. */
public final class HttpPort implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpPort.class);
    private static final int THREADS = 32;
    private static final List<String> PROBES = List.of("/healthz", "/readyz");
    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

    static {
        // The JDK's server has no other way to take limits. Without them, a silent client keeps a thread for ever.
        System.setProperty("sun.net.httpserver.maxReqTime", "10");
        System.setProperty("sun.net.httpserver.maxRspTime", "60");
        System.setProperty("jdk.httpserver.maxConnections", "512");
    }

    private final HttpServer server;
    private final WorkerPool pool = new WorkerPool(SystemEnv.INSTANCE, "http", THREADS);
    private final List<String> hosts;
    private volatile @Nullable Dashboard dashboard;
    private volatile @Nullable ShardNode node;
    private volatile boolean ready;

    /** The hosts are the names by which browsers may reach it, besides localhost and IP addresses. */
    public HttpPort(InetSocketAddress address, List<String> hosts, @Nullable SSLContext tls) throws IOException {
        this.hosts = hosts;
        Ports.checkFree(address);
        if (tls == null) {
            server = HttpServer.create(address, 0);
        } else {
            HttpsServer secure = HttpsServer.create(address, 0);
            secure.setHttpsConfigurator(new HttpsConfigurator(tls));
            server = secure;
        }
        server.createContext("/", this::serve);
        server.setExecutor(task -> pool.submit(() -> {
            task.run();
            return true;
        }));
        server.start();
    }

    public String scheme() {
        return server instanceof HttpsServer ? "https" : "http";
    }

    public int port() {
        return server.getAddress().getPort();
    }

    /** Reports on the parts, and is ready until they begin to stop. */
    public void watch(Parts parts) {
        dashboard = parts.find(Router.class)
                .map(router -> new Dashboard(router.services(), hosts))
                .orElse(null);
        node = parts.find(ShardNode.class).orElse(null);
        ready = true;
        parts.add(() -> ready = false);
    }

    /** After failed logins the reply waits, with no thread. */
    private void serve(HttpExchange exchange) {
        Dashboard cluster = dashboard;
        CompletableFuture<Gate.Visitor> identified = cluster == null
                        || !ready
                        || PROBES.contains(exchange.getRequestURI().getPath())
                ? CompletableFuture.completedFuture(Gate.Visitor.STRANGER)
                : cluster.identify(exchange);
        identified.thenCompose(visitor -> pool.submit(() -> {
            send(exchange, answer(exchange, visitor));
            return true;
        }));
    }

    private static void send(HttpExchange exchange, Reply reply) {
        try (exchange) {
            Headers headers = exchange.getResponseHeaders();
            headers.set("Content-Type", reply.type() + "; charset=utf-8");
            headers.set("Content-Security-Policy", POLICY);
            headers.set("X-Content-Type-Options", "nosniff");
            headers.set("Cross-Origin-Resource-Policy", "same-origin");
            headers.set("Cache-Control", "no-store");
            headers.set("Allow", "GET, HEAD");
            if (reply.status() == HttpURLConnection.HTTP_UNAUTHORIZED) {
                headers.set("WWW-Authenticate", "Basic realm=\"Ostraca\", charset=\"UTF-8\"");
            }
            if (exchange.getRequestMethod().equals("HEAD")) {
                exchange.sendResponseHeaders(reply.status(), -1);
            } else {
                byte[] body = reply.body().getBytes(UTF_8);
                exchange.sendResponseHeaders(reply.status(), body.length);
                exchange.getResponseBody().write(body);
            }
        } catch (IOException e) {
            LOG.debug("An HTTP client left before its reply", e);
        }
    }

    private Reply answer(HttpExchange exchange, Gate.Visitor visitor) {
        if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
            return Reply.text(HttpURLConnection.HTTP_BAD_METHOD, "This port is read-only");
        }
        try {
            return route(exchange.getRequestURI(), visitor);
        } catch (Gate.Refusal refusal) {
            return refusal.reply();
        } catch (OstracaException e) {
            return Reply.text(HttpURLConnection.HTTP_UNAVAILABLE, "The cluster does not answer: " + e.getMessage());
        } catch (RuntimeException e) {
            LOG.error("An HTTP request failed", e);
            return Reply.text(HttpURLConnection.HTTP_INTERNAL_ERROR, "The request failed: see the log");
        }
    }

    private Reply route(URI address, Gate.Visitor visitor) {
        Dashboard cluster = dashboard;
        Reply notReady = Reply.text(HttpURLConnection.HTTP_UNAVAILABLE, "starting or stopping");
        return switch (address.getPath()) {
            case "/healthz" -> Reply.text(HttpURLConnection.HTTP_OK, "alive");
            case "/readyz" -> ready ? Reply.text(HttpURLConnection.HTTP_OK, "ready") : notReady;
            case "/metrics" -> metrics(ready ? cluster : null, visitor);
            default -> {
                if (!ready) {
                    yield notReady;
                }
                yield cluster != null
                        ? cluster.serve(address, visitor)
                        : Reply.text(
                                HttpURLConnection.HTTP_NOT_FOUND,
                                "A node has /healthz, /readyz and /metrics. The dashboard is on the routers");
            }
        };
    }

    private Reply metrics(@Nullable Dashboard cluster, Gate.Visitor visitor) {
        Scrape scrape = new Scrape();
        scrape.gauge("ready", "1 while the process serves", ready ? 1 : 0);
        ShardNode local = node;
        if (ready && local != null) {
            scrape.addReplicas(local.replicas());
        }
        if (cluster != null) {
            cluster.addTo(scrape, visitor);
        } else if (ready && local != null) {
            scrape.addMemory(local.memory());
        }
        return new Reply(HttpURLConnection.HTTP_OK, "text/plain; version=0.0.4", scrape.finish());
    }

    @Override
    public void close() {
        server.stop(0);
        pool.close();
    }
}
