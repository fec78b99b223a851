package org.ostraca.router.command;

import io.netty.util.AttributeKey;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.wire.ClientConnection;

/**
 * Who is on a connection.
 *
 * @param metadata what its driver said of itself in the handshake
 */
public record Client(
        int connection, InetSocketAddress address, @Nullable RawDocument metadata) {
    /** MongoDB's limit. Drivers keep to half of it. */
    private static final int MAX_METADATA_BYTES = 1024;

    private static final AttributeKey<Client> KEY = AttributeKey.valueOf("client");

    public static Client of(ClientConnection connection) {
        Client known = connection.attributes().attr(KEY).get();
        return known != null ? known : new Client(connection.id(), connection.remoteAddress(), null);
    }

    /** Returns whether this is the connection's first handshake, which alone counts. */
    static boolean greet(ClientConnection connection, @Nullable BsonValue said) {
        RawDocument metadata = said instanceof RawDocument given && given.byteLength() <= MAX_METADATA_BYTES
                ? new RawDocument(given.toBytes(), 0)
                : null;
        return connection
                .attributes()
                .attr(KEY)
                .compareAndSet(null, new Client(connection.id(), connection.remoteAddress(), metadata));
    }

    public String remote() {
        return NetUtil.toSocketAddressString(address);
    }

    public @Nullable BsonString appName() {
        return metadata != null
                        && metadata.get("application") instanceof BsonDocument application
                        && application.get("name") instanceof BsonString name
                ? name
                : null;
    }

    /** The fields of an entry of {@code currentOp}. */
    public BsonDocument describe() {
        return Doc.doc()
                .add("connectionId", connection)
                .add("client", remote())
                .add("appName", appName())
                .add("clientMetadata", metadata)
                .build();
    }
}
