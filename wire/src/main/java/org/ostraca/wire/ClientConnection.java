package org.ostraca.wire;

import io.netty.util.AttributeMap;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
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
        Seats.@Nullable Seat seat) {}
