package org.ostraca.shard;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.link.Done;
import org.ostraca.replication.Replica;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The slow work on the files of open replicas: it gives freed space back, and reads them to find damage early. */
final class Upkeep implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
    private static final Duration RECLAIM_PERIOD = Duration.ofSeconds(5);
    private static final Duration LOG_SCRUB_PERIOD = Duration.ofMinutes(10);
    private static final Duration SCRUB_PERIOD = Duration.ofDays(1);
    private static final Duration RECHECK_PERIOD = Duration.ofMinutes(10);
    static final long WORTH_A_CHECKPOINT_BYTES = 8 * 1024 * 1024;

    /** A busy replica takes checkpoints by itself sooner than this, and is spared further ones. */
    private static final long MIN_CHECKPOINT_AGE_MILLIS = 20_000;

    private final Env env;
    private final Disk disk;
    private final Replicas replicas;
    private final SerialThread upkeep;

    /** Reads whole stores, which may take hours. */
    private final SerialThread scrubber;

    private final Map<String, Seen> checkpoints = new HashMap<>();

    private record Seen(Path checkpoint, Deadline since) {}

    private interface Task {
        void run(String group, Replica replica) throws IOException;
    }

    Upkeep(Env env, Disk disk, Replicas replicas) {
        this.env = env;
        this.disk = disk;
        upkeep = env.newThread("upkeep");
        scrubber = env.newThread("scrubber");
        this.replicas = replicas;
    }

    void start() {
        // A lone replica was read in full before it opened.
        scrubber.execute(() -> forEachReplica((group, replica) -> {
            if (!replicas.isLone(group)) {
                scrub(group, replica);
            }
        }));
        upkeep.every(RECLAIM_PERIOD, () -> forEachReplica(this::reclaim));
        upkeep.every(LOG_SCRUB_PERIOD, () -> forEachReplica((group, replica) -> replica.scrubLog()));
        scrubber.every(SCRUB_PERIOD, () -> forEachReplica(this::scrub));
        upkeep.every(RECHECK_PERIOD, this::recheckFailed);
    }

    private void forEachReplica(Task task) {
        for (String group : replicas.groups()) {
            Replica replica = replicas.replica(group);
            try {
                if (replica != null && !replica.hasStopped() && replicas.failure(group) == null) {
                    task.run(group, replica);
                }
            } catch (IOException | RuntimeException e) {
                if (replica != null && !replica.hasStopped()) {
                    LOG.error("The upkeep of {} failed: {}", group, Replicas.reasonOf(e));
                }
            }
        }
    }

    /** A lone replica stays open after a failed read, and is in full service again if its files prove intact. */
    private void recheckFailed() {
        replicas.shards().forEach((group, shard) -> {
            try {
                if (shard.failure() != null && replicas.isLone(group)) {
                    shard.scrub();
                }
            } catch (RuntimeException e) {
                LOG.error("The store of {} is still failing: {}", group, Replicas.reasonOf(e));
            }
        });
    }

    /** Dropped data lives on in the store, in the checkpoint and in the log, and a new checkpoint ends the last two. */
    private void reclaim(String group, Replica replica) {
        ShardReplica shard = replicas.shard(group);
        if (shard != null
                && (shard.reclaim(replica.bytesSinceCheckpoint()) || hasObsoleteCheckpoint(group, replica, shard))) {
            replica.requestCheckpoint();
        }
    }

    private boolean hasObsoleteCheckpoint(String group, Replica replica, ShardReplica shard) {
        Path checkpoint = replica.checkpoint();
        if (checkpoint == null) {
            return false;
        }
        Seen seen = checkpoints.merge(
                group,
                new Seen(checkpoint, new Deadline(env, 0)),
                (earlier, now) -> earlier.checkpoint.equals(checkpoint) ? earlier : now);
        return seen.since.elapsedMillis() >= MIN_CHECKPOINT_AGE_MILLIS
                && shard.obsoleteBytes(checkpoint) >= WORTH_A_CHECKPOINT_BYTES;
    }

    /** Throws unless the replica is open and its files are intact, as they must be to fill or to outlast another. */
    Done checkFiles(String group) {
        Replica replica = replicas.replica(group);
        try {
            if (replica != null) {
                scrub(group, replica);
            }
        } catch (IOException e) {
            LOG.error("The upkeep of {} failed: {}", group, e.getMessage());
            throw unsound(group, Replicas.reasonOf(e));
        }
        if (replica == null || replica.hasStopped() || replicas.failure(group) != null) {
            throw unsound(group, "it is out of service");
        }
        return Done.DONE;
    }

    private static OstracaException unsound(String group, String reason) {
        return ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(
                "A replica of " + group + " cannot be relied on yet: " + reason);
    }

    /** The store notes its own damage. A damaged checkpoint of an intact store is simply taken again. */
    private void scrub(String group, Replica replica) throws IOException {
        ShardReplica shard = replicas.shard(group);
        if (shard != null) {
            shard.scrub();
        }
        replica.scrubLog();
        Path checkpoint = replica.checkpoint();
        try {
            if (checkpoint != null) {
                disk.verifyCheckpoint(group, checkpoint);
            }
        } catch (IOException e) {
            if (checkpoint != null && checkpoint.equals(replica.checkpoint())) {
                replica.requestCheckpoint();
                throw e;
            }
        }
    }

    @Override
    public void close() {
        upkeep.stop();
        scrubber.stop();
    }
}
