package org.ostraca.storage.engine.packed;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** The packed entries of a range. It decodes a pack only when more than the key at its near end is asked for. */
final class PackCursor implements AutoCloseable {
    private final Engine engine;
    private final boolean reverse;

    /** Going backwards, it looks only at the one pack that may reach into the range from above. */
    private @Nullable EngineCursor forwards;

    private @Nullable EngineCursor backwards;
    private byte[] from = {};
    private byte[] to = {};
    private byte[] lastKey = {};
    private byte[] stored = {};
    private @Nullable Pack pack;
    private int row;

    /** Of the present entry, or null at the end. */
    private byte @Nullable [] key;

    /** Of the present entry, once it has been asked for. */
    private byte @Nullable [] value;

    PackCursor(Engine engine, boolean reverse) {
        this.engine = engine;
        this.reverse = reverse;
    }

    /** Goes to the first entry of the range. */
    void start(byte[] newFrom, byte[] newTo) {
        from = newFrom;
        to = newTo;
        forwards = moved(forwards, PackKeys.of(reverse ? to : from), PackKeys.end(), false);
        if (reverse) {
            byte[] first = take(forwards) ? Pack.firstKey(lastKey, stored) : to;
            boolean reachesIn = Arrays.compareUnsigned(first, to) < 0;
            // The second cursor may see a later moment, at which that pack has been split. It must not meet the parts.
            byte[] below = !reachesIn ? to : Arrays.compareUnsigned(first, from) < 0 ? from : first;
            backwards = moved(backwards, PackKeys.of(from), PackKeys.of(below), true);
            if (reachesIn) {
                goTo(decoded().rank(to) - 1);
                return;
            }
        }
        nextPack();
        if (!reverse && key != null && Arrays.compareUnsigned(key, from) < 0) {
            goTo(decoded().rank(from));
        }
    }

    private EngineCursor moved(@Nullable EngineCursor cursor, byte[] low, byte[] high, boolean back) {
        if (cursor != null) {
            if (cursor.restart(low, high)) {
                return cursor;
            }
            cursor.close();
        }
        return engine.scan(Space.CURRENT, low, high, back);
    }

    private boolean take(EngineCursor packs) {
        if (!packs.next()) {
            return false;
        }
        lastKey = PackKeys.unmarked(packs.key());
        stored = packs.value();
        pack = null;
        return true;
    }

    private void nextPack() {
        show(
                !take(requireNonNull(reverse ? backwards : forwards))
                        ? null
                        : reverse ? lastKey : Pack.firstKey(lastKey, stored));
    }

    private Pack decoded() {
        if (pack == null) {
            pack = new Pack(lastKey, stored);
            row = reverse ? pack.size() - 1 : 0;
        }
        return pack;
    }

    private void goTo(int next) {
        Pack present = decoded();
        if (next < 0 || next == present.size()) {
            nextPack();
        } else {
            row = next;
            show(present.key(row));
        }
    }

    private void show(byte @Nullable [] next) {
        boolean within = next != null
                && (reverse ? Arrays.compareUnsigned(next, from) >= 0 : Arrays.compareUnsigned(next, to) < 0);
        key = within ? next : null;
        value = null;
    }

    byte @Nullable [] key() {
        return key;
    }

    byte[] value() {
        if (value == null) {
            Pack present = decoded();
            value = present.value(row);
        }
        return value;
    }

    void advance() {
        decoded();
        goTo(reverse ? row - 1 : row + 1);
    }

    @Override
    public void close() {
        Stream.of(forwards, backwards).filter(Objects::nonNull).forEach(EngineCursor::close);
        key = null;
    }
}
