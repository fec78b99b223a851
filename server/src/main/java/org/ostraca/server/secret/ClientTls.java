package org.ostraca.server.secret;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;
import org.ostraca.tools.secret.Identity;
import org.ostraca.tools.secret.Pem;
import org.ostraca.wire.PortTls;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The certificate that a router shows to its clients, and the authorities of theirs, as their files have them. */
public final class ClientTls implements PortTls {
    private static final Logger LOG = LoggerFactory.getLogger(ClientTls.class);
    private static final Duration NOTICE = Duration.ofDays(30);

    private final Path certificateFile;
    private final Path keyFile;
    private final @Nullable Path authorityFile;
    private final RenewableKeys keys;
    private final RenewableTrust trust = new RenewableTrust();
    private final SSLContext context;
    private List<String> stamps;
    private Instant nextWarning = Instant.MIN;

    public ClientTls(Path certificateFile, Path keyFile, @Nullable Path authorityFile) throws IOException {
        this.certificateFile = certificateFile;
        this.keyFile = keyFile;
        this.authorityFile = authorityFile;
        stamps = stamps();
        keys = new RenewableKeys(Identity.read(certificateFile, keyFile, null));
        if (authorityFile != null) {
            trust.current = Pem.trust(authorityFile, null);
        }
        try {
            context = Certificates.context(keys, trust);
        } catch (GeneralSecurityException e) {
            throw new IOException("This Java has no TLS: " + e, e);
        }
    }

    @Override
    public SSLContext context() {
        return context;
    }

    @Override
    public boolean asksForCertificates() {
        return authorityFile != null;
    }

    @Override
    public Instant expiry() {
        return keys.current().chain().get(0).getNotAfter().toInstant();
    }

    @Override
    public synchronized void reload() throws IOException {
        stamps = stamps();
        Identity identity = Identity.read(certificateFile, keyFile, null);
        if (authorityFile != null) {
            trust.current = Pem.trust(authorityFile, null);
        }
        keys.renew(identity);
        // A session that is resumed shows no certificate, in either direction.
        SSLSessionContext sessions = context.getServerSessionContext();
        Collections.list(sessions.getIds()).stream()
                .map(sessions::getSession)
                .filter(Objects::nonNull)
                .forEach(SSLSession::invalidate);
        nextWarning = Instant.MIN;
        LOG.info("Loaded the TLS certificate in {}, which holds until {}", certificateFile, expiry());
    }

    /** Reloads if a file has changed, or if it is told to. It logs what fails, and once a day that the end is near. */
    public synchronized void review(boolean reload) {
        try {
            if (reload || !stamps.equals(stamps())) {
                reload();
            }
        } catch (IOException e) {
            LOG.warn("The TLS certificate stays as it was: {}", e.getMessage());
        }
        Instant now = Instant.now();
        if (now.isAfter(nextWarning) && now.plus(NOTICE).isAfter(expiry())) {
            nextWarning = now.plus(Duration.ofDays(1));
            LOG.warn("The TLS certificate in {} expires at {}: replace the file", certificateFile, expiry());
        }
    }

    private List<String> stamps() {
        return Stream.of(certificateFile, keyFile, authorityFile)
                .filter(Objects::nonNull)
                .map(Path::toFile)
                .map(file -> file.lastModified() + " " + file.length())
                .toList();
    }

    /** Trusts nobody until it has authorities. */
    private static final class RenewableTrust implements X509TrustManager {
        private volatile @Nullable X509TrustManager current;

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            X509TrustManager now = current;
            if (now == null) {
                throw new CertificateException("No authority is known");
            }
            now.checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            throw new CertificateException("This context is a server's");
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            X509TrustManager now = current;
            return now == null ? new X509Certificate[0] : now.getAcceptedIssuers();
        }
    }
}
