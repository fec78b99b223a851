package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/**
 * The logged writes of one replica, each with the value before and after, in the order of their positions. It is kept
 * for longer than old versions are, and trimmed by age and size.
 *
 * <pre>
 * 'L' timestamp order      the lengths of note, key and before; then note, key, before (perhaps as a patch of after) and after
 *                        (or the size of its link in {@link ImageChains})
 * 'M' timestamp            how many bytes had been logged by then
 * </pre>
 */
public final class ChangeLog {
    private static final byte CHANGE = 'L';
    private static final byte MARK = 'M';
    private static final int MARK_EVERY_BYTES = 64 * 1024;

    final ImageChains chains;
    private final Engine engine;
    private volatile Extent extent = new Extent(0, 0);

    /** The time of the latest change that is gone, and the size of all that were ever logged. */
    record Extent(long trimmedUpTo, long bytes) {}

    /** The changes after one time, up to and including another. */
    public record Period(long after, long upTo) {
        public Period spanning(Period other) {
            return new Period(Timestamps.min(after, other.after), Timestamps.max(upTo, other.upTo));
        }

        List<KeyRange> keys() {
            return withLinks(Versions.after(CHANGE, after), Versions.after(CHANGE, upTo));
        }
    }

    ChangeLog(Engine engine) {
        this.engine = engine;
        chains = new ImageChains(engine);
    }

    Extent extent() {
        return extent;
    }

    void extendTo(Extent applied) {
        extent = applied;
    }

    /** What was read from a position is complete only if this is still below it afterwards. */
    public long trimmedUpTo() {
        return extent.trimmedUpTo;
    }

    /** About the size of all changes that were ever trimmed. */
    long trimmedBytes() {
        Extent now = extent;
        try (EngineCursor marks =
                engine.scan(Space.HISTORY, Versions.after(MARK, now.trimmedUpTo), new byte[] {MARK + 1}, false)) {
            return marks.next() ? ByteBuffer.wrap(marks.value()).getLong() : now.bytes;
        }
    }

    List<KeyRange> trimmedRanges() {
        return withLinks(new byte[] {CHANGE}, Versions.after(CHANGE, trimmedUpTo()));
    }

    private static List<KeyRange> withLinks(byte[] from, byte[] to) {
        return List.of(
                new KeyRange(Space.HISTORY, ImageChains.beside(from), ImageChains.beside(to)),
                new KeyRange(Space.HISTORY, from, to));
    }

    /** Shows the visitor each change after the position and up to the time, until it returns false. */
    public void read(LogPosition after, long upTo, Predicate<Change> visitor) {
        if (Timestamps.isAfter(after.timestamp(), upTo)) {
            return;
        }
        try (EngineCursor log =
                engine.scan(Space.HISTORY, Versions.justAfter(key(after)), Versions.after(CHANGE, upTo), false)) {
            ImageChains.Reader images = new ImageChains.Reader(engine);
            boolean more = true;
            while (more && log.next()) {
                more = visitor.test(new Change(images, LogPosition.ofKey(log.key()), log.value()));
            }
        }
    }

    public @Nullable Change get(LogPosition position) {
        byte[] value = engine.get(Space.HISTORY, key(position));
        return value == null ? null : new Change(new ImageChains.Reader(engine), position, value);
    }

    /** The time up to which to trim so that nothing is older than {@code oldest} and about {@code maxBytes} are left. */
    public long excess(long oldest, long maxBytes) {
        Extent now = extent;
        long upTo = oldest;
        try (EngineCursor marks =
                engine.scan(Space.HISTORY, Versions.after(MARK, now.trimmedUpTo), new byte[] {MARK + 1}, false)) {
            while (marks.next() && now.bytes - ByteBuffer.wrap(marks.value()).getLong() >= maxBytes) {
                upTo = Timestamps.max(upTo, Versions.timestampOfHistoryKey(marks.key()));
            }
        }
        return upTo;
    }

    /** The time of the first change that is left, or the last of all times. */
    public long firstChange() {
        try (EngineCursor first =
                engine.scan(Space.HISTORY, Versions.after(CHANGE, trimmedUpTo()), new byte[] {CHANGE + 1}, false)) {
            return first.next() ? Versions.timestampOfHistoryKey(first.key()) : Timestamps.LAST;
        }
    }

    /** The time of the last change at or before this time, or zero if none is left. */
    public long lastChangeUpTo(long time) {
        long trimmed = trimmedUpTo();
        if (!Timestamps.isAfter(time, trimmed)) {
            return 0;
        }
        try (EngineCursor last =
                engine.scan(Space.HISTORY, Versions.after(CHANGE, trimmed), Versions.after(CHANGE, time), true)) {
            return last.next() ? Versions.timestampOfHistoryKey(last.key()) : 0;
        }
    }

    static byte[] key(LogPosition position) {
        return position.keyAfter(CHANGE);
    }

    /** Adds a change to the batch. Empty values stand for none. */
    static Extent append(
            EngineBatch batch, Extent before, Mutation logging, byte[] key, ByteBuffer old, ByteBuffer next) {
        ByteBuffer note = logging.value();
        ByteBuffer head = ByteBuffer.allocate(3 * Integer.BYTES + note.remaining() + key.length)
                .putInt(note.remaining())
                .putInt(key.length)
                .putInt(old.remaining())
                .put(note.duplicate())
                .put(key)
                .flip();
        batch.put(Space.HISTORY, logging.key(), List.of(head, old, next));
        long bytes = before.bytes + head.remaining() + old.remaining() + next.remaining() + ImageChains.linkBytes(next);
        if (bytes / MARK_EVERY_BYTES != before.bytes / MARK_EVERY_BYTES) {
            byte[] mark = Versions.historyKey(MARK, Versions.timestampOfHistoryKey(logging.key()), Versions.NOTHING);
            batch.put(
                    Space.HISTORY,
                    mark,
                    ByteBuffer.allocate(Long.BYTES).putLong(bytes).array());
        }
        return new Extent(before.trimmedUpTo, bytes);
    }

    Extent trim(EngineBatch batch, Extent before, long upTo) {
        if (!Timestamps.isAfter(upTo, before.trimmedUpTo)) {
            return before;
        }
        for (byte kind : new byte[] {CHANGE, MARK}) {
            batch.deleteRange(Space.HISTORY, Versions.after(kind, before.trimmedUpTo), Versions.after(kind, upTo));
        }
        chains.trim(batch, before.trimmedUpTo, upTo);
        return new Extent(upTo, before.bytes);
    }
}
