package org.ostraca.link;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The sending end of a link. */
public interface Link {
    /**
     * Sends a request. It fails with the handler's error, with {@code HostNotFound} if it was never sent, or with
     * {@code HostUnreachable} if it may have arrived.
     */
    <R extends Record> CompletableFuture<R> call(String address, String group, Request<R> request);

    /** The addresses that it is connected to, and how many connections it has ever made. */
    record Connections(List<String> open, long created) {}

    /** None within one process. */
    default Connections connections() {
        return new Connections(List.of(), 0);
    }
}
