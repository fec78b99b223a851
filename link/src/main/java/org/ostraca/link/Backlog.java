package org.ostraca.link;

import java.util.concurrent.atomic.AtomicLong;
import org.ostraca.base.error.ErrorCode;

/**
 * The large replies that this process has made and its links have not sent. A reply's size is known only once it is made,
 * so whoever makes large ones asks first.
 */
public final class Backlog {
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 16;

    private static final AtomicLong BYTES = new AtomicLong();

    private Backlog() {}

    static void add(long bytes) {
        BYTES.addAndGet(bytes);
    }

    /** Throws a refusal, which routers wait out. */
    public static void checkRoom() {
        if (BYTES.get() > MAX_BYTES) {
            throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("The node has too many replies waiting to be sent");
        }
    }
}
