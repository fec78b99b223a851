package org.ostraca.shard.changestream;

import java.time.Duration;
import org.ostraca.storage.EngineKind;

/** How much of its change log each shard keeps: the lesser of the two. */
public record Retention(Duration age, long bytes) {
    private static final long MEGABYTE = 1024 * 1024;

    /** MapDB copies its whole file for a checkpoint, and in memory the log takes heap, so they keep less. */
    public static Retention standard(EngineKind engine) {
        return new Retention(
                Duration.ofDays(1),
                switch (engine) {
                    case ROCKSDB -> 1024 * MEGABYTE;
                    case MAPDB -> 128 * MEGABYTE;
                    case MEMORY -> 16 * MEGABYTE;
                });
    }
}
