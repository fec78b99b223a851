package org.ostraca.router.command;

import static java.util.Objects.requireNonNullElse;

import io.netty.util.AttributeKey;
import org.ostraca.wire.ClientConnection;

/** What a connection's latest command took. */
public record LastRequest(String command, double requestUnits, long millis) {
    /** The command that asks for it, and does not count itself. */
    public static final String COMMAND = "getLastRequestStatistics";

    private static final AttributeKey<LastRequest> KEY = AttributeKey.valueOf("lastRequest");
    private static final LastRequest NONE = new LastRequest("", 0, 0);

    public static LastRequest of(ClientConnection connection) {
        return requireNonNullElse(connection.attributes().attr(KEY).get(), NONE);
    }

    static void note(Invocation ended, long millis) {
        String name = ended.command().name();
        if (!name.equals(COMMAND)) {
            ended.request()
                    .connection()
                    .attributes()
                    .attr(KEY)
                    .set(new LastRequest(name, ended.cost().requestUnits(), millis));
        }
    }
}
