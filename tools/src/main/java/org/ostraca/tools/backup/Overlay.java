package org.ostraca.tools.backup;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.tools.client.Digest;

/**
 * What has become of one collection's documents since a snapshot. A version is known by its digest, which holds under
 * any shard key. Equal measurements of a time series share one, and any of them will do. Newer versions wait in a file.
 */
final class Overlay {
    /** By the version in the snapshot. */
    private final Map<Digest, Chain> changed = new HashMap<>();

    /** By the latest version. */
    private final Map<Digest, Chain> current = new HashMap<>();

    private final Set<Slot> inserted = new LinkedHashSet<>();
    private final FileChannel versions;
    private long growth;

    /** A document's place in the order of the collection, and where its latest version is. It has none once deleted. */
    private static final class Slot {
        long offset;
        int length;
    }

    /** The slots of one digest. */
    private record Chain(Slot slot, @Nullable Chain rest) {}

    private static void push(Map<Digest, Chain> slots, Digest digest, Slot slot) {
        slots.put(digest, new Chain(slot, slots.get(digest)));
    }

    private static @Nullable Slot pop(Map<Digest, Chain> slots, Digest digest) {
        Chain chain = slots.remove(digest);
        if (chain != null && chain.rest != null) {
            slots.put(digest, chain.rest);
        }
        return chain == null ? null : chain.slot;
    }

    /** The file can serve several. */
    Overlay(FileChannel versions) {
        this.versions = versions;
    }

    long growth() {
        return growth;
    }

    void write(@Nullable Digest before, @Nullable BsonDocument after) throws IOException {
        Slot slot = before == null ? null : pop(current, before);
        if (slot == null) {
            slot = new Slot();
            if (before == null) {
                inserted.add(slot);
            } else {
                push(changed, before, slot);
            }
        }
        growth += (after == null ? 0 : 1) - (before == null ? 0 : 1);
        if (after == null) {
            slot.length = 0;
            inserted.remove(slot);
            return;
        }
        byte[] bytes = Segment.bytesOf(after);
        slot.offset = versions.size();
        slot.length = bytes.length;
        Channels.newOutputStream(versions.position(slot.offset)).write(bytes);
        push(current, Digest.of(after), slot);
    }

    /** Gives the reader what has become of a document of the snapshot. */
    void pass(RawBsonDocument old, Consumer<RawBsonDocument> reader) {
        Slot slot = changed.isEmpty() ? null : pop(changed, Digest.of(old));
        if (slot == null || slot.length > 0) {
            reader.accept(slot == null ? old : load(slot));
        }
    }

    /** Gives the reader the new documents, after all of the snapshot's have passed. */
    void finish(Consumer<RawBsonDocument> reader) throws IOException {
        if (!changed.isEmpty()) {
            throw new IOException(changed.size()
                    + " changes are to documents that the snapshot lacks, so they are not of one cluster");
        }
        inserted.forEach(slot -> reader.accept(load(slot)));
    }

    private RawBsonDocument load(Slot slot) {
        try {
            return new RawBsonDocument(
                    Channels.newInputStream(versions.position(slot.offset)).readNBytes(slot.length));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
