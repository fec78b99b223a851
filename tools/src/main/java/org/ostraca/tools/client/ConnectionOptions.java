package org.ostraca.tools.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a client command connects. The options of TLS have mongosh's names too, and stand for those of a connection string. */
public final class ConnectionOptions {
    @Option(
            names = "--uri",
            paramLabel = "URI",
            order = 50,
            description =
                    "A router's connection string. Give one with a password as OSTRACA_URI. Default: mongodb://127.0.0.1:27017")
    private String uri = "mongodb://127.0.0.1:27017";

    @Option(names = "--tls", order = 51, description = "Use TLS. Each of the next options does so too.")
    private boolean tls;

    @Option(
            names = {"--tls-ca-file", "--tlsCAFile"},
            paramLabel = "FILE",
            order = 52,
            description = "The authorities to trust, in PEM. Default: those of Java")
    private @Nullable String authorities;

    @Option(
            names = {"--tls-crl-file", "--tlsCRLFile"},
            paramLabel = "FILE",
            order = 53,
            description = "Their revocation lists, in PEM.")
    private @Nullable String revocations;

    @Option(
            names = {"--tls-certificate-key-file", "--tlsCertificateKeyFile"},
            paramLabel = "FILE",
            order = 54,
            description = "The client's own certificate and key, in PEM.")
    private @Nullable String identity;

    @Option(
            names = {"--tls-certificate-key-file-password", "--tlsCertificateKeyFilePassword"},
            paramLabel = "TEXT",
            order = 55,
            description = "Of that key. Other users can see an option, so give it as its variable.")
    private @Nullable String password;

    @Option(
            names = {"--tls-allow-invalid-hostnames", "--tlsAllowInvalidHostnames"},
            order = 56,
            description = "Accept a certificate that is for another host.")
    private boolean anyHost;

    @Option(
            names = {"--tls-allow-invalid-certificates", "--tlsAllowInvalidCertificates"},
            order = 57,
            description = "Accept any certificate.")
    private boolean anyCertificate;

    /** With all the options in it. */
    public String uri() {
        List<String> options = new ArrayList<>();
        BiConsumer<String, @Nullable String> add = (name, value) -> {
            if (value != null) {
                options.add(name + "=" + URLEncoder.encode(value, UTF_8));
            }
        };
        add.accept("tls", tls ? "true" : null);
        add.accept("tlsCAFile", authorities);
        add.accept("tlsCRLFile", revocations);
        add.accept("tlsCertificateKeyFile", identity);
        add.accept("tlsCertificateKeyFilePassword", password);
        add.accept("tlsAllowInvalidHostnames", anyHost ? "true" : null);
        add.accept("tlsAllowInvalidCertificates", anyCertificate ? "true" : null);
        String given = uri.strip();
        return options.isEmpty()
                ? given
                : given
                        + (given.contains("?") ? "&" : given.matches(".*://.*/.*") ? "?" : "/?")
                        + String.join("&", options);
    }
}
