package org.ostraca.tools.demo;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoClientException;
import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.ostraca.tools.client.ConnectionOptions;
import org.ostraca.tools.client.Endpoint;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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

    private static final int MIN_DOCUMENTS = 1_000;
    private static final int MAX_DOCUMENTS = 100_000_000;

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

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
        Endpoint cluster;
        try {

            cluster = new Endpoint(connection.uri());
        } catch (IllegalArgumentException e) {
            throw new ParameterException(command, e.getMessage());
        }

        try (MongoClient client = cluster.connect(settings -> settings)) {
            return new Demo(client, documents, command.getOut()).run() ? 0 : 1;
        } catch (MongoClientException e) {
            command.getErr().println(e.getMessage());
        } catch (MongoException e) {
            command.getErr().println("The demo cannot go on: " + e.getMessage());
        }
        return 1;
    }
}
