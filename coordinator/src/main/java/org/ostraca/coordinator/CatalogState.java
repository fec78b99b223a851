package org.ostraca.coordinator;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;
import org.ostraca.base.bson.Records;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;

/** The catalog as its log and its checkpoints make it. By itself it serves nobody. */
public class CatalogState implements ReplicatedState {
    private static final String CHECKPOINT_FILE = "catalog.bson";

    private volatile Catalog catalog = new Catalog();
    private volatile Position position = Position.START;

    final Catalog catalog() {
        return catalog;
    }

    @Override
    public Position position() {
        return position;
    }

    @Override
    public synchronized void apply(Position applied, ByteBuffer entry) {
        if (entry.hasRemaining()) {
            byte[] bytes = new byte[entry.remaining()];
            entry.get(bytes);
            catalog.apply(Records.fromBytes(bytes, CatalogChange.Batch.class));
        }
        position = applied;
    }

    @Override
    public void checkpoint(Path directory) {
        CatalogReplica.Checkpoint checkpoint;
        synchronized (this) {
            checkpoint = new CatalogReplica.Checkpoint(position, catalog.contents());
        }
        byte[] bytes = Records.toBytes(checkpoint);
        byte[] file = ByteBuffer.allocate(bytes.length + Integer.BYTES)
                .put(bytes)
                .putInt(checksum(bytes, bytes.length))
                .array();
        try {
            Files.createDirectories(directory);
            Files.write(
                    directory.resolve(CHECKPOINT_FILE), file, StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public synchronized void restore(Path directory) {
        CatalogReplica.Checkpoint checkpoint;
        try {
            checkpoint = Records.fromBytes(read(directory), CatalogReplica.Checkpoint.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        Catalog restored = new Catalog();
        restored.apply(checkpoint.contents());
        catalog = restored;
        position = checkpoint.position();
    }

    public static void verifyCheckpoint(Path directory) throws IOException {
        read(directory);
    }

    private static byte[] read(Path directory) throws IOException {
        Path path = directory.resolve(CHECKPOINT_FILE);
        byte[] file = DamagedFileException.read(path);
        int length = file.length - Integer.BYTES;
        if (length <= 0 || checksum(file, length) != ByteBuffer.wrap(file).getInt(length)) {
            throw new DamagedFileException(path, "it does not match its checksum");
        }
        return file;
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }

    @Override
    public void leadershipGained(Leadership leadership) {}

    @Override
    public void leadershipLost() {}
}
