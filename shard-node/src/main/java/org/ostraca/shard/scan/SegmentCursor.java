package org.ostraca.shard.scan;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.ostraca.shard.layout.Keys;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.Column;
import org.ostraca.storage.versioned.ColumnCursor;
import org.ostraca.storage.versioned.StoreView;

/** Reads segments that are ascending and disjoint, from either end. It can jump ahead, and let go of the engine. */
final class SegmentCursor {
    private static final byte[] NOTHING = {};

    private final StoreView view;
    private final List<Segment> segments;
    private final boolean reverse;
    private int finished;
    private @Nullable EngineCursor open;

    /** One that has no more to give, and may be quicker to move than to replace. */
    private @Nullable EngineCursor spent;

    /** The first key to read or, in reverse, the one just above it. */
    private byte @Nullable [] place;

    private byte[] key = NOTHING;
    private byte[] value = NOTHING;
    private long seeks;
    private @Nullable Column column;

    SegmentCursor(StoreView view, List<Segment> segments, boolean reverse) {
        this.view = view;
        this.segments = segments;
        this.reverse = reverse;
    }

    boolean isDone() {
        return finished == segments.size();
    }

    /** Moves to the next key, or else to the next segment, and says whether it is on a key. */
    boolean step() {
        if (open == null) {
            Segment segment = segments.get(reverse ? segments.size() - 1 - finished : finished);
            byte[] from = segment.from();
            byte[] to = segment.to();
            if (to == null) {
                finish();
                return (place == null || !isBefore(from, place)) && get(from);
            }
            if (place != null) {
                from = reverse || Arrays.compareUnsigned(place, from) < 0 ? from : place;
                to = !reverse || Arrays.compareUnsigned(place, to) > 0 ? to : place;
            }
            if (Arrays.compareUnsigned(from, to) >= 0) {
                finish();
                return false;
            }
            seeks++;
            open = column == null || reverse ? null : view.scan(column, from, to);
            open = open != null ? open : scan(from, to);
        }
        if (!open.next()) {
            leave();
            finish();
            return false;
        }
        key = open.key();
        value = open.value();
        return true;
    }

    /** Nobody pauses a cursor that is done. */
    private void finish() {
        if (++finished == segments.size()) {
            release();
        }
    }

    private EngineCursor scan(byte[] from, byte[] to) {
        EngineCursor earlier = spent;
        if (earlier != null && earlier.restart(from, to)) {
            spent = null;
            return earlier;
        }
        release();
        return view.scan(from, to, reverse);
    }

    private boolean get(byte[] only) {
        seeks++;
        byte[] found = view.get(only);
        key = only;
        value = found == null ? NOTHING : found;
        return found != null;
    }

    byte[] key() {
        return key;
    }

    byte[] value() {
        return value;
    }

    /** Reads on in a column where the view has them, or with null in the values themselves. It must be on a key. */
    void switchTo(@Nullable Column wanted) {
        if (!Objects.equals(wanted, column)) {
            column = wanted;
            pause();
        }
    }

    /** Null unless the value holds an excerpt. */
    @Nullable
    ColumnCursor excerpt() {
        return open instanceof ColumnCursor excerpts ? excerpts : null;
    }

    long seeks() {
        return seeks;
    }

    /** Whether the cursor meets the key before it reaches the place. */
    boolean isBefore(byte[] someKey, byte[] somePlace) {
        return (Arrays.compareUnsigned(someKey, somePlace) < 0) != reverse;
    }

    /** Goes on from a place that lies beyond the last key. */
    void seek(byte[] target) {
        leave();
        place = target;
    }

    void pause() {
        if (open != null) {
            seek(reverse ? key : Keys.justAfter(key));
        }
        release();
        value = NOTHING;
    }

    private void leave() {
        if (open != null) {
            release();
            spent = open;
            open = null;
        }
    }

    private void release() {
        if (spent != null) {
            spent.close();
            spent = null;
        }
    }
}
