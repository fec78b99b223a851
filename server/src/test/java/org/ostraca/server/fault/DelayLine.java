package org.ostraca.server.fault;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Passes bytes on after a fixed time, and takes more meanwhile, as a long cable does. */
final class DelayLine extends FilterOutputStream {
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("delay", true));
    private final long nanos;

    DelayLine(OutputStream sink, long nanos) {
        super(sink);
        this.nanos = nanos;
    }

    /** A sink that fails also ends the copy in the other direction, which closes both. */
    @Override
    public void write(byte[] bytes, int offset, int length) {
        byte[] copy = Arrays.copyOfRange(bytes, offset, offset + length);
        thread.schedule(
                () -> {
                    out.write(copy);
                    return null;
                },
                nanos,
                TimeUnit.NANOSECONDS);
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    /** Waits for the bytes that are on their way. */
    @Override
    public void close() throws IOException {
        thread.shutdown();
        try {
            thread.awaitTermination(nanos + TimeUnit.SECONDS.toNanos(1), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        super.close();
    }
}
