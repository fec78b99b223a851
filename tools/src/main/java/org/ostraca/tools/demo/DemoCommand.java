package org.ostraca.tools.demo;

import static java.util.Objects.requireNonNull;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options of the demo, and what it says when it cannot go on. */
@Command(
        name = "demo",
        description =
                "Shows a hot partition in a running cluster, and reshards it away. It makes a collection of its own.")
public final class DemoCommand implements Callable<Integer> {
    private static final int CONNECT_SECONDS = 5;
    private static final int MIN_DOCUMENTS = 1_000;
    private static final int MAX_DOCUMENTS = 100_000_000;

    @Option(
            names = "--uri",
            paramLabel = "URI",
            order = 1,
            description = "The cluster. Default: mongodb://127.0.0.1:27017")
    private String uri = "mongodb://127.0.0.1:27017";

    @Option(
            names = "--documents",
            paramLabel = "N",
            order = 2,
            description = "The size of the catalogue. Default: ${DEFAULT-VALUE}")
    private int documents = 100_000;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() {
        CommandLine command = requireNonNull(spec).commandLine();
        if (documents < MIN_DOCUMENTS || documents > MAX_DOCUMENTS) {
            throw new ParameterException(
                    command,
                    "--documents must be from " + MIN_DOCUMENTS + " to " + MAX_DOCUMENTS + ", not " + documents);
        }
        ConnectionString cluster;
        try {

            cluster = new ConnectionString(uri.strip());
        } catch (IllegalArgumentException e) {
            throw new ParameterException(command, e.getMessage());
        }
        MongoClientSettings settings = MongoClientSettings.builder()
                .applyToClusterSettings(it -> it.serverSelectionTimeout(CONNECT_SECONDS, TimeUnit.SECONDS))
                .applyConnectionString(cluster)
                .build();
        try (MongoClient client = MongoClients.create(settings)) {
            return new Demo(client, documents, command.getOut()).run() ? 0 : 1;
        } catch (MongoTimeoutException e) {
            command.getErr()
                    .println("Nothing answers at " + String.join(",", cluster.getHosts())
                            + ". Start a cluster with ostraca up, or give --uri");
        } catch (MongoException e) {
            command.getErr().println("The demo cannot go on: " + e.getMessage());
        }
        return 1;
    }
}
