package org.ostraca.tools.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientException;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.connection.ServerDescription;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;
import org.ostraca.tools.secret.Identity;
import org.ostraca.tools.secret.Pem;

/** A connection string, with the options of TLS that the Java driver leaves to its caller. */
public final class Endpoint {
    private static final int CONNECT_SECONDS = 5;
    private static final Pattern OWN_OPTION = Pattern.compile(
            "(?i)(tls(?:CAFile|CRLFile|CertificateKeyFile(?:Password)?|AllowInvalidCertificates|Insecure))=(.*)");

    /** A password with a bare slash would be taken for a host and a database, which errors name. */
    private static final Pattern SIGN_IN_PATH = Pattern.compile("[^/]*//[^/?]*/[^?]*@.*");

    private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
    private static final String UNESCAPED =
            "The URI is not valid. In a password, write % : / ? @ as %25 %3A %2F %3F %40";

    private final Map<String, String> own = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final ConnectionString address;

    /** Throws {@link IllegalArgumentException} if it is no connection string. */
    public Endpoint(String uri) {
        if (SIGN_IN_PATH.matcher(uri).matches() || BAD_ESCAPE.matcher(uri).find()) {
            throw new IllegalArgumentException(UNESCAPED);
        }
        String[] parts = uri.split("\\?", 2);
        List<String> others = new ArrayList<>();
        for (String option : parts.length == 1 ? new String[0] : parts[1].split("&", -1)) {
            Matcher known = OWN_OPTION.matcher(option);
            if (known.matches()) {
                own.put(known.group(1), URLDecoder.decode(known.group(2), UTF_8));
            } else if (!option.isEmpty()) {
                others.add(option);
            }
        }
        address = new ConnectionString(parts[0] + (others.isEmpty() ? "" : "?" + String.join("&", others)));
    }

    public ConnectionString address() {
        return address;
    }

    /** Returns once the cluster has answered. Otherwise it throws a {@link MongoClientException} that names the cause in one line. */
    public MongoClient connect(UnaryOperator<MongoClientSettings.Builder> adjust) {
        MongoClientSettings.Builder settings = MongoClientSettings.builder()
                .applyToClusterSettings(cluster -> cluster.serverSelectionTimeout(CONNECT_SECONDS, TimeUnit.SECONDS))
                .applyConnectionString(address);
        if (!own.isEmpty() || Boolean.TRUE.equals(address.getSslInvalidHostnameAllowed())) {
            SSLContext context = context();
            settings.applyToSslSettings(tls -> tls.enabled(!Boolean.FALSE.equals(address.getSslEnabled()))
                    .context(context)
                    .invalidHostNameAllowed(
                            trustsAll() || Boolean.TRUE.equals(address.getSslInvalidHostnameAllowed())));
        }
        MongoClient client = MongoClients.create(adjust.apply(settings).build());
        try {
            client.getDatabase("admin").runCommand(new BsonDocument("ping", new BsonInt32(1)));
            return client;
        } catch (MongoException e) {
            try (client) {
                throw new MongoClientException(
                        explain(client.getClusterDescription().getServerDescriptions().stream()
                                .map(ServerDescription::getException)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElse(e)),
                        e);
            }
        }
    }

    private boolean trustsAll() {
        return Stream.of("tlsAllowInvalidCertificates", "tlsInsecure")
                .anyMatch(option -> Boolean.parseBoolean(own.get(option)));
    }

    private @Nullable Path file(String option) {
        return own.containsKey(option) ? Path.of(own.get(option)) : null;
    }

    private SSLContext context() {
        Path identity = file("tlsCertificateKeyFile");
        Path authorities = file("tlsCAFile");
        if (authorities == null && own.containsKey("tlsCRLFile")) {
            throw new MongoClientException("tlsCRLFile needs tlsCAFile");
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    identity == null
                            ? null
                            : new KeyManager[] {
                                Identity.read(identity, identity, own.get("tlsCertificateKeyFilePassword"))
                                        .keyManager()
                            },
                    trustsAll()
                            ? new TrustManager[] {new TrustAll()}
                            : authorities == null
                                    ? null
                                    : new TrustManager[] {Pem.trust(authorities, file("tlsCRLFile"))},
                    null);
            return context;
        } catch (IOException | GeneralSecurityException e) {
            throw new MongoClientException(String.valueOf(e.getMessage()), e);
        }
    }

    private String explain(Throwable failure) {
        String hosts = String.join(",", address.getHosts());
        List<Throwable> causes =
                Stream.iterate(failure, Objects::nonNull, Throwable::getCause).toList();
        String last = String.valueOf(causes.get(causes.size() - 1).getMessage());
        if (failure instanceof MongoSecurityException) {
            return "The login failed: check the user, the password and authSource in the URI";
        }
        if (failure instanceof MongoCommandException refusal) {
            return hosts + " refused: " + refusal.getErrorMessage();
        }
        if (causes.stream().anyMatch(CertPathBuilderException.class::isInstance)) {
            return "The certificate of " + hosts
                    + " is from no authority that is trusted: give that one's as --tlsCAFile";
        }
        if (causes.stream().anyMatch(CertificateException.class::isInstance)) {
            return "The certificate of " + hosts + " is not accepted: " + last;
        }
        if (causes.stream().anyMatch(SSLException.class::isInstance)) {
            return "TLS with " + hosts + " failed, so it takes none, or not this client's certificate: " + last;
        }
        return "Nothing answers at " + hosts + (failure instanceof MongoTimeoutException ? "" : " (" + last + ")")
                + ". Start a cluster with ostraca up, or check --uri";
    }

    /** For a user who has asked for it. */
    private static final class TrustAll implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) {}

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
