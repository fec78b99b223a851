package org.ostraca.server;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.process.AuditFile;
import org.ostraca.server.process.Authentication;
import org.ostraca.server.process.BadOption;
import org.ostraca.server.process.Limits;
import org.ostraca.server.secret.ClientTls;
import org.ostraca.tools.secret.SecretText;
import org.ostraca.wire.ClientPort;
import picocli.CommandLine.Option;

/** How a router takes its clients. A password is no option, since a command line is visible to other users. */
final class ClientOptions {
    private static final String USER = "OSTRACA_ROOT_USER";
    private static final String PASSWORD = "OSTRACA_ROOT_PASSWORD";
    private static final int MAX_PASSWORD_BYTES = 1_024;

    @Option(
            names = "--auth",
            order = 30,
            description = "Clients must log in. The first user is made from " + USER + " and " + PASSWORD
                    + ", or by a client on this machine.")
    private boolean required;

    @Option(
            names = "--root-password-file",
            paramLabel = "FILE",
            order = 31,
            description = "A file with one line, in place of " + PASSWORD + ".")
    private @Nullable Path passwordFile;

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            order = 32,
            description = "A certificate and its chain, in PEM. Clients and the dashboard must then use TLS.")
    private @Nullable Path certificate;

    @Option(
            names = "--tls-key",
            paramLabel = "FILE",
            order = 33,
            description = "Its private key, in PEM. Default: the file of --tls-cert")
    private @Nullable Path key;

    @Option(
            names = "--tls-client-ca",
            paramLabel = "FILE",
            order = 34,
            description = "The authorities, in PEM, by whose certificates users of $external log in.")
    private @Nullable Path authorities;

    @Option(
            names = "--audit-log",
            paramLabel = "FILE",
            order = 35,
            description =
                    "A file that gets a line of JSON for each login, and each change of definitions, users or settings.")
    private @Nullable Path auditLog;

    @Option(
            names = "--max-connections",
            paramLabel = "N",
            order = 36,
            description = "The most clients' connections at a time. Default: ${DEFAULT-VALUE}")
    private int maxConnections = ClientPort.DEFAULT_MAX_CONNECTIONS;

    @Option(names = "--no-scripting", order = 39, description = "Refuse all that runs JavaScript.")
    private boolean noScripting;

    private @Nullable ClientTls tls;

    /** The options that it lacks to be safe on a network. */
    List<String> missingProtection() {
        return Stream.of(required ? null : "--auth", certificate == null ? "--tls-cert" : null)
                .filter(Objects::nonNull)
                .toList();
    }

    @Nullable
    ClientTls tls() throws IOException {
        if (certificate == null && (key != null || authorities != null)) {
            throw new BadOption((key == null ? "--tls-client-ca" : "--tls-key") + " needs --tls-cert");
        }
        if (tls == null && certificate != null) {
            tls = new ClientTls(certificate, requireNonNullElse(key, certificate), authorities);
        }
        return tls;
    }

    ClientPort port(InetSocketAddress address) throws IOException {
        return new ClientPort(address, tls(), Limits.within("--max-connections", maxConnections, 1, 1_000_000));
    }

    Authentication authentication() throws IOException {
        String user = requireNonNullElse(System.getenv(USER), "").strip();
        String password = password();
        if (user.isEmpty() != password.isEmpty()) {
            throw new BadOption("Set both " + USER + " and " + PASSWORD + ", or neither");
        }
        if (!user.isEmpty() && !required) {
            throw new BadOption(USER + " protects nothing without --auth, or OSTRACA_AUTH=true");
        }
        return new Authentication(
                required,
                user.isEmpty() ? null : new Authentication.Root(user, password),
                auditLog == null ? null : new AuditFile(auditLog),
                !noScripting);
    }

    private String password() throws IOException {
        String given = requireNonNullElse(System.getenv(PASSWORD), "");
        if (passwordFile == null) {
            return given;
        }
        if (!given.isEmpty()) {
            throw new BadOption("Give " + PASSWORD + " or --root-password-file, not both");
        }
        String password = SecretText.read("root password", passwordFile, MAX_PASSWORD_BYTES)
                .strip();
        if (!password.matches("\\P{Cntrl}+")) {
            throw new IOException("The root password in " + passwordFile + " must be one line of UTF-8 text");
        }
        return password;
    }
}
