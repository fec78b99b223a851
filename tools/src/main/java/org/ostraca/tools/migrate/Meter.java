package org.ostraca.tools.migrate;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.Deadline;

/** Shows how far a migration is: on a terminal in one line that changes, and elsewhere in a new line now and then. */
final class Meter {
    private static final long TERMINAL_MILLIS = 1_000;
    private static final long LOG_MILLIS = 10_000;

    private final PrintWriter out;
    private final boolean terminal;
    private final Deadline sinceShown = new Deadline(SystemEnv.INSTANCE, 0);
    private final AtomicLong copied = new AtomicLong();
    private final Deadline sinceBegun = new Deadline(SystemEnv.INSTANCE, 0);
    private long earlier;
    private long total;
    private long changes;

    Meter(PrintWriter out, boolean terminal) {
        this.out = out;
        this.terminal = terminal;
    }

    /** Of a collection that is still to be copied: about how many documents the target has, and the source. */
    void expect(long present, long all) {
        if (earlier + copied.get() >= total) {
            earlier = 0;
            total = 0;
            copied.set(0);
            sinceBegun.restart(0);
        }
        earlier += present;
        total += all;
    }

    /** Any thread may call this. */
    void copied(int documents) {
        copied.addAndGet(documents);
    }

    void applied(int count) {
        changes += count;
    }

    void say(String line) {
        out.println((terminal ? "\r\033[K" : "") + line);
        out.flush();
    }

    /** @param lag null if no changes are followed */
    void show(boolean copying, @Nullable Duration lag) {
        if (sinceShown.elapsedMillis() < (terminal ? TERMINAL_MILLIS : LOG_MILLIS)) {
            return;
        }
        sinceShown.restart(0);
        long done = earlier + copied.get();
        long rate = copied.get() * 1_000 / Math.max(1, sinceBegun.elapsedMillis());
        String line = (!copying
                        ? String.format(Locale.ROOT, "Following: %,d changes", changes)
                        : done >= total
                                ? "Building indexes"
                                : String.format(
                                        Locale.ROOT,
                                        "Copied %,d of about %,d documents, %,d a second%s",
                                        done,
                                        total,
                                        rate,
                                        rate == 0 ? "" : ", " + (total - done) / rate + " s left"))
                + (lag == null ? "" : "; " + Math.max(0, lag.toSeconds()) + " s behind");
        out.print(terminal ? "\r\033[K" + line : line + "\n");
        out.flush();
    }
}
