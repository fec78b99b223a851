package org.ostraca.wire;

import java.io.IOException;
import java.time.Instant;
import javax.net.ssl.SSLContext;

/** The TLS of a port, whose certificate can change while it is open. */
public interface PortTls {
    SSLContext context();

    /** Whether a client may show a certificate, which the context then has to trust. */
    boolean asksForCertificates();

    Instant expiry();

    /** New connections get what the files hold now. If that is of no use, nothing changes. */
    void reload() throws IOException;
}
