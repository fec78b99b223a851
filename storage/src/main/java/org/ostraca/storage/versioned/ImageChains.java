package org.ostraca.storage.versioned;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/**
 * Spares the change log a whole copy of a large value for each small change of it. Such a change's new version lies aside,
 * as a link in a chain that begins with a whole version and goes on with patches. A chain is short in links and in time, and
 * links are trimmed that much later than their changes. Which chains are open is known only in memory, so replicas may
 * differ in where they begin one, and not in what the log tells. The thread that applies uses it.
 *
 * <pre>
 * 'K' timestamp order    0 and a version; or 1, the position of the link before, a patch and its timestamp
 * </pre>
 */
final class ImageChains {
    private static final byte LINK = 'K';
    private static final byte WHOLE = 0;
    private static final byte PATCHED = 1;
    private static final int MIN_VALUE_BYTES = 4 * 1024;
    private static final int MAX_KEY_BYTES = 256;
    private static final int MAX_LINKS = 16;
    private static final long MAX_AGE = 10 * HybridClock.ONE_SECOND;
    private static final int MAX_OPEN = 2_048;

    private final Engine engine;

    /** Least recently written first. */
    private final Map<HashedKey, Chain> open = new LinkedHashMap<>();

    /** The time of the latest link that was made since the store was opened. */
    private long latest;

    /** With no links, the last change had its version with it. */
    record Chain(LogPosition last, long start, int links) {}

    ImageChains(Engine engine) {
        this.engine = engine;
    }

    /** To be called for each version that is replaced. Returns the chain that ends with it, which is then closed. */
    @Nullable
    Chain close(byte[] key, ByteBuffer replaced) {
        Chain chain = replaced.remaining() < MIN_VALUE_BYTES ? null : open.remove(new HashedKey(key));
        return chain != null && chain.last.timestamp() == Versions.timestamp(replaced) ? chain : null;
    }

    /** Returns what the change is to hold: the version, or else the size of the link that was added for it. */
    ByteBuffer add(EngineBatch batch, LogPosition position, Mutation write, ByteBuffer patch, @Nullable Chain before) {
        if (write.value().remaining() < MIN_VALUE_BYTES || write.key().length > MAX_KEY_BYTES) {
            return write.value();
        }
        long time = position.timestamp();
        if (before == null || !isRecent(before.last.timestamp(), time)) {
            reopen(write.key(), new Chain(position, time, 0));
            return write.value();
        }
        boolean goesOn = before.links > 0
                && before.links < MAX_LINKS
                && isRecent(before.start, time)
                && before.last.compareTo(position) < 0;
        reopen(
                write.key(),
                goesOn ? new Chain(position, before.start, before.links + 1) : new Chain(position, time, 1));
        ByteBuffer head = ByteBuffer.wrap(goesOn ? before.last.keyAfter(PATCHED) : new byte[] {WHOLE});
        ByteBuffer image = goesOn ? patch : write.value();
        batch.put(Space.HISTORY, position.keyAfter(LINK), List.of(head, image));
        latest = Timestamps.max(latest, time);
        return ByteBuffer.allocate(Integer.BYTES).putInt(0, head.remaining() + image.remaining());
    }

    private static boolean isRecent(long time, long now) {
        return !Timestamps.isAfter(now - time, MAX_AGE);
    }

    private void reopen(byte[] key, Chain chain) {
        open.put(new HashedKey(key), chain);
        if (open.size() > MAX_OPEN) {
            open.remove(open.keySet().iterator().next());
        }
    }

    /** The size of the link that a change's image stands for, or zero if it is a version. */
    static int linkBytes(ByteBuffer image) {
        return image.remaining() == Integer.BYTES ? image.getInt(image.position()) : 0;
    }

    /** Puts versions together for one reader of the log, on any thread. It keeps the latest, for the links that follow them. */
    static final class Reader {
        private static final int MAX_KEPT_BYTES = (int) Math.min(32 * 1024 * 1024, MemoryTree.ENGINE_BYTES / 64);

        private final Engine engine;
        private final Map<LogPosition, byte[]> kept = new HashMap<>();
        private long keptBytes;

        Reader(Engine engine) {
            this.engine = engine;
        }

        /** The version that a change wrote. */
        byte[] versionAt(LogPosition position) {
            byte[] version = build(position);
            if (keptBytes + version.length <= MAX_KEPT_BYTES && kept.put(position, version) == null) {
                keptBytes += version.length;
            }
            return version;
        }

        private byte[] build(LogPosition position) {
            byte[] known = kept.remove(position);
            if (known != null) {
                keptBytes -= known.length;
                return known;
            }
            byte[] link = engine.get(Space.HISTORY, position.keyAfter(LINK));
            if (link == null) {
                throw ErrorCode.CHANGE_STREAM_HISTORY_LOST.error(
                        "The change log was trimmed while it was being read: read the data anew, and watch from now");
            }
            if (link[0] == WHOLE) {
                return Arrays.copyOfRange(link, 1, link.length);
            }
            ByteBuffer patch = ByteBuffer.wrap(link, LogPosition.KEY_BYTES, link.length - LogPosition.KEY_BYTES);
            ByteBuffer base = Versions.value(ByteBuffer.wrap(build(LogPosition.ofKey(link))));
            return requireNonNull(
                    Patch.apply(Versions.value(patch), base, Versions.timestamp(patch)),
                    "A link does not fit its chain");
        }
    }

    /** The log now begins after {@code upTo}. */
    void trim(EngineBatch batch, long trimmedBefore, long upTo) {
        open.values().removeIf(chain -> !Timestamps.isAfter(chain.start, upTo));
        boolean needed = Timestamps.isAfter(latest, upTo) || hasLinks(Versions.after(LINK, upTo));
        batch.deleteRange(
                Space.HISTORY,
                Versions.after(LINK, earliestStart(trimmedBefore)),
                Versions.after(LINK, needed ? earliestStart(upTo) : upTo));
    }

    private static long earliestStart(long time) {
        return Timestamps.isAfter(time, MAX_AGE) ? time - MAX_AGE : 0;
    }

    /** Whether the engine has any. */
    boolean hasLinks() {
        return hasLinks(new byte[] {LINK});
    }

    private boolean hasLinks(byte[] from) {
        try (EngineCursor links = engine.scan(Space.HISTORY, from, new byte[] {LINK + 1}, false)) {
            return links.next();
        }
    }

    /** The key among the links that corresponds to one among the changes. */
    static byte[] beside(byte[] changeKey) {
        byte[] key = changeKey.clone();
        key[0] = LINK;
        return key;
    }

    void clear() {
        open.clear();
    }
}
