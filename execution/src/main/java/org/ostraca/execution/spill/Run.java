package org.ostraca.execution.spill;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.SpillStore;

/**
 * A sequence that is written to a store once and then read once, unless it is rewound. A block holds whole entries: the key and the
 * document, each after its length.
 */
final class Run {
    private final SpillStore store;
    private final long blockBytes;
    private final Deque<Long> blocks = new ArrayDeque<>();
    private final List<Keyed> unwritten = new ArrayList<>();
    /** The blocks that have been read, once it has been rewound. */
    private @Nullable Deque<Long> kept;

    private int unwrittenBytes;
    private int largestBlockBytes;
    private ByteBuffer reading = ByteBuffer.allocate(0);

    Run(SpillStore store, long blockBytes) {
        this.store = store;
        this.blockBytes = blockBytes;
    }

    void append(Keyed entry) {
        unwritten.add(entry);
        unwrittenBytes +=
                2 * Integer.BYTES + entry.key().length + entry.document().byteLength();
        if (unwrittenBytes >= blockBytes) {
            flush();
        }
    }

    void flush() {
        if (unwritten.isEmpty()) {
            return;
        }
        ByteBuffer block = ByteBuffer.allocate(unwrittenBytes);
        for (Keyed entry : unwritten) {
            RawDocument document = entry.document();
            block.putInt(entry.key().length).put(entry.key());
            block.putInt(document.byteLength()).put(document.array(), document.offset(), document.byteLength());
        }
        blocks.add(store.put(block.array()));
        largestBlockBytes = Math.max(largestBlockBytes, unwrittenBytes);
        unwritten.clear();
        unwrittenBytes = 0;
    }

    /** Starts from the beginning, and keeps what is read for the next time. The first call comes before any reading. */
    void rewind() {
        while (kept != null && !kept.isEmpty()) {
            blocks.addFirst(kept.removeLast());
        }
        kept = new ArrayDeque<>();
        reading = ByteBuffer.allocate(0);
    }

    /** The most memory that reading takes: a block, and an entry copied out of it. */
    long readingBytes() {
        return 2L * largestBlockBytes;
    }

    @Nullable
    Keyed next() {
        if (!reading.hasRemaining()) {
            if (blocks.isEmpty()) {
                reading = ByteBuffer.allocate(0);
                return null;
            }
            reading = ByteBuffer.wrap(store.take(blocks.remove()));
            if (kept != null) {
                kept.add(store.put(reading.array()));
            }
        }
        byte[] key = nextBytes();
        return new Keyed(key, new RawDocument(nextBytes(), 0));
    }

    private byte[] nextBytes() {
        byte[] bytes = new byte[reading.getInt()];
        reading.get(bytes);
        return bytes;
    }
}
