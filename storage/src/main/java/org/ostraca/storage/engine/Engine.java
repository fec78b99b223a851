package org.ostraca.storage.engine;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** An ordered key-value store. Failures are {@link EngineException}s. Arrays passed in or out are never changed. */
public interface Engine extends AutoCloseable {
    byte @Nullable [] get(Space space, byte[] key);

    /**
     * Reads as many of the keys as it can at once, within a bound on their size. A null says nothing of its key, which may be
     * absent, unreadable or left out: only {@link #get} tells.
     */
    default List<byte @Nullable []> prefetch(Space space, List<byte[]> keys) {
        return Collections.nCopies(keys.size(), null);
    }

    /**
     * The entries from {@code from}, inclusive, to {@code to}, exclusive; with {@code reverse}, the same entries last
     * first. Writes made after this call may or may not be seen.
     */
    EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse);

    /** Atomic across crashes. Readers see the batch's operations at once or in their order. */
    void write(EngineBatch batch);

    /**
     * Writes a self-contained, synced copy of all batches written before this call, as flat files. May run beside the
     * writer, which it can hold up.
     *
     * @param directory does not exist yet, but its parent does
     */
    void checkpoint(Path directory);

    /** Replaces all contents by a checkpoint, which stays as it is. Open cursors fail from then on. */
    void restore(Path directory);

    /** To be called about once a second, so that the engine can use a lull in the writes. It does not block. */
    default void tidy() {}

    /**
     * Gives the space of deleted ranges back to the file system, if there is enough of it, and returns whether it did.
     * It may take long, and runs beside the writer, which it can hold up.
     *
     * @param deleted ranges that hold no key; one that does costs time, and loses nothing. The engine measures those
     *     of the current space, and takes the caller's word that those of history were large
     */
    boolean reclaim(List<KeyRange> deleted);

    /**
     * Lets the engine keep the entries under a prefix in less space, and returns whether it went to work on that. Their values
     * are versions of documents. Their keys end with two numbers of 8 bytes, and those that differ only there tend to have
     * similar documents. No deleted range may divide such keys, or take the start of the prefix without the rest. It is to be
     * called every few seconds, and may take long.
     *
     * @param atOnce whether not to wait until enough has been written
     */
    default boolean pack(byte[] prefix, boolean atOnce) {
        return false;
    }

    /** About what the range takes in the engine's files and buffers, if it can tell. */
    default OptionalLong sizeOf(KeyRange range) {
        return OptionalLong.empty();
    }

    /** About how much smaller the files of this store and of one of its checkpoints would be with a new one. */
    long obsoleteBytes(Path checkpoint);

    /**
     * The first time that a read or a write failed or that damage was met, or null. Such a store should be verified. A
     * checkpoint or a compaction that merely lacked room does not count.
     */
    @Nullable
    EngineException failure();

    /**
     * Reads what {@code EngineKind.verifyStore} leaves out unless it is thorough. Damage becomes a {@link #failure}, and
     * an earlier failure to read is forgotten if there is none.
     */
    default void scrub() {}

    long diskBytes();

    /** Makes all writes durable. Open cursors and later calls fail. */
    @Override
    void close();
}
