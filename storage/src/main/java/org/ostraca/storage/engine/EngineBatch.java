package org.ostraca.storage.engine;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Operations to write together. A later one overrides an earlier one. */
public final class EngineBatch {
    /** One step of a batch. */
    public sealed interface Operation {
        Space space();

        /** The lowest key that it touches. */
        byte[] key();
    }

    /** The value is its parts, one after the other. They are not joined until the engine copies them. */
    public record Put(Space space, byte[] key, List<ByteBuffer> parts) implements Operation {
        public int valueBytes() {
            int bytes = 0;
            for (ByteBuffer part : parts) {
                bytes += part.remaining();
            }
            return bytes;
        }

        public ByteBuffer copyValueTo(ByteBuffer target) {
            for (ByteBuffer part : parts) {
                target.put(part.duplicate());
            }
            return target;
        }

        public byte[] value() {
            return copyValueTo(ByteBuffer.allocate(valueBytes())).array();
        }
    }

    public record Delete(Space space, byte[] key) implements Operation {}

    /** Deletes from {@code key}, inclusive, to {@code to}, exclusive. */
    public record DeleteRange(Space space, byte[] key, byte[] to) implements Operation {}

    private final List<Operation> operations = new ArrayList<>();

    public EngineBatch put(Space space, byte[] key, byte[] value) {
        return put(space, key, List.of(ByteBuffer.wrap(value)));
    }

    public EngineBatch put(Space space, byte[] key, List<ByteBuffer> parts) {
        operations.add(new Put(space, key, parts));
        return this;
    }

    public EngineBatch delete(Space space, byte[] key) {
        operations.add(new Delete(space, key));
        return this;
    }

    public EngineBatch deleteRange(Space space, byte[] from, byte[] to) {
        if (Arrays.compareUnsigned(from, to) < 0) {
            operations.add(new DeleteRange(space, from, to));
        }
        return this;
    }

    public EngineBatch add(Operation operation) {
        operations.add(operation);
        return this;
    }

    public boolean isEmpty() {
        return operations.isEmpty();
    }

    public List<Operation> operations() {
        return Collections.unmodifiableList(operations);
    }
}
