package org.ostraca.shard.changestream;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiPredicate;
import org.ostraca.base.time.Timestamps;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** Keeps the change log within its retention, with the names that its events need. */
public record LogKeeper(VersionedStore store, ShardWriter writer, Retention retention, LogEraser eraser) {
    /** Trims what is too old or too much, but nothing after {@code needed}. */
    public void trim(long oldest, long needed) {
        long upTo =
                store.log().lastChangeUpTo(Timestamps.min(needed, store.log().excess(oldest, retention.bytes())));
        if (upTo != 0) {
            writer.perform(draft -> draft.changes().trimLog(upTo));
        }
    }

    /** Forgets the names of collections that went, and the announcements made, before the log begins. */
    public void forgetTrimmed() {
        long trimmed = store.log().trimmedUpTo();
        forget(
                Keys.ANNOUNCED,
                (key, value) -> Timestamps.isBefore(ByteBuffer.wrap(value).getLong(), trimmed));
        forget(Keys.NAMING, (key, value) -> {
            byte[] gone = store.withPending(List.of()).getPlain(Keys.gone(Keys.collectionOf(key)));
            return gone != null && Timestamps.isBefore(ByteBuffer.wrap(gone).getLong(), trimmed);
        });
    }

    private void forget(byte kind, BiPredicate<byte[], byte[]> obsolete) {
        try (EngineCursor entries = store.scanPlain(new byte[] {kind}, Keys.afterPrefix(new byte[] {kind}))) {
            while (entries.next()) {
                byte[] key = entries.key();
                if (obsolete.test(key, entries.value())) {
                    writer.perform(draft -> draft.changes().deletePlain(key));
                }
            }
        }
    }
}
