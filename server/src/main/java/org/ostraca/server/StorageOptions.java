package org.ostraca.server;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.process.Limits;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import picocli.CommandLine.Option;

/** Where and how a process keeps its data. */
final class StorageOptions {
    @Option(names = "--data", paramLabel = "DIR", order = 10, description = "The data folder. Default: ./data")
    private @Nullable Path data;

    @Option(
            names = "--engine",
            paramLabel = "rocksdb|mapdb",
            order = 11,
            description = "The storage engine of a new data folder. Default: rocksdb")
    private @Nullable DiskEngine engine;

    @Option(
            names = "--change-log-hours",
            paramLabel = "N",
            order = 12,
            description = "How long each shard keeps changes for change streams. Default: 24")
    private @Nullable Integer changeLogHours;

    @Option(
            names = "--change-log-mb",
            paramLabel = "N",
            order = 13,
            description = "The most that each shard keeps of them. Default: 1024; on MapDB 128, in memory 16")
    private @Nullable Integer changeLogMegabytes;

    enum DiskEngine {
        ROCKSDB,
        MAPDB
    }

    Path data() {
        return (data == null ? Path.of("data") : data).toAbsolutePath().normalize();
    }

    /** The retention for a folder's engine. */
    Function<EngineKind, Retention> retention() {
        Duration age = changeLogHours == null
                ? null
                : Duration.ofHours(Limits.within("--change-log-hours", changeLogHours, 1, 24 * 365));
        Long bytes = changeLogMegabytes == null
                ? null
                : (long) Limits.within("--change-log-mb", changeLogMegabytes, 1, Integer.MAX_VALUE) << 20;
        return kind -> new Retention(
                requireNonNullElse(age, Retention.standard(kind).age()),
                requireNonNullElse(bytes, Retention.standard(kind).bytes()));
    }

    /** Null for the one that the folder has. */
    @Nullable
    EngineKind engine() {
        return engine == null ? null : EngineKind.valueOf(engine.name());
    }
}
