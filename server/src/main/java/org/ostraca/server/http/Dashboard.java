package org.ostraca.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonInt32;
import org.ostraca.base.bson.Doc;
import org.ostraca.router.command.Services;
import org.ostraca.router.monitor.Observer;
import org.ostraca.router.monitor.Overview;
import org.ostraca.router.monitor.OverviewPage;
import org.ostraca.router.monitor.QueriesPage;
import org.ostraca.router.security.Caller;
import org.ostraca.wire.WireServer;

/** What only a router serves: the page, the overview that it draws, and the cluster's metrics. */
final class Dashboard {
    private static final Map<String, String> FILES = Map.of(
            "/index.html",
            "text/html",
            "/dashboard.js",
            "text/javascript",
            "/cluster.js",
            "text/javascript",
            "/queries.js",
            "text/javascript",
            "/charts.js",
            "text/javascript",
            "/elements.js",
            "text/javascript",
            "/dashboard.css",
            "text/css",
            "/icon.svg",
            "image/svg+xml");

    private final Services services;
    private final Gate gate;
    private final Observer observer;
    private final QueriesPage queries;

    Dashboard(Services services, List<String> hosts) {
        this.services = services;
        gate = new Gate(services.security(), hosts);
        observer = new Observer(services.cluster());
        queries = new QueriesPage(services);
    }

    CompletableFuture<Gate.Visitor> identify(HttpExchange request) {
        return gate.identify(request);
    }

    Reply serve(URI address, Gate.Visitor visitor) {
        String path = address.getPath();
        Caller caller = gate.admit(visitor, "listShards", "inprog");
        Doc data =
                switch (path) {
                    case "/overview.json" -> overview(parametersOf(address), caller);
                    case "/queries.json" -> queries.draw(caller);
                    case "/history.json" -> queries.history();
                    default -> null;
                };
        if (data != null) {
            return new Reply(
                    HttpURLConnection.HTTP_OK, "application/json", data.build().toJson());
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

    private Doc overview(Map<String, String> parameters, Caller caller) {
        String page = parameters.getOrDefault("page", "0");
        if (!page.matches("\\d{1,9}")) {
            throw new Gate.Refusal(HttpURLConnection.HTTP_BAD_REQUEST, "The page must be a number from 0");
        }
        WireServer server = services.activity().server();
        return new OverviewPage(observer, services.cluster().env(), caller)
                .draw(parameters.getOrDefault("search", ""), Integer.parseInt(page))
                .add("port", server == null ? null : new BsonInt32(server.port()));
    }

    private static Map<String, String> parametersOf(URI address) {
        return Stream.of(requireNonNullElse(address.getRawQuery(), "").split("&", -1))
                .map(pair -> pair.split("=", 2))
                .filter(pair -> pair.length == 2)
                .collect(Collectors.toMap(
                        pair -> pair[0], pair -> URLDecoder.decode(pair[1], UTF_8), (first, later) -> first));
    }

    /** A stranger learns no collection's name. */
    void addTo(Scrape scrape, Gate.Visitor visitor) {
        Optional<Caller> caller = visitor.identity();
        Overview overview = observer.look();
        scrape.addRouter(services);
        scrape.addCluster(overview);
        List<Overview.Summary> open = caller.map(overview::openTo).orElse(List.of());
        observer.details(overview, Overview.watched(open)).forEach(scrape::addCollection);
        scrape.gauge(
                "collections.hidden",
                "Collections that this scraper may not see",
                overview.collections().size() - open.size());
    }
}
