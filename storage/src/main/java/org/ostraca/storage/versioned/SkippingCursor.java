package org.ostraca.storage.versioned;

import static java.util.Arrays.compareUnsigned;
import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** The newest versions in a range, deletions included, except for those in spans that hold at a timestamp. */
final class SkippingCursor implements EngineCursor {
    private final Engine engine;
    private final boolean reverse;
    private final SpanSet spans;
    private final long timestamp;
    private final Consumer<Span> onSkip;

    /** With {@link #to}, what is left beyond the open cursor and the span that follows it. */
    private byte[] from;

    private byte[] to;
    private @Nullable EngineCursor open;
    private boolean reading;
    private @Nullable Span ahead;

    /** A range of keys, {@code to} being exclusive, and the direction in which it is read. */
    record Range(byte[] from, byte[] to, boolean reverse) {}

    SkippingCursor(Engine engine, Range range, SpanSet spans, long timestamp, Consumer<Span> onSkip) {
        this.engine = engine;
        this.from = range.from;
        this.to = range.to;
        this.reverse = range.reverse;
        this.spans = spans;
        this.timestamp = timestamp;
        this.onSkip = onSkip;
    }

    @Override
    public boolean next() {
        while (!reading || !requireNonNull(open).next()) {
            reading = false;
            if (ahead != null) {
                onSkip.accept(ahead);
                ahead = null;
            }
            if (compareUnsigned(from, to) >= 0) {
                return false;
            }
            openUpToNextSpan();
        }
        return true;
    }

    @Override
    public boolean restart(byte[] newFrom, byte[] newTo) {
        from = newFrom;
        to = newTo;
        ahead = null;
        reading = false;
        return true;
    }

    /** The bound keeps the engine from walking into the span, over tombstones of its own. */
    private void openUpToNextSpan() {
        Span span = spans.firstMet(from, to, reverse, timestamp);
        byte[] low = span != null && reverse ? span.to() : from;
        byte[] high = span != null && !reverse ? span.from() : to;
        if (compareUnsigned(low, high) < 0) {
            if (open == null || !open.restart(low, high)) {
                closeOpen();
                open = engine.scan(Space.CURRENT, low, high, reverse);
            }
            reading = true;
        }
        if (span == null) {
            from = to;
        } else if (reverse) {
            to = span.from();
        } else {
            from = span.to();
        }
        ahead = span;
    }

    @Override
    public byte[] key() {
        return requireNonNull(open).key();
    }

    @Override
    public byte[] value() {
        return requireNonNull(open).value();
    }

    private void closeOpen() {
        reading = false;
        if (open != null) {
            open.close();
            open = null;
        }
    }

    @Override
    public void close() {
        from = to;
        ahead = null;
        closeOpen();
    }
}
