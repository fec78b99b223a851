package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/**
 * The keys that one entry deletes, as the history lists them until they expire. A record's key has the latest of their
 * timestamps and the first of them. Its value has the others, each after its 32-bit length.
 */
final class Deletions {
    private static final int MAX_RECORD_BYTES = 16 * 1024;

    private final EngineBatch batch;
    private final List<byte[]> keys = new ArrayList<>();
    private int bytes;
    private long latest;

    Deletions(EngineBatch batch) {
        this.batch = batch;
    }

    void add(byte[] key, long timestamp) {
        bytes += keys.isEmpty() ? 0 : Integer.BYTES + key.length;
        keys.add(key);
        latest = Timestamps.max(latest, timestamp);
        if (bytes >= MAX_RECORD_BYTES) {
            flush();
        }
    }

    void flush() {
        if (keys.isEmpty()) {
            return;
        }
        ByteBuffer others = ByteBuffer.allocate(bytes);
        keys.subList(1, keys.size()).forEach(key -> others.putInt(key.length).put(key));
        batch.put(Space.HISTORY, Versions.historyKey(Versions.DELETED, latest, keys.get(0)), others.array());
        keys.clear();
        bytes = 0;
        latest = 0;
    }

    /** The records after one time, up to and including another. */
    static EngineCursor scan(Engine engine, long after, long upTo) {
        return engine.scan(
                Space.HISTORY, Versions.after(Versions.DELETED, after), Versions.after(Versions.DELETED, upTo), false);
    }

    static List<byte[]> keysAt(EngineCursor records) {
        List<byte[]> keys = new ArrayList<>(List.of(Versions.keyOfHistoryKey(records.key())));
        for (ByteBuffer others = ByteBuffer.wrap(records.value()); others.hasRemaining(); ) {
            byte[] key = new byte[others.getInt()];
            others.get(key);
            keys.add(key);
        }
        return keys;
    }
}
