package org.ostraca.replication.ratis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.impl.FileListSnapshotInfo;
import org.apache.ratis.util.FileUtils;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;

/** A group's checkpoints on disk. One gets its final name only when it is whole and synced. */
final class CheckpointStore {
    private static final String NAME = "\\d+_\\d+";
    private static final String DRAFT = "checkpoint";
    private static final String SET_ASIDE = "sm\\.tmp.*";

    private final Path root;
    private final Path published;
    private final Path unfinished;
    private volatile @Nullable SnapshotInfo latest;
    private volatile boolean installing;

    CheckpointStore(Path groupDirectory) {
        this.root = groupDirectory;
        this.published = groupDirectory.resolve("sm");
        this.unfinished = groupDirectory.resolve("tmp");
    }

    static CheckpointStore of(Path hostDirectory, RaftGroupId group) {
        return new CheckpointStore(
                hostDirectory.toAbsolutePath().resolve(group.getUuid().toString()));
    }

    /** Undoes whatever a crash interrupted, and finds the latest checkpoint. */
    void recover() throws IOException {
        for (Path setAside : Directories.list(root, SET_ASIDE)) {
            if (Directories.list(published, NAME).isEmpty()) {
                FileUtils.deleteFully(published);
                Files.move(setAside, published);
            } else {
                FileUtils.deleteFully(setAside);
            }
        }
        FileUtils.deleteFully(unfinished);
        Files.createDirectories(published);
        load();
    }

    /** The directory of the checkpoint that {@link #recover} will find. It changes nothing. */
    @Nullable
    Path find() throws IOException {
        List<Path> found = Directories.list(published, NAME);
        for (Path setAside : Directories.list(root, SET_ASIDE)) {
            found = found.isEmpty() ? Directories.list(setAside, NAME) : found;
        }
        return found.stream()
                .max(Comparator.comparing(CheckpointStore::labelOf))
                .orElse(null);
    }

    static TermIndex labelOf(Path checkpoint) {
        String[] name = String.valueOf(checkpoint.getFileName()).split("_", 2);
        return TermIndex.valueOf(Long.parseLong(name[0]), Long.parseLong(name[1]));
    }

    @Nullable
    SnapshotInfo latest() {
        return latest;
    }

    long latestIndex() {
        SnapshotInfo snapshot = latest;
        return snapshot == null ? Position.START.index() : snapshot.getIndex();
    }

    Path directoryOf(TermIndex label) {
        return published.resolve(label.getTerm() + "_" + label.getIndex());
    }

    /** Has the state write a checkpoint, which becomes the latest unless a received one has overtaken it. */
    void write(TermIndex label, ReplicatedState state) throws IOException {
        try {
            publish(draft(state), label);
        } finally {
            FileUtils.deleteFully(unfinished.resolve(DRAFT));
        }
    }

    /** Has the state write the only checkpoint, whatever there was before. An empty state leaves none. */
    void replaceAll(TermIndex label, ReplicatedState state) throws IOException {
        recover();
        if (label.getIndex() == Position.START.index()) {
            FileUtils.deleteFully(published);
        } else {
            swapIn(draft(state), label);
        }
    }

    private Path draft(ReplicatedState state) throws IOException {
        Path draft = Files.createDirectories(unfinished).resolve(DRAFT);
        state.checkpoint(draft);
        Directories.syncTree(draft);
        return draft;
    }

    private synchronized void publish(Path draft, TermIndex label) throws IOException {
        if (!installing && label.getIndex() > latestIndex()) {
            Files.move(draft, directoryOf(label), StandardCopyOption.ATOMIC_MOVE);
            load();
        } else if (!installing && label.getIndex() == latestIndex()) {
            swapIn(draft, label);
        }
    }

    /** Sets the old checkpoints aside as Ratis does, so that {@link #recover} knows what to do after a crash. */
    private void swapIn(Path draft, TermIndex label) throws IOException {
        Path setAside = root.resolve("sm.tmp");
        Path next = Files.createDirectories(unfinished.resolve("sm"));
        Files.move(draft, next.resolve(directoryOf(label).getFileName()), StandardCopyOption.ATOMIC_MOVE);
        AtomicFiles.sync(next);
        Files.move(published, setAside, StandardCopyOption.ATOMIC_MOVE);
        Files.move(next, published, StandardCopyOption.ATOMIC_MOVE);
        load();
        FileUtils.deleteFully(setAside);
    }

    /** Records a checkpoint with no content, for a group that is never recovered or copied. */
    void mark(TermIndex label) {
        latest = new FileListSnapshotInfo(List.of(), label);
    }

    /** Ratis has received a checkpoint, which it does not sync, and is about to put it in place of ours. */
    synchronized void beginInstall() throws IOException {
        for (Path received : Directories.list(unfinished, "snapshot-.*")) {
            Directories.syncTree(received);
        }
        installing = true;
    }

    /** Deletes what is left of a transfer that has ended. */
    void discardReceived(String requestId) throws IOException {
        for (Path received : Directories.list(unfinished, Pattern.quote("snapshot-" + requestId))) {
            FileUtils.deleteFully(received);
        }
    }

    synchronized void finishInstall() throws IOException {
        load();
        installing = false;
    }

    boolean isInstalling() {
        return installing;
    }

    private void load() throws IOException {
        AtomicFiles.sync(published);
        AtomicFiles.sync(root);
        List<TermIndex> labels = Directories.list(published, NAME).stream()
                .map(CheckpointStore::labelOf)
                .sorted(Comparator.reverseOrder())
                .toList();
        if (labels.isEmpty()) {
            return;
        }
        Path newest = directoryOf(labels.get(0));
        // Ratis leaves a digest beside each file that it received.
        for (Path digest : Directories.list(newest, ".*\\.md5")) {
            Files.delete(digest);
        }
        List<FileInfo> files = Directories.list(newest, ".*").stream()
                .map(file -> new FileInfo(file, null))
                .toList();
        latest = new FileListSnapshotInfo(files, labels.get(0));
        for (TermIndex older : labels.subList(1, labels.size())) {
            FileUtils.deleteFully(directoryOf(older));
        }
    }
}
