package org.ostraca.link;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;

/** The link where both ends share a JVM: requests and replies are handed over as they are. */
public final class LocalLink implements Link {
    private final Map<String, RequestHandler> handlers = new ConcurrentHashMap<>();

    public void listen(String address, RequestHandler handler) {
        handlers.put(address, handler);
    }

    @Override
    public <R extends Record> CompletableFuture<R> call(String address, String group, Request<R> request) {
        RequestHandler handler = handlers.get(address);
        if (handler == null) {
            return failedFuture(ErrorCode.HOST_NOT_FOUND.error("Nothing listens at " + address));
        }
        Class<R> replyType = MessageTypes.replyType(request);
        return Futures.attempt(() -> handler.handle(group, request).thenApply(replyType::cast));
    }
}
