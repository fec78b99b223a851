package org.ostraca.link;

import java.util.concurrent.CompletableFuture;

/** The receiving end of a link. */
public interface RequestHandler {
    /** Answers a request addressed to one of this process's replica groups. */
    CompletableFuture<? extends Record> handle(String group, Request<?> request);
}
