package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * One step of a log entry. Encoded, it is the kind's letter, a flags byte, and the key and the value, each after its
 * 32-bit length.
 *
 * @param fresh the key has no version, not even a deletion, so applying need not look for one
 * @param logged of a {@code LOG} step: it is about the version before it, and not a note that stands alone
 */
record Mutation(Kind kind, byte[] key, ByteBuffer value, boolean fresh, boolean logged) {
    private static final int FRESH = 1;
    private static final int LOGGED = 2;

    enum Kind {
        VERSION('v'),
        /** The value is a {@link Patch} of the key's newest version, and a timestamp. */
        PATCH('c'),
        /** The value is the key's newest version, and the timestamp of its deletion. */
        DELETE_KNOWN('k'),
        PUT_PLAIN('p'),
        DELETE_PLAIN('d'),
        /** The value is the end of the range. */
        DELETE_RANGE('r'),
        /** The value is the new horizon. */
        EXPIRE('x'),
        /** The key is that of the change log, and the value the caller's note. */
        LOG('l'),
        /** The value is the time up to which the change log goes. */
        TRIM('t'),
        /** The key is that of a change, and the value is empty or the end of a range of changes. */
        ERASE('e');

        private static final List<Kind> ALL = List.of(values());

        private final byte letter;

        Kind(char letter) {
            this.letter = (byte) letter;
        }

        static Kind of(byte letter) {
            for (Kind kind : ALL) {
                if (kind.letter == letter) {
                    return kind;
                }
            }
            throw new IllegalStateException("The log holds a change that only a newer Ostraca can apply");
        }
    }

    Mutation(Kind kind, byte[] key, byte[] value) {
        this(kind, key, ByteBuffer.wrap(value), false, false);
    }

    /** The timestamp with which the value ends. */
    long timestamp() {
        return Versions.timestamp(value);
    }

    /** Whether applying it reads the key's newest version. */
    boolean needsNewest() {
        return kind == Kind.PATCH || (kind == Kind.VERSION && !fresh);
    }

    byte[] copyOfValue() {
        byte[] copy = new byte[value.remaining()];
        value.get(0, copy);
        return copy;
    }

    int encodedBytes() {
        return 2 + 2 * Integer.BYTES + key.length + value.remaining();
    }

    void writeTo(ByteBuffer out) {
        out.put(kind.letter).put((byte) ((fresh ? FRESH : 0) | (logged ? LOGGED : 0)));
        out.putInt(key.length).put(key).putInt(value.remaining());
        out.put(out.position(), value, value.position(), value.remaining());
        out.position(out.position() + value.remaining());
    }

    /** The value stays a view of the entry. */
    static Mutation readFrom(ByteBuffer in) {
        Kind kind = Kind.of(in.get());
        byte flags = in.get();
        byte[] key = new byte[in.getInt()];
        int length = in.get(key).getInt();
        ByteBuffer value = in.slice(in.position(), length);
        in.position(in.position() + length);
        return new Mutation(kind, key, value, (flags & FRESH) != 0, (flags & LOGGED) != 0);
    }
}
