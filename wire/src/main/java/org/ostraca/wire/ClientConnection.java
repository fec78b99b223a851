package org.ostraca.wire;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeMap;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * A client's connection. Its id is unique within its server, and the attributes are the handler's to keep things in.
 *
 * @param seat null if it is past the limit, and so runs no command
 */
public record ClientConnection(
        int id,
        InetSocketAddress remoteAddress,
        AttributeMap attributes,
        CompletableFuture<Void> closed,
        Seats.@Nullable Seat seat) {
    /** The subject of the client's certificate, which the handshake has verified. Null if it showed none. */
    public @Nullable X500Principal subject() {
        SslHandler tls =
                attributes instanceof Channel channel ? channel.pipeline().get(SslHandler.class) : null;
        try {
            return tls == null
                    ? null
                    : (X500Principal) tls.engine().getSession().getPeerPrincipal();
        } catch (SSLPeerUnverifiedException none) {
            return null;
        }
    }
}
