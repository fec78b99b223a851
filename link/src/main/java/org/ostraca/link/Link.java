package org.ostraca.link;

import java.util.concurrent.CompletableFuture;

/** The sending end of a link. */
public interface Link {
    /**
     * Sends a request. It fails with the handler's error, with {@code HostNotFound} if it was never sent, or with
     * {@code HostUnreachable} if it may have arrived.
     */
    <R extends Record> CompletableFuture<R> call(String address, String group, Request<R> request);
}
