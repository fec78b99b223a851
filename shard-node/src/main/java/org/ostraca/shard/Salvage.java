package org.ostraca.shard;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.coordinator.CatalogState;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.StoredLog;
import org.ostraca.shard.Disk.Standing;
import org.ostraca.shard.write.Reindexer;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.StoreFiles;
import org.ostraca.storage.engine.rocksdb.RocksSalvage;
import org.ostraca.storage.versioned.VersionedStore;

/** Makes the damaged lone replicas of a folder start again, with what is left of them. It can be repeated. */
public final class Salvage {
    private final DataFolder folder;
    private final Consumer<String> report;

    Salvage(DataFolder folder, Consumer<String> report) {
        this.folder = folder;
        this.report = report;
    }

    /**
     * Tells what it did and lost, a line at a time.
     *
     * @throws IOException with a message for the operator
     */
    public static void run(Path path, Consumer<String> report) throws IOException {
        try (DataFolder folder = DataFolder.openExisting(path)) {
            new Salvage(folder, report).run();
        } catch (UncheckedIOException | EngineException | IllegalStateException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private void run() throws IOException {
        boolean identityDamaged = folder.identityDamage() != null;
        FolderCheck check = FolderCheck.of(folder, folder.identity().address().contains(":"));
        for (ReplicaCheck replica : check.damagedAndLone()) {
            if (!replica.hasBase() && !replica.hasPartialBase()) {
                throw new IOException(replica.describeDamage() + ". " + replica.describeLoss());
            }
        }
        folder.adopt(check.replicas());
        List<ReplicaCheck> damaged = new ArrayList<>(check.damagedAndLone());
        for (String group : check.replicas().keySet()) {
            if (folder.standing(group) == Standing.LONE && !check.damaged().containsKey(group) && isAheadOfLog(group)) {
                damaged.add(ReplicaCheck.of(folder, group, false));
            }
        }
        if (damaged.isEmpty() && !identityDamaged) {
            report.accept("No replica without peers is damaged.");
        }
        if (identityDamaged) {
            report.accept(IdentityFile.NAME + " was written anew from its copy.");
        }
        for (ReplicaCheck replica : damaged) {
            report.accept(replica.group() + " has lost " + ReplicaCheck.describe(salvage(replica, store -> {})) + ".");
        }
    }

    /** Format 1 did not record where a log ended, so only its store can show that the end is missing. */
    private boolean isAheadOfLog(String group) throws IOException {
        if (group.equals(ReplicaGroup.CATALOG)) {
            return false;
        }
        try (VersionedStore store = new VersionedStore(engine().open(folder.shard(group)))) {
            folder.log(group).verify(new Replayed(store, () -> {}).position());
            return false;
        } catch (DamagedFileException e) {
            return true;
        }
    }

    /** Makes the replica a lone one. The consumer may change a shard's store once the log has been applied. */
    StoredLog.Loss salvage(ReplicaCheck replica, Consumer<VersionedStore> finish) throws IOException {
        Path checkpoint = folder.log(replica.group()).checkpoint();
        if (replica.group().equals(ReplicaGroup.CATALOG)) {
            return replay(replica, new CatalogState(), checkpoint);
        }
        if (!replica.hasBase()) {
            return salvageBlocks(replica);
        }
        if (!replica.hasStore()) {
            StoreFiles.deleteTree(folder.shard(replica.group()));
        }
        try (VersionedStore store = new VersionedStore(engine().open(folder.shard(replica.group())))) {
            return replay(replica, new Replayed(store, () -> finish.accept(store)), checkpoint);
        }
    }

    private StoredLog.Loss replay(ReplicaCheck replica, ReplicatedState state, @Nullable Path checkpoint)
            throws IOException {
        StoredLog log = folder.log(replica.group());
        if (replica.hasCheckpoint() && state.position().index() < log.checkpointIndex()) {
            state.restore(requireNonNull(checkpoint));
        }
        return log.salvage(folder.identity().nodeId(), state);
    }

    /** The damaged store stays until its successor is the checkpoint, from which the next start restores it. */
    private StoredLog.Loss salvageBlocks(ReplicaCheck replica) throws IOException {
        Path damaged = folder.shard(replica.group());
        Path draft = folder.path().resolve("salvage");
        StoreFiles.deleteTree(draft);
        StoredLog.Loss loss;
        try {
            List<KeyRange> lost;
            // An engine learns of its packs when it opens.
            try (Engine copy = engine().open(draft)) {
                lost = RocksSalvage.copyReadable(
                        damaged, folder.log(replica.group()).checkpoint(), copy);
            }
            if (!lost.stream().allMatch(Reindexer::canMend)) {
                throw new IOException(replica.describeDamage() + ". " + replica.group()
                        + " cannot go on, since the damage reaches beyond documents and indexes");
            }
            try (Engine copy = engine().open(draft)) {
                VersionedStore store = VersionedStore.ofSalvaged(copy);
                loss = replay(replica, new Replayed(store, () -> mend(replica.group(), store, lost)), null);
            }
        } catch (IOException | RuntimeException e) {
            StoreFiles.deleteTree(draft);
            throw e;
        }
        StoreFiles.deleteTree(damaged);
        StoreFiles.deleteTree(draft);
        return loss;
    }

    private void mend(String shard, VersionedStore store, List<KeyRange> lost) {
        report.accept(shard + " has lost its change log.");
        new Reindexer(SystemEnv.INSTANCE, store)
                .mend(lost)
                .forEach((namespace, documents) ->
                        report.accept(shard + " has lost " + documents + " documents of " + namespace + "."));
    }

    private EngineKind engine() {
        return folder.identity().engine();
    }

    /** A shard's store with nothing that serves it. */
    private record Replayed(VersionedStore store, Runnable beforeCheckpoint) implements ReplicatedState {
        @Override
        public Position position() {
            byte[] stored = store.position();
            return stored == null ? Position.START : Position.fromBytes(stored);
        }

        @Override
        public void apply(Position position, ByteBuffer entry) {
            store.apply(entry, position.toBytes(), (key, value) -> {});
        }

        @Override
        public void checkpoint(Path directory) {
            beforeCheckpoint.run();
            store.checkpoint(directory);
        }

        @Override
        public void restore(Path directory) {
            store.restore(directory);
        }

        @Override
        public void leadershipGained(Leadership leadership) {}

        @Override
        public void leadershipLost() {}
    }
}
