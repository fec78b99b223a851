package org.ostraca.link;

import io.netty.handler.ssl.SslHandler;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/** TLS on a link, in which each end shows a certificate that the other's context must trust. */
public final class LinkTls {
    private LinkTls() {}

    public static SslHandler handler(SSLContext context, boolean calling) {
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(calling);
        engine.setNeedClientAuth(true);
        engine.setEnabledProtocols(new String[] {"TLSv1.3"});
        SslHandler handler = new SslHandler(engine);
        handler.setHandshakeTimeout(LinkConnection.SILENT_SECONDS, TimeUnit.SECONDS);
        return handler;
    }
}
