package org.ostraca.storage.versioned;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One entry of the change log. Its values are put together when they are first asked for. One thread at a time. */
public final class Change {
    private final ImageChains.Reader chains;
    private final LogPosition position;
    private final byte[] note;
    private final byte[] key;
    private final ByteBuffer replaced;
    private final ByteBuffer written;
    private byte @Nullable [] before;
    private byte @Nullable [] after;

    Change(ImageChains.Reader chains, LogPosition position, byte[] stored) {
        this.chains = chains;
        this.position = position;
        ByteBuffer in = ByteBuffer.wrap(stored);
        note = new byte[in.getInt()];
        key = new byte[in.getInt()];
        int replacedBytes = in.getInt();
        in.get(note).get(key);
        replaced = in.slice(in.position(), replacedBytes);
        written = in.slice(in.position() + replacedBytes, in.remaining() - replacedBytes);
    }

    public LogPosition position() {
        return position;
    }

    public byte[] note() {
        return note;
    }

    /** Empty for a note that stands alone. */
    public byte[] key() {
        return key;
    }

    /** 1 if the key came to have a value, -1 if it lost it, and otherwise 0. */
    public int growth() {
        return (isValue(written) ? 1 : 0) - (isValue(replaced) ? 1 : 0);
    }

    private static boolean isValue(ByteBuffer image) {
        return image.hasRemaining() && !Versions.isDeletion(image);
    }

    /** A value is followed by 8 bytes that the reader ignores. */
    public byte @Nullable [] before() {
        if (before == null && isValue(replaced)) {
            byte[] image = copyOf(replaced);
            before = Versions.isUndo(image) ? Versions.expand(image, ByteBuffer.wrap(requireNonNull(after()))) : image;
        }
        return before;
    }

    public byte @Nullable [] after() {
        if (after == null && isValue(written)) {
            after = ImageChains.linkBytes(written) > 0 ? chains.versionAt(position) : copyOf(written);
        }
        return after;
    }

    private static byte[] copyOf(ByteBuffer image) {
        byte[] copy = new byte[image.remaining()];
        image.get(0, copy);
        return copy;
    }

    /** What it takes in the log. */
    public long bytes() {
        return (long) note.length
                + key.length
                + replaced.remaining()
                + written.remaining()
                + ImageChains.linkBytes(written);
    }
}
