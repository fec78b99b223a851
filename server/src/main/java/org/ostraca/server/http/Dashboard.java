package org.ostraca.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.ostraca.router.command.Services;
import org.ostraca.router.monitor.Observer;
import org.ostraca.router.monitor.Overview;
import org.ostraca.router.security.Caller;

/** What only a router serves: the page, the overview that it draws, and the cluster's metrics. */
final class Dashboard {
    private static final Map<String, String> FILES = Map.of(
            "/index.html",
            "text/html",
            "/dashboard.js",
            "text/javascript",
            "/dashboard.css",
            "text/css",
            "/icon.svg",
            "image/svg+xml");

    private final Services services;
    private final Gate gate;
    private final Observer observer;

    Dashboard(Services services, List<String> hosts) {
        this.services = services;
        gate = new Gate(services.security(), hosts);
        observer = new Observer(services.cluster());
    }

    CompletableFuture<Gate.Visitor> identify(HttpExchange request) {
        return gate.identify(request);
    }

    Reply serve(String path, Gate.Visitor visitor) {
        Caller caller = gate.admit(visitor, "listShards", "inprog");
        if (path.equals("/overview.json")) {
            return new Reply(
                    HttpURLConnection.HTTP_OK,
                    "application/json",
                    observer.look().shownTo(caller).toJson());
        }
        String file = path.equals("/") ? "/index.html" : path;
        String type = FILES.get(file);
        if (type == null) {
            return Reply.text(HttpURLConnection.HTTP_NOT_FOUND, "There is no such page");
        }
        try (InputStream content = requireNonNull(Dashboard.class.getResourceAsStream("dashboard" + file))) {
            return new Reply(HttpURLConnection.HTTP_OK, type, new String(content.readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A stranger learns no collection's name. */
    void addTo(Scrape scrape, Gate.Visitor visitor) {
        Optional<Caller> caller = visitor.identity();
        Overview overview = observer.look();
        scrape.addRouter(services.activity());
        scrape.addCluster(overview);
        List<Overview.Detail> open = overview.details().stream()
                .filter(detail -> caller.filter(detail::isOpenTo).isPresent())
                .toList();
        open.forEach(scrape::addCollection);
        scrape.gauge(
                "collections.hidden",
                "Collections that this scraper may not see",
                overview.details().size() - open.size());
    }
}
