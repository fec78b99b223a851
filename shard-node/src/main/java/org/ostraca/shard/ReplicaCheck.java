package org.ostraca.shard;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.coordinator.CatalogState;
import org.ostraca.replication.Position;
import org.ostraca.replication.StoredLog;
import org.ostraca.storage.EngineKind;

/**
 * What a look at the files of a closed replica found. It changes nothing.
 *
 * @param damage at most one file each of the log, the checkpoint and the store
 * @param hasStore whether the store is intact and not empty
 * @param hasCheckpoint whether there is a checkpoint that is intact
 */
record ReplicaCheck(
        DataFolder folder, String group, List<DamagedFileException> damage, boolean hasStore, boolean hasCheckpoint) {
    private interface Step {
        boolean run() throws IOException;
    }

    /** Unless it is thorough, it leaves out the tables, which are large and are checked whenever they are read. */
    static ReplicaCheck of(DataFolder folder, String group, boolean thorough) throws IOException {
        List<DamagedFileException> damage = new ArrayList<>();
        StoredLog log = folder.log(group);
        passes(damage, () -> {
            log.verify(Position.START);
            return true;
        });
        Path checkpoint = log.checkpoint();
        boolean hasCheckpoint = checkpoint != null
                && passes(damage, () -> {
                    verifyCheckpoint(folder, group, checkpoint, thorough);
                    return true;
                });
        boolean hasStore = !group.equals(ReplicaGroup.CATALOG)
                && passes(damage, () -> folder.identity().engine().verifyStore(folder.shard(group), thorough));
        return new ReplicaCheck(folder, group, damage, hasStore, hasCheckpoint);
    }

    static void verifyCheckpoint(DataFolder folder, String group, Path checkpoint, boolean thorough)
            throws IOException {
        if (group.equals(ReplicaGroup.CATALOG)) {
            CatalogState.verifyCheckpoint(checkpoint);
        } else {
            folder.identity().engine().verifyCheckpoint(checkpoint, thorough);
        }
    }

    private static boolean passes(List<DamagedFileException> damage, Step step) throws IOException {
        try {
            return step.run();
        } catch (DamagedFileException e) {
            damage.add(e);
            return false;
        }
    }

    boolean isDamaged() {
        return !damage.isEmpty();
    }

    String describeDamage() {
        return damage.stream().map(DamagedFileException::getMessage).collect(Collectors.joining(". "));
    }

    /** Whether there is an intact state that the log can be applied to, be it the empty one. */
    boolean hasBase() throws IOException {
        return hasStore || hasCheckpoint || folder.log(group).isComplete();
    }

    /** Only RocksDB has a checksum for each block, and so tells which parts of a damaged file are still right. */
    boolean hasPartialBase() {
        return !group.equals(ReplicaGroup.CATALOG) && folder.identity().engine() == EngineKind.ROCKSDB;
    }

    /** What {@link Salvage} would lose. */
    String describeLoss() throws IOException {
        if (hasBase()) {
            StoredLog.Loss loss = folder.log(group).loss(hasStore || hasCheckpoint);
            return group + " loses " + (loss.entries() > 0 && loss.exact() ? "at most " : "") + describe(loss);
        }
        return hasPartialBase()
                ? group + " loses its change log and the documents in the blocks that cannot be read, unless too"
                        + " little of it is left to go on with"
                : group + " cannot go on, since no other copy of its data is left";
    }

    static String describe(StoredLog.Loss loss) {
        if (loss.entries() == 0) {
            return loss.exact() ? "nothing" : "nothing, unless the end of its log is missing too";
        }

        String since = loss.ceiling() == 0 ? "" : ", which hold its writes since about " + dateOf(loss.ceiling());
        return "the last " + loss.entries() + (loss.exact() ? "" : " or more") + " entries of its log" + since;
    }

    /** A ceiling is up to a second ahead of the writes in its entry. */
    static Instant dateOf(long ceiling) {
        return Instant.ofEpochMilli(HybridClock.toMillis(ceiling - ShardNode.CEILING_LEAD))
                .truncatedTo(ChronoUnit.SECONDS);
    }
}
